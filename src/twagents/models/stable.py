"""Keeps the random ids and dates that libraries put in prompts from breaking resume."""

import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import replace

from twagents.models.provider import Reply, Request

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)?")
_SCOPE = re.compile(r"s[0-9a-f]{15}")


def new_scope() -> str:
    """Of digits, so that every scope takes as many tokens of a budget."""
    return f"s{secrets.randbelow(10**15):015d}"


def without_scopes(text: str) -> str:
    return _SCOPE.sub("s" + "0" * 15, text)


def without_ids(text: str) -> str:
    """Zeroes UUIDs, so that a replay's trace matches. The text keeps its length."""
    return _UUID.sub("00000000-0000-0000-0000-000000000000", text)


def without_times(text: str) -> str:
    """Removes timestamps before a budget cuts the text, perhaps in the middle of one."""
    return _TIME.sub("", text)


class StableRequest:
    """A request whose UUIDs and scope are replaced by placeholders, which its reply gets back."""

    def __init__(self, request: Request, aliases: Mapping[str, str]) -> None:
        self._placeholders: dict[str, str] = {}
        text = _UUID.sub(self._placeholder, json.dumps([request.messages, request.tools]))
        for name, alias in aliases.items():
            if name in text:
                text, self._placeholders[name] = text.replace(name, alias), alias
        if self._placeholders:
            messages, tools = json.loads(text)
            request = replace(request, messages=messages, tools=tools)
        self.request = request
        rest = json.dumps([request.must_call, request.commands, request.response_format])
        self.digest = hashlib.sha256((_DATE.sub("", text) + rest).encode()).hexdigest()[:32]

    def _placeholder(self, match: re.Match[str]) -> str:
        fresh = f"00000000-0000-4000-8000-{len(self._placeholders) + 1:012d}"
        return self._placeholders.setdefault(match[0], fresh)

    def with_real_ids(self, reply: Reply) -> Reply:
        if not self._placeholders:
            return reply
        real = {placeholder: original for original, placeholder in self._placeholders.items()}
        text = re.sub("|".join(real), lambda match: real[match[0]], reply.model_dump_json())
        return Reply.model_validate_json(text)
