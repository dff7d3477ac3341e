"""Finds which stretches of a recalled text are copied from a history, and from where."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby, islice

from twagents.reader.text import Tokens, has_letters, sentences

Span = tuple[int, int]

_FULL_STOPS = (" . ", " ! ", " ? ", " \u3002 ")
_FEW_SOURCES = 8
_MOST_OCCURRENCES = 200
_SEED_TOKENS = 4
_MOST_SEPARATORS = 4
_OPENING = 32
"""Characters. A step at least this long is found whole in one look-up."""
# Words. A shorter stretch may stand in a sentence of the memory's own by chance.
_SURE_STEP, _SURE_SENTENCES, _SURE_FRAGMENT, _SURE_FRAMED_FRAGMENT = 3, 4, 5, 8


class Source:
    """One text of the history in its comparable form, and the steps that have it."""

    def __init__(self, parts: list[str]) -> None:
        self.sentences = parts
        self.text = "".join(sentence[:-1] for sentence in parts) + " "
        self.bounds = [0, *accumulate(len(sentence) - 1 for sentence in parts)]
        self.steps: list[int] = []


@dataclass(frozen=True)
class Match:
    """The tokens from `start` to `end` of a recalled text are the `spans` of a source."""

    source: Source
    start: int
    end: int
    spans: tuple[Span, ...]
    resume: int
    """The token after its last whole sentence. What follows may open another step by chance."""

    @property
    def is_whole(self) -> bool:
        return self.spans == ((0, self.source.bounds[-1]),)

    def whole_sentences(self) -> list[str]:
        bounds, found = self.source.bounds, self.source.sentences
        return [
            found[index]
            for start, end in self.spans
            for index in range(bisect_left(bounds, start), bisect_right(bounds, end) - 1)
        ]


class Matcher:
    """A history's texts, indexed by sentence. They may keep arriving."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._by_sentence: defaultdict[str, set[Source]] = defaultdict(set)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        """Of the sentences that begin with each token."""
        self._step_lengths: defaultdict[str, set[int]] = defaultdict(set)
        """Of the longer texts, by their start."""
        self._by_token: defaultdict[str, list[Source]] = defaultdict(list)
        self._indexed_by_token = 0

    def add(self, text: str) -> Source:
        new = Source(sentences(text))
        source = self._sources.setdefault(new.text, new)
        if len(new.text) >= _OPENING:
            self._step_lengths[new.text[:_OPENING]].add(len(new.text))
        for sentence in new.sentences if source is new else ():
            for form in {sentence, _without_full_stop(sentence)}:
                self._by_sentence[form].add(source)
                self._lengths[form[1 : form.index(" ", 1)]].add(len(form))
        return source

    def matches(
        self, recalled: Tokens, preferred: Collection[Source], *, fragments: bool
    ) -> Iterator[list[Match]]:
        """For each quotation from left to right, the matches that explain it equally well.

        It holds a whole sentence, unless `fragments` are looked for too, which takes longer.
        """
        index = floor = 0
        while index < len(recalled.tokens):
            if whole := self._step_at(recalled, index, preferred):
                yield [whole]
                index = floor = whole.end
                continue
            seeds = [(seed, self._by_sentence[seed]) for seed in self._known_at(recalled, index)]
            if fragments:
                seeds += self._fragments_at(recalled, index)
            if seeds and (best := self._best_at(recalled, index, floor, seeds, preferred)):
                yield best
                index = floor = max(index + 1, best[0].resume)
            else:
                index += 1

    def ends_of_steps(self, recalled: Tokens) -> list[Match]:
        """Where the whole text is the end of a step, as the last of its chunks is."""
        tail, count = recalled.text[1:], len(recalled.tokens)
        return [
            Match(source, 0, count, ((len(text) - len(tail) - 1, len(text) - 1),), count)
            for text, source in self._sources.items()
            if text.endswith(tail)
        ]

    def _step_at(self, recalled: Tokens, index: int, preferred: Collection[Source]) -> Match | None:
        text, start = recalled.text, recalled.offsets[index]
        for length in sorted(self._step_lengths.get(text[start : start + _OPENING], ()))[::-1]:
            source = self._sources.get(text[start : start + length])
            if source and (source in preferred or not preferred):
                end = recalled.index(start + len(source.text) - 1)
                return Match(source, index, end, ((0, len(source.text) - 1),), end)
        return None

    def _best_at(
        self,
        recalled: Tokens,
        index: int,
        floor: int,
        seeds: list[tuple[str, set[Source]]],
        preferred: Collection[Source],
    ) -> list[Match]:
        def followed(seed: str, sources: Iterable[Source]) -> list[Match]:
            here, least = recalled.offsets[index], recalled.offsets[floor]
            places = ((s, offset) for s in sources for offset in occurrences(seed, s.text))
            return [_follow(recalled, here, least, source, offset) for source, offset in places]

        found = [m for seed, sources in seeds for m in followed(seed, sources & {*preferred})]
        best = _best(recalled, found, preferred)
        if best and (best[0].end == len(recalled.tokens) or best[0].is_whole):
            return best
        for seed, holders in seeds:
            sources = self._narrowed(recalled, index, seed, holders)
            # These all explain the same tokens, so one of them tells whether any is a quotation.
            if len(sources) <= _FEW_SOURCES or _best(recalled, followed(seed, sources[:1]), ()):
                found += followed(seed, sources)
            found += followed(seed, filter(None, [self._sources.get(seed)]))
        return _best(recalled, found, preferred)

    def _narrowed(
        self, recalled: Tokens, index: int, seed: str, sources: set[Source]
    ) -> list[Source]:
        """A common sentence has thousands of sources, so the text around it chooses."""
        following = index + seed.count(" ") - 1
        while len(sources) > _FEW_SOURCES and following < len(recalled.tokens):
            known = max(self._known_at(recalled, following), key=len, default="")
            if known and not sources.isdisjoint(self._by_sentence[known]):
                sources = sources & self._by_sentence[known]
            elif known or has_letters(recalled.tokens[following]):
                break
            following += max(1, known.count(" ") - 1)
        start, end = index, index + seed.count(" ") - 1
        left = sorted(sources, key=lambda source: source.steps[0])
        for before, after in ((0, 1), (1, 0)):
            while (
                len(left) > _FEW_SOURCES and before <= start and end + after < len(recalled.offsets)
            ):
                wider = recalled.text[
                    recalled.offsets[start - before] + 1 : recalled.offsets[end + after]
                ]
                if not (holding := [source for source in left if wider in source.text]):
                    break
                left, start, end = holding, start - before, end + after
        return left

    def _known_at(self, recalled: Tokens, index: int) -> Iterator[str]:
        text, start = recalled.text, recalled.offsets[index]
        for length in self._lengths.get(recalled.tokens[index], ()):
            end = start + length
            if text[end - 1 : end] == " " and text[start:end] in self._by_sentence:
                yield text[start:end]

    def has_tokens(self, tokens: Iterable[str]) -> bool:
        for source in islice(self._sources.values(), self._indexed_by_token, None):
            for token in set(source.text.split()):
                self._by_token[token].append(source)
        self._indexed_by_token = len(self._sources)
        return all(token in self._by_token for token in tokens)

    def _fragments_at(self, recalled: Tokens, index: int) -> Iterator[tuple[str, set[Source]]]:
        # The first and the last word of a chunk may be cut, which leaves three of five.
        size = min(_SEED_TOKENS, max(3, len(recalled.tokens) - 2))
        if len(tokens := recalled.tokens[index : index + size]) == size and self.has_tokens(tokens):
            seed = f" {' '.join(tokens)} "
            rarest = min((self._by_token[token] for token in tokens), key=len)
            yield seed, {source for source in rarest if seed in source.text}


