"""Plays a changed agent, and pairs it with the first one."""

import hashlib
import json
from typing import Any

import config
import twagents

USUAL_PROMPT = (
    "Answer a question about what happened earlier, using what you remember. "
    'Each step shows its date, from which words such as "yesterday" count. '
    "If what you remember does not tell, reply: I don't know."
)
"""What twagents sends at an errand's choice, unless the experiment has `instructions`."""


def play_changed(agent: dict[str, Any], prompt: str) -> twagents.Results:
    """Plays the agent on the lives of `config.py`, and loads that run beside the first.

    Args:
        agent: Its name and options, as in an experiment.
        prompt: Its system prompt.

    Example:
        play_changed({"name": "retrieval", "top_k": 1}, USUAL_PROMPT).changes()
    """
    change: dict[str, Any] = {"agents": [agent]}
    if prompt != USUAL_PROMPT:
        change["instructions"] = prompt
    # Each change has a folder of its own, so going back to an earlier one plays nothing again.
    digest = hashlib.sha256(json.dumps(change, sort_keys=True).encode()).hexdigest()[:6]
    out = config.RUN.with_name(f"{config.RUN.name}_changed_{digest}")
    twagents.run(config.EXPERIMENT | change, out=out)
    both = twagents.load(config.RUN, out)
    agents = both.runs.families
    # Named, so that a change that can't be paired gets a message and no empty table.
    return both.between(*(name for name in agents if agents[name].name_in_run == agent["name"]))
