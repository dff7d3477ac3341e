"""Keeps API keys and passwords out of every file and message.

A process knows a key from its environment, or because `add_keys` was told of it. Whatever is
written down then passes one of two functions:

- `without_keys`, for text. It puts `$NAME` in a key's place, for good.
- `hidden`, for what a resumed run needs again. It puts `<key from $NAME>` there, which `restored`
  takes back. It also finds keys that nobody has named, by an option's name or a value's form.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from twagents.writing import encodable

# A shorter value would also match ordinary words.
_SHORTEST_IN_ENVIRONMENT, _SHORTEST_ADDED = 8, 4
_STAND_IN = re.compile(r"<key from \$(\w+)>")
_KEY_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION", re.IGNORECASE)
_KEY_OPTION = re.compile(
    r"(?:secret|password|passwd|pwd|passphrase|credential|authorization|cookie|bearer|signature)s?$"
    r"|(?:^| )(?:pass|auth|pat|jwt|sig|dsn|headers)$|token$"
    r"|(?:api|access|secret|private|auth|license|master|admin|client|account) ?keys?$"
)
_WORD_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLAIN_WORD = re.compile(r"[a-z_]{1,20}")
_NOT_A_KEY = re.compile(
    r"none|basic|bearer|true|false|(?:application|text)/[\w.+-]+"
    r"|(?:bearer |basic |token )?\$\{\w+\}|(?:[a-z]{1,8}[ _-])?\{(?:scope|step)\}",  # As in `mcp`.
    re.IGNORECASE,
)
_AFTER_SCHEME = re.compile(r"^(?:bearer|basic|token) +(\S+)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_KEY_FORMS = (
    _URL_PASSWORD,
    re.compile(r"://([^/\s:@]{16,})@"),
    re.compile(r"(?:key|token|secret|password|pwd|sig|signature|auth)=([^&;\s]+)", re.IGNORECASE),
    re.compile(r"\bBearer +([\w.~+/=-]{6,})"),
    re.compile(r"\b((?:sk|pk|gsk|hf|ghp|xox[bp]|lsv2|m0)[-_][\w-]{6,})"),
)
_URL_WITHOUT_CREDENTIALS = re.compile(r"://(?:[^/\s]*@)?([^\s?]*)(?:\?\S+)?")

_added: dict[str, str] = {}


class Key(str):
    """A value whose type says that it is secret, whatever its option is called."""


def add_keys(keys: Mapping[str, str]) -> None:
    """Hides these values too, by name, in all that this process writes from now on.

    Example:
        add_keys({"MY_PAT": os.environ["MY_PAT"]})
    """
    _added.update(keys)


def known_keys() -> dict[str, str]:
    """The name of each key, by its value. The longest come first, as one may hold another."""
    names = {key: name for name, key in _added.items() if len(key) >= _SHORTEST_ADDED}
    for name, value in os.environ.items():
        keys = [value.strip()] if _KEY_VARIABLE.search(name) else _URL_PASSWORD.findall(value)
        names |= {key: name for key in keys if len(key) >= _SHORTEST_IN_ENVIRONMENT}
    names |= {
        unquote(key): f"{name}_UNQUOTED" for key, name in names.items() if unquote(key) != key
    }
    return dict(sorted(names.items(), key=lambda pair: -len(pair[0])))


def without_keys(value: Any, keys: Mapping[str, str] | None = None) -> Any:
    """A text, or a JSON value, with `$NAME` for each of `keys`, by default `known_keys()`.

    Servers quote a refused key back, and a traceback may hold one.
    """
    names = known_keys() if keys is None else keys

    def cleaned(text: str) -> str:
        for key, name in names.items():
            text = text.replace(key, f"${name}")
        return encodable(text)

    return map_texts(value, cleaned)


def without_credentials(text: str) -> str:
    """Removes the user, the password and the query from each address in a text."""
    return _URL_WITHOUT_CREDENTIALS.sub(r"://\1", text)


def hidden(options: dict[str, Any], label: str) -> tuple[dict[str, Any], dict[str, str]]:
    """JSON options with a stand-in for each key, and the keys by the names that stand for them.

    A key that is not in the environment is named after `label` and its place in `options`.
    """
    found: dict[str, str] = {}
    variables = {key: name for key, name in known_keys().items() if os.environ.get(name) == key}
    names = dict(variables)

    def stand_in(key: str, place: tuple[str, ...]) -> str:
        if key not in names:
            name = re.sub(r"[^A-Z0-9]+", "_", "_".join(("twagents", label, *place)).upper())
            names[key] = f"{name}_{len(found) + 1}" if name in found else name
        found[names[key]] = key
        return _stand_in(names[key])

    def hide_in_text(text: str, place: tuple[str, ...], is_key: bool) -> str:
        if is_key and text.strip() and not _NOT_A_KEY.fullmatch(text):
            keys = _AFTER_SCHEME.findall(text) or [text]
        else:
            keys = [key for form in _KEY_FORMS for key in form.findall(text)]
            keys += [key for key in variables if key in text]
        if not keys or _STAND_IN.search(text):
            return text
        longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
        return re.sub(longest_first, lambda match: stand_in(match[0], place), text)

    def hide(value: Any, place: tuple[str, ...], is_key: bool) -> Any:
        if isinstance(value, dict):
            return {
                name: hide(item, (*place, str(name)), is_key or _names_a_key(str(name), item))
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [
                hide(item, (*place, str(index)), is_key or _follows_a_key_flag(value, index))
                for index, item in enumerate(value)
            ]
        if type(value) is int and is_key and len(str(value)) > 3 and "pass" in place[-1].lower():
            return stand_in(str(value), place)
        if isinstance(value, str):
            return hide_in_text(str(value), place, is_key or isinstance(value, Key))
        return value

    return hide(options, (), is_key=False), found


def restored(options: dict[str, Any]) -> dict[str, Any]:
    """Hidden options with their keys from the environment. A key that it lacks stays hidden."""
    return map_texts(
        options, lambda text: _STAND_IN.sub(lambda match: os.environ.get(match[1], match[0]), text)
    )


def missing(options: Any) -> list[str]:
    """The variables that `restored` did not find."""
    return _STAND_IN.findall(repr(options))


def nameless(options: dict[str, Any]) -> dict[str, Any]:
    """Hidden options with `<key>` for each stand-in, since another key changes no result."""
    return map_texts(options, lambda text: _STAND_IN.sub("<key>", text))


def hidden_in_file(content: bytes) -> bytes:
    """Like `hidden`, for the known keys in a file. A memory may save its settings."""
    for key, name in known_keys().items():
        content = content.replace(os.fsencode(key), _stand_in(name).encode())
    return content


def restored_in_file(content: bytes) -> bytes:
    """Takes back what `hidden_in_file` did."""
    for key, name in known_keys().items():
        content = content.replace(_stand_in(name).encode(), os.fsencode(key))
    return content


def _stand_in(name: str) -> str:
    return f"<key from ${name}>"


def _names_a_key(name: str, value: Any) -> bool:
    words = " ".join(_WORD_OF_A_NAME.findall(name)).lower()
    if _KEY_OPTION.search(words):
        return True
    # `openai_key` is one, and `sort_key: time` is not.
    return words.endswith("key") and isinstance(value, str) and not _PLAIN_WORD.fullmatch(value)


def _follows_a_key_flag(items: list[Any], index: int) -> bool:
    """As in ["--api-key", "..."], or in a header that is given as a pair."""
    flag = items[index - 1] if index else None
    is_flag = isinstance(flag, str) and flag.lower().startswith(("-", "x-", "authorization"))
    return is_flag and _names_a_key(str(flag), items[index])


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Applies `change` to each text in a JSON value, names included."""
    if isinstance(value, dict):
        return {map_texts(name, change): map_texts(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if isinstance(value, str) and (changed := change(value)) != value:
        return changed
    return value  # An unchanged text keeps its class, such as `Key`.
