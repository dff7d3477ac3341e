"""The prompt that all agents share. A change here changes every agent's version."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from twagents.agents.budget import RecallBudget, in_time_order
from twagents.models.meter import Meter
from twagents.protocols import Recalled, Situation
from twagents.reader.quotations import Steps
from twagents.trace.recorder import Recorder

INSTRUCTIONS = (
    "You are playing a text game. Reach the goal, using what you see and what you remember. "
    "Reply with one command and nothing else."
)
_ANSWERING = (
    "Answer a question about what happened earlier, using what you remember. "
    "Reply with one of the choices and nothing else."
)
"""The system prompt at a question of a history, in place of `INSTRUCTIONS`."""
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
    _steps: Steps | None = None

    def budget(self, situation: Situation, tokens: int | None = None) -> RecallBudget:
        """Take one for each decision."""
        given = (tokens, situation.memory_tokens, self.memory_tokens)
        limit = next(limit for limit in given if limit is not None)
        return RecallBudget(limit, situation, self._meter, self._recorder, self._steps)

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
        steps = [Recalled(step.as_text(), (step.number,)) for step in situation.window]
        instructions, question = self.instructions, _QUESTION
        if situation.is_question:
            instructions = _ANSWERING if instructions == INSTRUCTIONS else instructions
            question = situation.goal
            sections = {
                "Question": situation.goal,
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
