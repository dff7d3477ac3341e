"""How an agent with tools ends its turns: with a command, a choice or an answer."""

from twagents.agents.prompt import ACTING
from twagents.protocols import Situation
from twagents.tools.tool import ACT_TOOL, ANSWER_TOOL, CHOICE_TOOL, Tool


def acting(situation: Situation, *, is_chat: bool) -> tuple[Tool, str]:
    """The tool `act` for this situation, and the words that tell the model to use it."""
    if situation.is_question and not situation.commands:
        return ANSWER_TOOL, "Send your answer with act."
    if is_chat:
        return CHOICE_TOOL, "Send your choice with act."
    return ACT_TOOL, ACTING
