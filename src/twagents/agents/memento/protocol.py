"""Memento's messages: `{{FROM:a TO:b}} text {{END}}`."""

import re
from itertools import islice

ME, USER, SYSTEM, NOTES = "memento", "user", "system", "notes"
_MOST_MESSAGES = 16
# A reply that is cut at the length limit lacks its last END.
_MESSAGE = re.compile(
    r"\{\{ *FROM: *([\w-]+) +TO: *([\w-]+) *\}\}(.*?)(?:\{\{ *END *\}\}|(?=\{\{ *FROM:)|\Z)",
    re.IGNORECASE | re.DOTALL,
)


def message(sender: str, receiver: str, text: str) -> str:
    return f"{{{{FROM:{sender} TO:{receiver}}}}} {text} {{{{END}}}}"


def sent_in(reply: str, most: int | None = _MOST_MESSAGES) -> list[tuple[str, str]]:
    """The receivers and texts of a reply, up to where the model starts to invent the answers."""
    sent = []
    for found in islice(_MESSAGE.finditer(reply.rpartition("</think>")[2]), most):
        if found[1].lower() != ME:
            break
        sent.append((found[2].lower(), found[3].strip()))
    return sent
