"""Keeps API keys and passwords out of every file and message.

A process knows a key from its environment, or because `add_keys` was told of it. Whatever is
written down then passes one of two functions:

- `without_keys`, for text. It puts `$NAME` in a key's place, for good.
- `hidden`, for what a resumed run needs again. It puts `<key from $NAME>` there, which `restored`
  takes back. It also finds keys that nobody has named, by an option's name or a value's form.
  Where a server is described, it also hides what may be a key. Such a value may be a setting
  instead, so its stand-in has a short digest, by which a resumed run notices a change.
"""

import base64
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from twagents.writing import encodable

# A shorter value would also match ordinary words.
_SHORTEST_IN_ENVIRONMENT, _SHORTEST_ADDED = 8, 4
_STAND_IN = re.compile(r"<key from \$(\w+)( #\w+)?>")
_ANY_STAND_IN = re.compile(r"<key[ >]")
_KEY_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION", re.IGNORECASE)
_KEY_OPTION = re.compile(
    r"(?:secret|password|passwd|pwd|passphrase|credential|authorization|cookie|bearer|signature)s?$"
    r"|(?:^| )(?:pass|auth|pat|jwt|sig|dsn|headers|creds?)$|token$"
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

_SERVER_OPTIONS = frozenset({"command", "args", "env", "url", "arguments"})
_VALUE = r"""(?:"([^"]*)"|'([^']*)'|((?i:bearer |basic |token )?(?:\\.|[^\s"'])+))"""
# Look-aheads, so that a name is also found inside another's value: `--env=TOKEN=...`.
_NAMED_VALUES = (
    re.compile(rf"""(?<![^\s"'])(?=(--?\w[\w-]*)["']?\s+(?!-){_VALUE})"""),
    re.compile(rf"""(?<![\w-])(?=([\w-]+)(?:=|["']?: *(?!//)){_VALUE})"""),
)
_URL = re.compile(r"""\w+://[^\s"']+""")
_SETTING_NAME = re.compile(
    r"MODEL|EMBED|VERSION|MODE|LEVEL|PROVIDER|BACKEND|REGION|HOST|DIR|PATH|FILE|NAME|TYPE"
    r"|TRANSPORT|FORMAT|LANG|LC_|TZ",
    re.IGNORECASE,
)
_SETTING_VALUE = re.compile(
    r".{0,7}|[a-z_]{1,20}|[/.~].*|.*(?:[\s{]|://).*|.*\.[a-z]{1,7}(?::\d+)?"
)
_DATE = re.compile(r"20\d\d-?[01]\d-?[0-3]\d(?!\d)")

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
            for spelling in _spellings(key):
                text = text.replace(spelling, f"${name}")
        return encodable(text)

    return map_texts(value, cleaned)


def keys_given_to_server(options: dict[str, Any], variables: Mapping[str, str]) -> dict[str, str]:
    """Like `known_keys`, with all that a server may quote of its filled-in options.

    That is each of `variables`, each key in `options`, and their parts, such as one cookie.
    """
    named = hidden(options, "server")[1] | {
        name: value.strip() for name, value in variables.items()
    }
    names = {key: name for name, key in named.items() if len(key) >= _SHORTEST_ADDED}
    for login in re.findall(r"://([^/\s]+)@", options.get("url") or ""):
        pair = unquote(login if ":" in login else f"{login}:")
        names[base64.b64encode(pair.encode()).decode()] = "LOGIN"
    for key, name in list(names.items()):
        for part in (unquote(key), *re.split(r"[\s=;:,&@/]", key)):
            if len(part) >= _SHORTEST_IN_ENVIRONMENT:
                names.setdefault(part, name)
    return dict(sorted((names | known_keys()).items(), key=lambda pair: -len(pair[0])))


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

    def stand_in(key: str, place: tuple[str, ...], *, is_guess: bool = False) -> str:
        if key not in names:
            name = re.sub(r"[^A-Z0-9]+", "_", "_".join(("twagents", label, *place)).upper())
            names[key] = f"{name}_{len(found) + 1}" if name in found else name
        found[names[key]] = key
        digest = f" #{hashlib.sha256(os.fsencode(key)).hexdigest()[:4]}" if is_guess else ""
        return _stand_in(names[key] + digest)

    def hide_in_text(text: str, place: tuple[str, ...], is_key: bool) -> str:
        if _ANY_STAND_IN.search(text):
            return text
        guesses: set[str] = set()
        if is_key and text.strip() and not _NOT_A_KEY.fullmatch(text):
            keys = set(_AFTER_SCHEME.findall(text) or [text])
        else:
            keys = {key for form in _KEY_FORMS for key in form.findall(text)}
            if not _SERVER_OPTIONS.isdisjoint(place):
                if "arguments" not in place:
                    keys.update(_named_in(text))
                variable = place[-1] if place[-2:-1] == ("env",) else ""
                guesses = set(_possible_keys(text, variable)) - keys
                keys.update(key for key in names if len(key) >= _SHORTEST_IN_ENVIRONMENT)
            keys.update(variables)
        keys = {key for key in keys | guesses if key in text and key.strip()}
        keys = {key for key in keys if not _NOT_A_KEY.fullmatch(key)}
        if not keys:
            return text
        longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
        return re.sub(
            longest_first, lambda key: stand_in(key[0], place, is_guess=key[0] in guesses), text
        )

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
        if type(value) is int and is_key and _is_long_enough(value, place[-1]):
            return stand_in(str(value), place)
        if isinstance(value, str):
            return hide_in_text(str(value), place, is_key or isinstance(value, Key))
        return value

    hide(options, (), is_key=False)  # A key may stand unnamed before the place that names it.
    return hide(options, (), is_key=False), found


def restored(options: dict[str, Any]) -> dict[str, Any]:
    """Hidden options with their keys from the environment. A key that it lacks stays hidden."""
    return map_texts(
        options, lambda text: _STAND_IN.sub(lambda match: os.environ.get(match[1], match[0]), text)
    )


def missing(options: Any) -> list[str]:
    """The variables that `restored` did not find."""
    return [name for name, _ in _STAND_IN.findall(repr(options))]


def nameless(options: dict[str, Any]) -> dict[str, Any]:
    """Hidden options with `<key>` for each stand-in, since another key changes no result."""
    return map_texts(options, lambda text: _STAND_IN.sub(r"<key\2>", text))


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


@lru_cache(maxsize=1024)
def _spellings(key: str) -> tuple[str, ...]:
    """A key as it is, and escaped for JSON, for Python and for an address."""
    in_json, raw = json.dumps(key)[1:-1], os.fsencode(key)
    escaped = (in_json, in_json.replace("/", r"\/"), repr(key)[1:-1])
    return tuple(dict.fromkeys((*escaped, key, quote(raw), quote(raw, safe=""), quote_plus(raw))))


def _is_long_enough(number: int, name: str) -> bool:
    """A number under a key's name may be a count, as in `max_token: 4096`."""
    return len(str(number)) >= (4 if "pass" in name.lower() else _SHORTEST_IN_ENVIRONMENT)


def _named_in(line: str) -> Iterator[str]:
    """The keys in a command line, as in `--api-key KEY`, `TOKEN=KEY` or `-H "X-Key: KEY"`."""
    for form in _NAMED_VALUES:
        for name, *quoted in form.findall(_URL.sub("", line)):
            if _names_a_key(name, value := "".join(quoted)):
                yield from _AFTER_SCHEME.findall(value) or [value]


def _possible_keys(text: str, variable: str) -> Iterator[str]:
    """What looks random, and what is no plain setting in a variable or an address's query."""
    values = [(variable, text)] if variable else []
    values += re.findall(r"""(?<![^\s"'=])([A-Z][A-Z\d_]+)=([^\s"']+)""", text)
    words = re.split(r"""[\s=,:"']""", _URL.sub("", text))
    for url in _URL.findall(text):
        values += re.findall(r"[?&#]([^=&#]+)=([^&#]+)", url)
        values += [("", user) for user in re.findall(r"://([^/:@]+)@", url)]
        words += re.split(r"[/?&=#@:]", url)
    values = [(name, value) for name, value in values if not _SETTING_NAME.search(name)]
    for value in (*(value for _, value in values), *filter(_looks_random, words)):
        if not _SETTING_VALUE.fullmatch(value):
            yield value


def _looks_random(word: str) -> bool:
    for run in re.findall(r"[A-Za-z\d]{6,}", _DATE.sub(" ", word)):
        digits, capitals = sum(map(str.isdigit, run)), sum(map(str.isupper, run))
        if digits >= 3 or (len(run) >= 16 and (digits or capitals > 4)):
            return len(word) >= 10
    return False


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
