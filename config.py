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
# Lives for each agent, of five errands each. Four show a large difference; a small one needs more.
COUNT = int(os.environ.get("TWAGENTS_COUNT") or 4)
# All three runners add to this run, so their results are paired. Change it with the model.
RUN = ROOT / (os.environ.get("TWAGENTS_RUN") or "logs/notebooks")

EXPERIMENT = {
    "model": {"name": MODEL, "base_url": BASE_URL},
    "agents": ["baseline", "retrieval", "langmem"],
    # The agent chooses where to look, which key to take and how to cook, and a script does the
    # legwork. A strong model can take a longer life, and send every command: "mode": "free".
    # The other kinds of errand join two or three facts, which is too much for the default model.
    "games": [{"suite": "errands", "kind": "put_back", "tokens": 2200, "count": COUNT}],
    "window": 1,
    # Shown a list of choices, the default model takes one whatever it remembers.
    "commands": "hidden",
    "memory_tokens": 128,
}
