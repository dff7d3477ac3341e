"""The settings that the notebooks share. The environment, or `.env`, overrides each."""

import os
from pathlib import Path

from dotenv import load_dotenv

ROOT = Path(__file__).resolve().parent
load_dotenv(ROOT / ".env", encoding="utf-8-sig")

# The default runs on this machine and needs no key. Or try "openai:gpt-6-luna".
MODEL = os.environ.get("TWAGENTS_MODEL") or "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The address of an OpenAI-compatible server of your own.
BASE_URL = os.environ.get("TWAGENTS_BASE_URL") or None
# Quests for each agent. Two show how things work; telling two agents apart takes dozens.
COUNT = int(os.environ.get("TWAGENTS_COUNT") or 2)
# All three runners add to this run, so their results are paired. Change it with the model.
RUN = ROOT / (os.environ.get("TWAGENTS_RUN") or "logs/notebooks")
# What the analysis notebook reads until a runner has played.
REFERENCE = ROOT / "logs/reference"

QUEST = {"suite": "cooking", "recipe": 2, "take": 2, "rooms": 4, "cook": True, "cut": True}
EXPERIMENT = {
    "model": {"name": MODEL, "base_url": BASE_URL},
    "agents": ["baseline", "retrieval", "langmem"],
    # A script plays, and the agent decides wherever that takes memory. A strong model can play
    # alone: take "mode": "free", with 1, 6, 9 or 12 rooms.
    "games": [QUEST | {"mode": "guided", "count": COUNT}],
    "window": 1,
    "memory_tokens": 256,
}
