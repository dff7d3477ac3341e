"""Puts a decision into words, and quotes its evidence from the game's text."""

import re
from collections.abc import Sequence

from twagents.gametext.passages import SENTENCE_END, with_wordings
from twagents.protocols import Step
from twagents.suites.guided_cooking.decisions import INGREDIENTS, WHOLE_STEP, Decision
from twagents.trace.evidence import Passage, Question

# The question, and a choice.
_WORDING = {
    "missing": ("Which ingredient of the recipe do you take next?", "the {name}"),
    "room": ("In which room did you see the {0}?", "the {name}"),
    "way": ("Which way do you go from the {0} to the {1}?", "{name}"),
    "cut": ("How does the recipe say to cut the {0}?", "{name} it"),
    "cook": ("How does the recipe say to cook the {0}?", "{name} it"),
}


def as_question(number: int, decision: Decision, steps: Sequence[Step]) -> Question:
    fact = decision.fact
    text, choice = _WORDING[fact.relation]
    question = Question(
        id=str(number),
        text=text.format(*fact.subject),
        ability=fact.relation,
        after=decision.after,
        evidence=tuple(
            tuple(
                Passage(text=_excerpt(steps[step], name), step=step)
                for step, name in sorted(proof.items())
            )
            for proof in decision.proofs
        ),
        choices=tuple(choice.format(name=name) for name in fact.offered),
        answer=choice.format(name=fact.value[0]),
        fact=fact,
    )
    return with_wordings(question, {step.number: step.as_text() for step in steps})


def _excerpt(step: Step, name: str) -> str:
    """The command, and the lines that matter."""
    if name == WHOLE_STEP:
        return step.as_text()
    command = [f"> {step.command}"] if step.command else []
    lines = SENTENCE_END.split(step.observation)
    if name == INGREDIENTS:
        kept = lines[lines.index("Ingredients:") : lines.index("Directions:")]
    elif "Directions:" in lines:
        kept = ["Directions:", name]
    elif headings := [line for line in lines if line.startswith("-= ")]:
        described = lines[lines.index(headings[0]) + 1 :]
        naming = [line for line in described if name and re.search(rf"\b{name}\b.*(?<!\?)$", line)]
        kept = [headings[0], *naming[:1]]
    else:
        kept = [line for line in lines if not line.startswith("Your score")]
    return "\n".join([*command, *kept])
