"""The one reader and writer of YAML. It reads version 1.2, in which 016 is sixteen."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import ComposerError
from yaml.constructor import ConstructorError, SafeConstructor
from yamlcore import CCoreLoader

from twagents.errors import InputError

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 100_000
# A run's record holds each agent's options twice, indented and with aliases written out.
_RECORD_ROOM = 4

_TAG = "tag:yaml.org,2002:"
# Spellings of YAML 1.1 that people still type.
_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_OLD_SPELLINGS = re.compile(r"(?:(?i:yes|no|on|off)|[-+]?[0-9]+(?:_[0-9]+)+(?:\.[0-9]*)?)$")
# What typing and pasting bring, and the parser's own message does not name.
_SLIPS = {
    rb"^ *\t": "is indented with a tab: use spaces",
    rb"\xc2\xa0": "has a no-break space: type a plain one",
    rb"^```": "is a Markdown fence: remove it",
}


class Unquoted(str):
    """A scalar such as `no` or `1.10`, which is text in one place and a value in another."""

    @property
    def value(self) -> Any:
        if self.lower() in _WORDS:
            return _WORDS[self.lower()]
        value = yaml.load(self.replace("_", ""), CCoreLoader)
        # Whoever types 1e6 means an integer. From 1.0e+16 up, programs write floats that way.
        most = 1e16 if "." in self else 1e19
        if isinstance(value, float) and "e" in self.lower() and 1 <= abs(value) < most:
            exact = Decimal(self)
            return int(exact) if exact == int(exact) else value
        return value


def read_yaml(path: Path, *, keep_spelling: bool = False) -> Any:
    """With `keep_spelling`, the result holds `Unquoted` scalars, for `values.as_meant`."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES * _RECORD_ROOM + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}).") from None
    return parse_yaml(data, keep_spelling=keep_spelling)


def parse_yaml(data: bytes, *, keep_spelling: bool = False) -> Any:
    is_record = bool(re.search(rb"^recorded:", data, re.MULTILINE))
    room = _RECORD_ROOM if is_record else 1
    if len(data) > MOST_BYTES * room:
        raise InputError(f"is larger than the limit of {MOST_BYTES * room:,} bytes.")
    try:
        _check_size(data, MOST_VALUES * room, MOST_BYTES * room)
        return _Loader(data, is_record, keep_spelling).get_single_data()
    except yaml.MarkedYAMLError as error:
        # Only the composer's problems make no sense without their context.
        context = f"{error.context}, " if isinstance(error, ComposerError) and error.context else ""
        message = f"not valid YAML: {context}{error.problem}."
        if mark := error.problem_mark:
            message = f"line {mark.line + 1}: {message}{_last_slip(data, mark.line + 1)}"
        raise InputError(message) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"not UTF-8 text ({error.reason}). Save it as UTF-8.") from None