def within(recalled: Tokens, sources: Collection[Source]) -> list[Match]:
    """Where the whole text stands in one of the sources, if it is long enough for a quotation."""
    count, length = len(recalled.tokens), len(recalled.text) - 1
    found = (
        Match(source, 0, count, ((offset, offset + length),), count)
        for source in sources
        for offset in occurrences(recalled.text, source.text)
    )
    return _best(recalled, found, sources)


def occurrences(part: str, text: str) -> Iterator[int]:
    offset = -1
    for _ in range(_MOST_OCCURRENCES):
        if (offset := text.find(part, offset + 1)) < 0:
            return
        yield offset


def _follow(recalled: Tokens, here: int, floor: int, source: Source, there: int) -> Match:
    """From a place that they share, as far as they agree. Whole sentences may be left out."""
    text, original = recalled.text, source.text
    back = _shared_length(text[floor:here][::-1], original[:there][::-1])
    if back and " " not in text[here - back - 1 : here - back + 1]:
        # The recalled text may begin inside a word of the source, but not the other way round.
        back = here - text.index(" ", here - back)
    first, opening, spans = bisect_right(recalled.offsets, here - back) - 1, there - back, []
    while True:
        length = _shared_length(text[here:], original[there:])
        length = text.rfind(" ", here, here + length + 1) - here
        passed = bisect_right(source.bounds, there + length) - 1
        solid = source.bounds[passed] - there if source.bounds[passed] > there else length
        onward = _later_sentence(recalled, here + solid, source, there + solid)
        if onward is None or onward[2] <= here + length:
            spans.append((opening, there + length))
            end, resume = recalled.index(here + length), recalled.index(here + solid)
            return Match(source, first, end, tuple(spans), resume)
        spans.append((opening, there + solid))
        here, there, _ = onward
        opening = there


