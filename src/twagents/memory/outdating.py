"""Has a small model tell that a fact is outdated: an old and a new one answer the same question.

Asked outright, SmolLM2 gives one answer for every pair of facts. It can write a fact's question.
"""

import re

from twagents.models.meter import Meter
from twagents.models.provider import Request

MOST_CALLS = 4
"""For one step or one session."""
_INSTRUCTIONS = "Write the question that the sentence answers. Keep the whole name of its thing."
_EXAMPLES = {
    "The blue pen is on the desk.": "Where is the blue pen?",
    "The small key opens the shed.": "Which key opens the shed?",
    "Ben moved the old lamp from the shelf to the bed.": "Where is the old lamp?",
    "The bike is not in the shed.": "Is the bike in the shed?",
    "In Rose Villa, you put the map into the drawer.": "Where is the map in Rose Villa?",
    "The recipe now says to boil the egg.": "What does the recipe say about the egg?",
    "The tall mug used to be in the sink.": "Was the tall mug once in the sink?",
    "The wet towel was moved to the hook.": "Where is the wet towel?",
    "We might put the torch in the bag.": "Might the torch go in the bag?",
    "The drawer holds a green sock.": "Where is the green sock?",
    "You can go west to the yard.": "Can you go west to the yard?",
}
_IDLE_WORDS = {"is", "was", "now", "kept"}
_PROMPT = [{"role": "system", "content": _INSTRUCTIONS}]
_PROMPT += [
    {"role": role, "content": text}
    for example in _EXAMPLES.items()
    for role, text in zip(("user", "assistant"), example, strict=True)
]


class SameQuestion:
    """Whether two facts answer one question. It says no once `calls_left` is used up."""

    def __init__(self, meter: Meter) -> None:
        self._meter, self.calls_left = meter, MOST_CALLS
        self._questions: dict[str, list[str]] = {}

    def __call__(self, old: str, new: str) -> bool:
        unasked = [fact for fact in (old, new) if fact not in self._questions]
        if len(unasked) > self.calls_left:
            return False
        for fact in unasked:
            self.calls_left -= 1
            reply = self._meter.complete(Request([*_PROMPT, {"role": "user", "content": fact}]))
            words = re.findall(r"\w+", reply.content.casefold())
            self._questions[fact] = [word for word in words if word not in _IDLE_WORDS]
        return self._questions[old] == self._questions[new] != []
