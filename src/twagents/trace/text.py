"""Makes text from models, servers and plug-ins fit to be written down."""

import os
import re
from collections.abc import Mapping
from urllib.parse import unquote

_KEY_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION", re.IGNORECASE)
_SHORTEST_IN_ENVIRONMENT, _SHORTEST_IN_OPTIONS = 8, 4
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_from_options: dict[str, str] = {}


def encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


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