def _later_sentence(
    recalled: Tokens, here: int, source: Source, there: int
) -> tuple[int, int, int] | None:
    """Where a later sentence of the source comes next: in the text, in the source, and its end."""
    first = recalled.index(here)
    later = range(bisect_left(source.bounds, there), len(source.sentences))
    for index in range(first, min(first + _MOST_SEPARATORS + 1, len(recalled.tokens))):
        offset = recalled.offsets[index]
        rest = recalled.text[offset:-1] if len(recalled.tokens) - index >= _SEED_TOKENS else None
        for number in later:
            sentence = source.sentences[number]
            if rest and sentence.startswith(rest):
                return offset, source.bounds[number], len(recalled.text) - 1
            if not recalled.text.startswith(sentence, offset):
                sentence = _without_full_stop(sentence)
                if not recalled.text.startswith(sentence, offset) or recalled.joins_a_word(
                    recalled.index(offset + len(sentence) - 1) - 1, 1
                ):
                    continue
            return offset, source.bounds[number], offset + len(sentence) - 1
        if recalled.count_words(index, index + 1):
            break
    return None


def _is_quotation(recalled: Tokens, match: Match) -> bool:
    """Whether it is more than words that a memory's own sentence shares with the history."""
    tokens, whole_sentences = recalled.tokens[match.start : match.end], match.whole_sentences()
    words = recalled.count_words(match.start, match.end)
    if match.is_whole and (
        words >= _SURE_STEP or ":" in tokens or not has_letters("".join(tokens))
    ):
        return True
    is_object = tokens[:1] == ["{"] and tokens[-1:] == ["}"] and ":" in tokens
    if is_object or (whole_sentences and words >= _SURE_SENTENCES):
        return True
    before, after = recalled.tokens[: match.start], recalled.tokens[match.end :]
    if not any(token.isalpha() for token in (*before[-24:], *after[:24])):
        return bool(whole_sentences) or words >= _SURE_FRAGMENT or _lacks_only_a_full_stop(match)
    if recalled.joins_a_word(match.start, -1) or recalled.joins_a_word(match.end - 1, 1):
        return False
    is_sentence = any(sentence.endswith(_FULL_STOPS) for sentence in whole_sentences)
    is_sentence = is_sentence or _lacks_only_a_full_stop(match)
    return match.is_whole or is_sentence or words >= _SURE_FRAMED_FRAGMENT


def _lacks_only_a_full_stop(match: Match) -> bool:
    (start, end), source = match.spans[-1], match.source
    return start in source.bounds and source.text.startswith(_FULL_STOPS, end)


def _best(recalled: Tokens, found: Iterable[Match], preferred: Collection[Source]) -> list[Match]:
    """The longest quotations. Of those, the ones from a named step, or else the whole steps."""
    by_length = groupby(sorted(dict.fromkeys(found), key=_length, reverse=True), _length)
    groups = ([match for match in same if _is_quotation(recalled, match)] for _, same in by_length)
    longest = next(filter(None, groups), [])
    named = [match for match in longest if match.source in preferred]
    best = named or [match for match in longest if match.is_whole] or longest
    return sorted(best, key=lambda match: (match.start, match.resume, match.spans))


def _length(match: Match) -> int:
    return match.end - match.start


def _without_full_stop(sentence: str) -> str:
    return sentence[:-2] if sentence.endswith(_FULL_STOPS) and len(sentence) > 3 else sentence


def _shared_length(one: str, other: str) -> int:
    """Of their common start."""
    if one.startswith(other) or other.startswith(one):
        return min(len(one), len(other))
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: not other.startswith(one[:length]))
