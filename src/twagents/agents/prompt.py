"""The prompt that all agents share. A change here changes every agent's version."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from twagents.agents.budget import RecallBudget
from twagents.agents.labels import Labels, as_item, date_of, in_time_order
from twagents.models.meter import Meter
from twagents.protocols import Recalled, Situation
from twagents.reader.answers import ABSTENTION
from twagents.trace.recorder import Recorder

INSTRUCTIONS = (
    "You are playing a text game. Reach the goal, using what you see and what you remember. "
    "Reply with one command and nothing else."
)
CHAT_INSTRUCTIONS = "You keep the memory of a conversation, to answer questions about it later."
"""In place of `INSTRUCTIONS`, where the history is a chat."""
_ANSWERING = "Answer a question about what happened earlier, using what you remember."
"""Opens the system prompt at a question of a history, in place of either."""
_CHOOSING = "Reply with one of the choices and nothing else."
_IN_OWN_WORDS = f"If what you remember does not tell, reply: {ABSTENTION}"
_BRIEFLY = "Give only the answer, in as few words as the question allows."
_DATED = 'Each step shows its date, from which words such as "yesterday" count.'
ACTING = "Send the command with act."
_QUESTION = "Which command do you choose?"
_SEARCHING = "First search your memory for what you need."


@dataclass(frozen=True)
class Prompter:
    """Gives an agent the run's prompt and its budget of recalled tokens."""

    instructions: str
    memory_tokens: int
    _meter: Meter
    _recorder: Recorder
    _labels: Labels | None = None
    is_chat: bool = False
    """Whether the steps are a conversation, and no game."""
    lists_choices: bool = True
    """If not, a question is put as if it had none. The embedded model is still held to them."""

    def budget(self, situation: Situation, tokens: int | None = None) -> RecallBudget:
        """Take one for each decision."""
        given = (tokens, situation.memory_tokens, self.memory_tokens)
        limit = next(limit for limit in given if limit is not None)
        return RecallBudget(limit, situation, self._meter, self._recorder, self._labels)

    def messages(
        self,
        situation: Situation,
        recalled: Sequence[Recalled] = (),
        tool_words: str = "",
        *,
        searching: bool = False,
    ) -> list[dict[str, Any]]:
        """`tool_words` is what the agent's own tools need said, and nothing more.

        `searching` is for an agent whose model must search for itself.
        """
        if situation.is_question and not self.lists_choices:
            situation = replace(situation, commands=())
        steps = list(map(as_item, situation.window))
        instructions, question = self.instructions, _QUESTION
        if situation.is_question:
            if instructions in (INSTRUCTIONS, CHAT_INSTRUCTIONS):
                instructions = _answering(situation)
            question = situation.goal
            if situation.time:
                question = f"Today is {date_of(situation.time)}. {question}"
            if not situation.commands:
                question = f"{question}\n{_BRIEFLY}"
            # Without choices the question stands only at the end, so prompts share their start.
            sections = {
                "Question": situation.goal if situation.commands else "",
                "Latest steps": in_time_order(steps),
                "Choices": "\n".join(situation.commands),
            }
        else:
            sections = {
                "Goal": situation.goal,
                "Latest steps": in_time_order(steps[:-1]),
                "Now": in_time_order(steps[-1:]) or situation.observation,
                "Commands": "\n".join(situation.commands),
                "Forms of commands": "\n".join(situation.templates),
            }
        # The order matters to small models: the memories come last, just before the question.
        sections["You remember"] = in_time_order(recalled)
        shown = [f"{title}:\n{text}" for title, text in sections.items() if text]
        # Told so in the system prompt, a small model acts without a search.
        question = f"{question} {_SEARCHING}" if searching else question
        return [
            {"role": "system", "content": f"{instructions} {tool_words}".strip()},
            {"role": "user", "content": "\n\n".join([*shown, question])},
        ]


def _answering(situation: Situation) -> str:
    dated = [_DATED] if situation.time else []
    return " ".join([_ANSWERING, *dated, _CHOOSING if situation.commands else _IN_OWN_WORDS])
