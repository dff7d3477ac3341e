"""Keeps API keys and passwords out of every file and message."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from twagents.writing import encodable

_KEY_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION", re.IGNORECASE)
_SHORTEST_IN_ENVIRONMENT, _SHORTEST_IN_OPTIONS = 8, 4
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_from_options: dict[str, str] = {}
_STAND_IN = re.compile(r"<key from \$(\w+)>")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET = re.compile(
    r"(?:secret|password|passwd|pwd|passphrase|credential|authorization|cookie|bearer|signature)s?$"
    r"|(?:^| )(?:pass|auth|pat|jwt|sig|dsn|headers)$|token$"
    r"|(?:api|access|secret|private|auth|license|master|admin|client|account) ?keys?$"
)
_PLAIN_WORD = re.compile(r"[a-z_]{1,20}")
_PUBLIC = re.compile(
    r"none|basic|bearer|true|false|(?:application|text)/[\w.+-]+"
    r"|(?:bearer |basic |token )?\$\{\w+\}|(?:[a-z]{1,8}[ _-])?\{(?:scope|step)\}",  # As in `mcp`.
    re.IGNORECASE,
)
_SCHEME = re.compile(r"^(?:bearer|basic|token) +(\S+)$", re.IGNORECASE)
_IN_TEXT = (
    URL_PASSWORD,
    re.compile(r"://([^/\s:@]{16,})@"),
    re.compile(r"(?:key|token|secret|password|pwd|sig|signature|auth)=([^&;\s]+)", re.IGNORECASE),
    re.compile(r"\bBearer +([\w.~+/=-]{6,})"),
    re.compile(r"\b((?:sk|pk|gsk|hf|ghp|xox[bp]|lsv2|m0)[-_][\w-]{6,})"),
)


def add_keys(keys: Mapping[str, str]) -> None:
    """Tells this process of the keys in a plug-in's options, by name."""
    _from_options.update(keys)


def known_keys() -> dict[str, str]:
    """The name of each key, by its value. The longest come first, as one may hold another."""
    found = {it: name for name, it in _from_options.items() if len(it) >= _SHORTEST_IN_OPTIONS}
    for name, value in os.environ.items():
        values = [value.strip()] if _KEY_NAME.search(name) else URL_PASSWORD.findall(value)
        found |= {it: name for it in values if len(it) >= _SHORTEST_IN_ENVIRONMENT}
    found |= {unquote(it): f"{name}_UNQUOTED" for it, name in found.items() if unquote(it) != it}
    return dict(sorted(found.items(), key=lambda pair: -len(pair[0])))


def without_keys(text: str) -> str:
    """Servers quote a refused key back, and a traceback may hold one."""
    for value, name in known_keys().items():
        text = text.replace(value, f"${name}")
    return encodable(text)


class Key(str):
    """A value whose type says that it is secret, whatever its option is called."""


def hidden(options: dict[str, Any], label: str) -> tuple[dict[str, Any], dict[str, str]]:
    """JSON options with a stand-in for each key, and the keys by the names that stand for them."""
    keys: dict[str, str] = {}
    known = known_keys()

    def stand_in(key: str, place: tuple[str, ...]) -> str:
        name = next((name for name, value in keys.items() if value == key), "")
        if not name and os.environ.get(known.get(key, "")) == key:
            name = known[key]
        if not name:
            name = re.sub(r"[^A-Z0-9]+", "_", "_".join(("twagents", label, *place)).upper())
            name += f"_{len(keys) + 1}" * (name in keys)
        keys[name] = key
        return f"<key from ${name}>"

    def text(value: str, place: tuple[str, ...], is_key: bool) -> str:
        found = [key for pattern in _IN_TEXT for key in pattern.findall(value)]
        found += [key for key in known if key in value and os.environ.get(known[key]) == key]
        if is_key and value.strip() and not _PUBLIC.fullmatch(value):
            found = _SCHEME.findall(value) or [value]
        if not found or _STAND_IN.search(value):
            return value
        longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        return re.sub(longest_first, lambda match: stand_in(match[0], place), value)

    def walk(value: Any, place: tuple[str, ...], is_key: bool) -> Any:
        if isinstance(value, dict):
            return {
                name: walk(it, (*place, str(name)), is_key or _names_a_key(str(name), it))
                for name, it in value.items()
            }
        if isinstance(value, list):
            # As in ["--api-key", "..."], or a header as a pair.
            names = ["", *(it if isinstance(it, str) else "" for it in value)]
            return [
                walk(it, (*place, str(at)), is_key or _is_flag_for_a_key(names[at], it))
                for at, it in enumerate(value)
            ]
        if type(value) is int and is_key and len(str(value)) > 3 and "pass" in place[-1].lower():
            return stand_in(str(value), place)
        if isinstance(value, str):
            return text(str(value), place, is_key or isinstance(value, Key))
        return value

    return walk(options, (), False), keys


def restored(options: dict[str, Any]) -> dict[str, Any]:
    """Recorded options with their keys from the environment. A key that it lacks stays missing."""
    return _each_text(options, lambda it: _STAND_IN.sub(lambda m: os.environ.get(m[1], m[0]), it))


def missing(options: Any) -> list[str]:
    """The variables that `restored` did not find."""
    return _STAND_IN.findall(repr(options))


def nameless(options: dict[str, Any]) -> dict[str, Any]:
    """Hidden options as conditions: a new key, or one from another place, changes no result."""
    return _each_text(options, lambda text: _STAND_IN.sub("<key>", text))


def _names_a_key(name: str, value: Any) -> bool:
    words = " ".join(_WORD.findall(name)).lower()
    if _SECRET.search(words):
        return True
    # `openai_key` is one, and `sort_key: time` is not.
    return words.endswith("key") and isinstance(value, str) and not _PLAIN_WORD.fullmatch(value)


def _is_flag_for_a_key(before: str, value: Any) -> bool:
    return before.lower().startswith(("-", "x-", "authorization")) and _names_a_key(before, value)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _each_text(it, change) for name, it in value.items()}
    if isinstance(value, list):
        return [_each_text(it, change) for it in value]
    return change(value) if type(value) is str else value