def dump_yaml(value: Any) -> str:
    """Quotes any text that YAML 1.1 or 1.2 would take for something else."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _last_slip(data: bytes, up_to_line: int) -> str:
    for number, line in reversed(list(enumerate(data.splitlines()[:up_to_line], 1))):
        for pattern, slip in _SLIPS.items():
            if re.search(pattern, line):
                return f" Line {number} {slip}."
    return ""


def _check_size(data: bytes, most_values: int, most_characters: int) -> None:
    """Measures the document as it would be with every alias written out, and writes none out."""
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


class _Loader(CCoreLoader):
    flatten_mapping = SafeConstructor.flatten_mapping  # Merges with `<<`, which 1.2 left out.

    def __init__(self, data: bytes, is_record: bool, keep_spelling: bool) -> None:
        super().__init__(data)
        self._is_record, self._keep_spelling = is_record, keep_spelling

    def construct_document(self, node: yaml.Node) -> Any:
        self._check(node)  # First, since a merge rewrites the mappings that it joins.
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Any, Any]:
        if not isinstance(node, yaml.MappingNode):
            raise ConstructorError(None, None, "expected keys and values", node.start_mark)
        self.flatten_mapping(node)
        return {self._key(key): self.construct_object(value, deep) for key, value in node.value}

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            return super().construct_object(node, deep)
        value = self._scalar(node)
        empty = value is None and not node.value
        respelt = isinstance(value, int | float) and node.value.lower() != str(value).lower()
        # A record was written by a program, which quotes its text.
        doubtful = empty or (respelt and not self._is_record)
        return Unquoted(node.value) if doubtful and self._keep_spelling else value

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        if node.tag in (_TAG + "str", _TAG + "merge"):
            return node.value
        # Earlier releases wrote their records as YAML 1.1, which leaves the text "1e6" unquoted.
        if (
            self._is_record
            and _YAML_1_1.resolve(type(node), node.value, (True, False)) == _TAG + "str"
        ):
            return node.value
        try:
            value = None if node.tag == "!old" else super().construct_object(node)
            if node.tag in ("!old", _TAG + "float"):
                value = Unquoted(node.value).value
            str(value)  # Python refuses to print an integer of thousands of digits.
        except (ValueError, LookupError):
            problem = f"cannot make a value of {node.value!r:.60}"
            raise ConstructorError(None, None, problem, node.start_mark) from None
        return value

    def _key(self, node: yaml.Node) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            raise ConstructorError(None, None, "a key must be a name", node.start_mark)
        return node.value if node.value.lower() in _WORDS else self._scalar(node)

    def _check(self, node: yaml.Node) -> None:
        """Refuses what is valid YAML, but not what its writer meant."""
        if isinstance(node, yaml.ScalarNode):
            return
        children = node.value
        if isinstance(node, yaml.MappingNode):
            self._check_keys([key for key, _ in node.value if key.tag != _TAG + "merge"])
            children = [child for pair in node.value for child in pair]
        for at, child in enumerate(children):
            self._check(child)
            if at and _splits_a_number(children[at - 1], child, children[at + 1 : at + 2]):
                raise InputError(
                    f"line {child.start_mark.line + 1}: the comma in "
                    f"{children[at - 1].value},{child.value} makes two values. Write one number "
                    "without it, as in 1000 or 0.5, or put a space after it."
                )

    def _check_keys(self, keys: list[yaml.Node]) -> None:
        seen: set[Any] = set()
        for node in keys:
            key = self._key(node)
            names = {key}
            if isinstance(key, str) and not getattr(node, "style", "") and not self._is_record:
                names.add(("unquoted", key.casefold()))
            if names & seen:
                way_out = "" if key in seen else " If the letter case matters, put it in quotes."
                raise InputError(
                    f'line {node.start_mark.line + 1}: "{node.value}" is given twice.{way_out}'
                )
            seen |= names


def _splits_a_number(first: yaml.Node, second: yaml.Node, rest: list[yaml.Node]) -> bool:
    """As in `[1,000]` and `{tokens: 1,500}`, but not in `[128,512]`."""
    if first.tag != _TAG + "int" or second.tag not in (_TAG + "int", _TAG + "float"):
        return False
    end, start = first.end_mark, second.start_mark
    adjacent = (start.line, start.column) == (end.line, end.column + 1)
    key_alone = bool(rest) and rest[0].value == "" and rest[0].tag == _TAG + "null"
    return adjacent and (key_alone or bool(re.match("0[0-9]", second.value)))


class _Dumper(yaml.CSafeDumper):
    pass


_YAML_1_1 = yaml.resolver.Resolver()
_Loader.add_implicit_resolver("!old", _OLD_SPELLINGS, list("yYnNoO+-0123456789"))
_Loader.add_implicit_resolver(_TAG + "merge", re.compile("<<$"), ["<"])
for _first, _resolvers in _Loader.yaml_implicit_resolvers.items():
    for _tag, _pattern in _resolvers:
        _Dumper.add_implicit_resolver(_tag, _pattern, [_first])
