"""Removes the thinking that reasoning models write before their answer."""

import re

_TAG = r"(?:\w{1,8}:)?(?:think|thinking|thought|reasoning)>"
_STARTS = (
    f"<{_TAG}",
    r"\[THINK\]",  # Magistral
    "\u25c1think\u25b7",  # Kimi
    r"<\|begin_of_thought\|>",
    r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>",  # gpt-oss
    r"<\|channel>thought",  # Gemma
)
_ENDS = (
    f"</{_TAG}",
    r"\[/THINK\]",
    "\u25c1/think\u25b7",
    r"<\|end_of_thought\|>",
    r"<\|end\|><\|start\|>assistant(?:<\|channel\|>final<\|message\|>)?",
    r"<channel\|>",
)
THOUGHT_END = re.compile("|".join(_ENDS), re.IGNORECASE)
_MARK = re.compile(f"({'|'.join(_STARTS)})|{THOUGHT_END.pattern}", re.IGNORECASE)


def without_thoughts(text: str) -> str:
    """A thought with no end was cut off. One with no start was opened by the chat template."""
    kept: list[str] = []
    position, thinking = 0, False
    for mark in _MARK.finditer(text):
        if not thinking and mark[1]:
            kept.append(text[position : mark.start()])
        elif not thinking:
            kept.clear()
        position, thinking = mark.end(), bool(mark[1])
    if not position:
        return text
    if not thinking:
        kept.append(text[position:])
    return "\n".join(filter(None, map(str.strip, kept)))
