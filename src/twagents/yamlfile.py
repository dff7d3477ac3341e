"""The one reader and writer of YAML. It reads version 1.2, in which 016 is sixteen."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import ComposerError
from yaml.constructor import ConstructorError, SafeConstructor
from yamlcore import CCoreLoader

from twagents.errors import InputError
from twagents.values import Unquoted, typed

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 100_000
# A run's record holds each agent's options twice, indented and with aliases written out.
_RECORD_ROOM = 4

_TAG = "tag:yaml.org,2002:"
# Spellings of YAML 1.1 that people still type.
_OLD_SPELLINGS = re.compile(r"(?:(?i:yes|no|on|off)|[-+]?[0-9]+(?:_[0-9]+)+(?:\.[0-9]*)?)$")
# Mistakes of typing and pasting that the parser's own message does not name.
_SLIPS = {
    rb"^ *\t": "is indented with a tab: use spaces",
    rb"\xc2\xa0": "has a no-break space: type a plain one",
    rb"^```": "is a Markdown fence: remove it",
}


def read_yaml(path: Path, *, keep_spelling: bool = False) -> Any:
    """With `keep_spelling`, the result holds `Unquoted` scalars, for `values.typed`."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES * _RECORD_ROOM + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}).") from None
    return parse_yaml(data, keep_spelling=keep_spelling)


def parse_yaml(data: bytes, *, keep_spelling: bool = False) -> Any:
    is_record = bool(re.search(rb"^recorded:", data, re.MULTILINE))
    try:
        _check_size(data, _RECORD_ROOM if is_record else 1)
        if is_record and re.search(rb"^format: 1\s", data, re.MULTILINE):
            return yaml.safe_load(data)  # The first release wrote YAML 1.1.
        loader = _Loader(data)
        if (document := loader.get_single_node()) is None:
            return None
        _check_typing(document)
        settings = loader.construct_document(document)
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(error, data)) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    return settings if keep_spelling else typed(settings)


def dump_yaml(value: Any) -> str:
    """Quotes any text that YAML 1.1 or 1.2 would take for something else."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _explain(error: yaml.MarkedYAMLError, data: bytes) -> str:
    # Only the composer's problems make no sense without their context.
    context = f"{error.context}, " if isinstance(error, ComposerError) and error.context else ""
    last = error.problem_mark.line + 1 if error.problem_mark else 1
    slips = (
        f" Line {number} {slip}."
        for number, line in reversed(list(enumerate(data.splitlines()[:last], 1)))
        for pattern, slip in _SLIPS.items()
        if re.search(pattern, line)
    )
    return f"line {last}: not valid YAML: {context}{error.problem}.{next(slips, '')}"


def _check_size(data: bytes, room: int) -> None:
    """Measures the document as it would be with every alias written out, and writes none out."""
    most_values, most_characters = MOST_VALUES * room, MOST_BYTES * room
    if len(data) > most_characters:
        raise InputError(f"is larger than the limit of {most_characters:,} bytes.")
    values = characters = 0
    opened: list[tuple[str | None, int, int]] = []
    sizes: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(data, CCoreLoader):
        added = (0, 0)
        if isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, *_ in opened):
                raise InputError(f"the alias *{event.anchor} stands inside itself.")
            added = sizes.get(event.anchor, added)
        elif isinstance(event, yaml.ScalarEvent):
            added = sizes[event.anchor] = (1, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            added = (1, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = (values - values_before, characters - characters_before)
        values, characters = values + added[0], characters + added[1]
        if len(opened) > MOST_DEPTH:
            raise InputError(f"is nested deeper than the limit of {MOST_DEPTH} levels.")
        if values > most_values:
            raise InputError(f"holds more than the limit of {most_values:,} values, with aliases.")
        if characters > most_characters:
            raise InputError(
                f"holds more than the limit of {most_characters:,} characters, with aliases."
            )


def _check_typing(node: yaml.Node) -> None:
    """Refuses what is valid YAML but surely a mistake: a repeated key, or a number with a comma."""
    children = [] if isinstance(node, yaml.ScalarNode) else node.value
    if isinstance(node, yaml.MappingNode):
        _check_keys([key for key, _ in node.value if key.tag != _TAG + "merge"])
        children = [child for pair in node.value for child in pair]
    for index, child in enumerate(children):
        _check_typing(child)
        if index and _splits_a_number(children[index - 1], child, children[index + 1 : index + 2]):
            raise InputError(
                f"line {child.start_mark.line + 1}: the comma in "
                f"{children[index - 1].value},{child.value} makes two values. Write one number "
                "without it, as in 1000 or 0.5, or put a space after it."
            )


def _check_keys(nodes: list[yaml.Node]) -> None:
    seen = set()
    for node in nodes:
        if (key := _key(node)) in seen:
            raise InputError(f'line {node.start_mark.line + 1}: "{node.value}" is given twice.')
        seen.add(key)


def _splits_a_number(first: yaml.Node, second: yaml.Node, rest: list[yaml.Node]) -> bool:
    """As in `[1,000]` and `{tokens: 1,500}`, but not in `[128,512]`."""
    if first.tag != _TAG + "int" or second.tag not in (_TAG + "int", _TAG + "float"):
        return False
    end, start = first.end_mark, second.start_mark
    adjacent = (start.line, start.column) == (end.line, end.column + 1)
    key_alone = bool(rest) and rest[0].value == "" and rest[0].tag == _TAG + "null"
    return adjacent and (key_alone or bool(re.match("0[0-9]", second.value)))


def _key(node: yaml.Node) -> Any:
    if not isinstance(node, yaml.ScalarNode):
        raise ConstructorError(None, None, "a key must be a name", node.start_mark)
    is_name = node.tag == _TAG + "str" or (node.tag == "!old" and node.value.isalpha())
    return node.value if is_name else typed(_scalar(None, node))


def _scalar(_loader: Any, node: Any) -> Any:
    """A value, or its `Unquoted` text if that says more than the value, as `no` and `1.10` do."""
    # A tag such as `!!int` can stand before anything.
    if isinstance(node.value, str) and re.fullmatch(r"[\w.+~-]*", node.value):
        with suppress(ValueError):  # Python refuses an integer of thousands of digits.
            value = Unquoted(node.value).value
            if isinstance(value, int | float | None):
                is_usual = node.value.lower() in (str(value).lower(), "null", "~")
                return value if is_usual else Unquoted(node.value)
    problem = f"cannot make a value of {node.value!r:.60}"
    raise ConstructorError(None, None, problem, node.start_mark)


class _Loader(CCoreLoader):
    flatten_mapping = SafeConstructor.flatten_mapping  # Merges with `<<`, which 1.2 left out.

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Any, Any]:
        if not isinstance(node, yaml.MappingNode):
            raise ConstructorError(None, None, "expected keys and values", node.start_mark)
        self.flatten_mapping(node)
        return {_key(key): self.construct_object(value, deep) for key, value in node.value}


class _Dumper(yaml.CSafeDumper):
    """Knows the spellings of both versions, and so quotes a text that looks like any of them."""


_Loader.add_implicit_resolver("!old", _OLD_SPELLINGS, list("yYnNoO+-0123456789"))
_Loader.add_implicit_resolver(_TAG + "merge", re.compile("<<$"), ["<"])
_Loader.add_constructor(_TAG + "merge", SafeConstructor.construct_yaml_str)
for _tag in ("!old", *(_TAG + kind for kind in ("int", "float", "bool", "null"))):
    _Loader.add_constructor(_tag, _scalar)
for _first, _resolvers in _Loader.yaml_implicit_resolvers.items():
    for _tag, _pattern in _resolvers:
        _Dumper.add_implicit_resolver(_tag, _pattern, [_first])
