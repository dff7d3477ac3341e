"""What one coded sentence claims, whether the game wrote it or a memory did."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from twagents.gametext import names
from twagents.reader.house.coding import NAMES, named

FLOOR = "floor"
PAST, PRESENT = -1, 1
_LONGEST_CLAUSE = 30


@dataclass(frozen=True)
class Claim:
    relation: str
    """A relation of `HouseFact` but `kind`; or `fits`, `put`, `left`, or `seen` with no value."""
    subject: tuple[str, ...]
    value: str = ""
    tense: int = 0
    denied: bool = False


def _any(words: str) -> str:
    return f"(?:(?:{'|'.join(words.split())}) )*"


_H, _R, _D = r"H\d+\b", r"R\d+\b", r"D\d+\b"
_THINGS = r"(?P<things>T\d+(?: (?:, and|,|and) T\d+)*\b)"
_IS = _any(
    "is are was were has have had been be can now currently still last then later finally not no "
    "longer never isn't wasn't lies lie lay lying sits sat sitting rests remains located location "
    "kept placed put stored found seen moved taken removed inserted dropped left back used to s "
    "previously earlier originally"
)
_SEES = (
    _any(", you i we can could now there") + "(?:see|saw|make out|is|are|was|were|lies?|found|:) "
)
_ON = "(?:on top of|on|in|into|inside|onto|at)"
_HOLDS = "(?:now )?(?:contains|contained|containing|holds|held|has|had|with|:|->)"
_EVENT = r"(?:just )?(?:before|when) (?:[a-z]+ ){0,3}(?P<moved>T\d+) (?:[a-z]+ ){1,4}(?P<onto>H\d+)"
_PLACES = [
    re.compile(pattern)
    for pattern in (
        rf"{_THINGS} {_IS}from (?P<old>{_H}) (?:(?:, )?and (?:[a-z]+ ){{0,3}})?"
        rf"(?:{_ON}|to|->) (?P<new>{_H})",
        rf"{_THINGS} {_IS}{_ON} (?P<then>{_H}) {_EVENT}",
        rf"{_EVENT} , {_THINGS} {_IS}{_ON} (?P<then>{_H})",
        rf"{_THINGS} {_IS}(?:from|off|out of) (?P<old>{_H}|floor)",
        rf"{_THINGS} {_IS}(?:{_ON}|to|:|->|=|\() (?P<new>{_H}|floor)",
        rf"\b{_ON} (?P<new>{_H}|floor) {_SEES}{_THINGS}",
        rf"(?P<new>{_H}) (?:{_HOLDS}|(?:, |and )(?:revealing|found|saw)) {_THINGS}",
        rf"\b(?P<drop>drop|dropped) {_THINGS}(?! {_ON})",
    )
]
_GOES = _any(", : -> = you i we go going went head walk move has exit lead leads by via s way is")
_REACHES = _any(
    ", : -> = exit to into and lead leads you i reach reaches reached get takes is lies"
)
_WAYS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<end>{_R}) {_any('is lies located to just directly')}(?P<way>{_D}) (?:of|from) "
        rf"(?P<start>{_R})",
        rf"(?P<way>{_D}) (?:leads )?(?:of|from) (?P<start>{_R}) (?!R){_REACHES}(?P<end>{_R})",
        rf"(?P<way>{_D}) (?:to|into) (?P<end>{_R}) from (?P<start>{_R})",
        rf"(?P<start>{_R}) (?:to|->) (?P<end>{_R}) (?!D){_GOES}(?P<way>{_D})",
        rf"(?P<start>{_R}) {_GOES}(?P<way>{_D}) (?!R){_REACHES}(?P<end>{_R})",
    )
]
_VERBS = {form: verb for verb, done in names.PREPARATIONS.items() for form in (verb, done)}
_VERB = rf"\b(?:{'|'.join(_VERBS)})\b"
_VERB_LIST = rf"(?P<verbs>{_VERB}(?: (?:, and|,|and) {_VERB})*)"
_DIRECTIONS = [
    re.compile(rf"{_VERB_LIST} (?P<things>T\d+(?: and T\d+)*)"),
    re.compile(rf"{_THINGS} {_any('must should needs has is to be : -> = [(]')}{_VERB_LIST}(?! T)"),
]
_SIGHTING = re.compile(
    r"(?:\b(?:see|saw|seen|found|has|had|contains|is|are|were|carrying|take|took|cook|cooked|"
    rf"burned|examine|with|{'|'.join(_VERBS)})|:|^) ?{_THINGS}"
)
_IN_ROOM = re.compile(
    rf"(?:\b(?:in|of) {_R}|\( {_R} \)|{_R} (?=H|floor)|^{_R} {_HOLDS}|(?::|->) {_R}$)"
)
_ARTICLES = re.compile(r"\b(?:a|an|the|some|my|your) ")
_STATES = re.compile(
    rf"(?<!you )(?<!\bi )\b(?:(?:raw|burned|{'|'.join(names.PREPARATIONS.values())}) )+(?=T)"
)
_DENIAL = re.compile(r"\b(?:not|no|never|neither|nor|anymore)\b|n't")
_DOUBT = re.compile(r"\b(?:or|if|whether|maybe|may|might|perhaps|probably|possibly|either)\b")
_PAST = re.compile(r"\b(?:was|were|had|held|used to|previously|earlier|originally|formerly)\b")
_MOVE = re.compile(r"\b(?:put|placed|moved|insert|inserted)\b")
_PRESENT = re.compile(r"\b(?:now|currently|then|later|finally)\b")
_STALE = re.compile(r"\b(?:outdated|obsolete|stale|invalid|superseded|false|longer true)\b")
_SIDE_BY_SIDE = re.compile(r"[RHTKD]\d+ (?=[RHTKD]\d)")
_SET_ASIDE = re.compile(rf"\b(?:not|instead of|rather than|open|opened|closed) (?:{_ON} )?{_H}")
_ALSO = re.compile(rf"(?:,|and) (?:{_ON} )?({_H})(?= ,| and|$)")
_FAILED = re.compile(rf"{_DENIAL.pattern}|\b(?:fail|fails|failed|vain|wrong)\b")
_WORKED = re.compile(r"\b(?:unlock(?:s|ed)?|open(?:s|ed)?|fit(?:s|ted)?|work(?:s|ed)|for)\b")
_OF_A_KEY = _any(
    "is was be did does do not didn't doesn't won't can that which successfully to in on for lock "
    "of right wrong one seem fail fails failed work works worked fit fits fitted open opens opened "
    "unlock unlocks unlocked with by using : -> try tried use used you i vain"
)
_KEY_AND_LOCK = re.compile(
    rf"{_OF_A_KEY}(?:K\d+ {_OF_A_KEY}{_H}|{_H} {_OF_A_KEY}(?:with|by|using|:|->) K\d+)"
    rf" {_OF_A_KEY}"
)
_REACH = re.compile(rf"(K\d+) {_OF_A_KEY}container (?:of|with|holding|that has) (T\d+)")
_CLAUSE_END = re.compile(r" (?:,|and|but|while) ")


def read_claims(sentence: str, in_recipe: bool) -> list[Claim] | None:
    """None if the sentence has names that it may or may not join."""
    sentence = _ARTICLES.sub("", sentence).replace("ground", FLOOR)
    if _DOUBT.search(sentence):
        return [] if any(len(named(sentence, letter)) > 1 for letter in "HKD") else None
    claims = _directions(sentence) if in_recipe else []
    if _is_a_bag(sentence, bool(claims)):
        return []
    sentence = _STATES.sub("", sentence)
    found = claims or _keys(sentence) or _ways(sentence) or _whereabouts(sentence)
    if found and _STALE.search(sentence):
        return [replace(claim, denied=True) for claim in found]
    repeats = re.search(r"\b([HTK]\d+)\b[^,:]*\b\1\b", sentence)
    return found or ([] if repeats else None)


def _is_a_bag(sentence: str, directs: bool) -> bool:
    """Words that nothing joins. A recipe without its line breaks has names side by side too."""
    runs = [run.split() for run in re.split(r"[,:(]|->", sentence)]
    if any(len(run) > _LONGEST_CLAUSE for run in runs):
        return True
    return not directs and len(_SIDE_BY_SIDE.findall(sentence)) > 1


def _scan(
    patterns: Sequence[re.Pattern[str]], sentence: str
) -> Iterator[tuple[re.Match[str], str]]:
    """Matches from left to right, each with its clause."""
    at = 0
    while matches := [match for it in patterns if (match := it.search(sentence, at))]:
        match = min(matches, key=re.Match.start)
        yield match, _CLAUSE_END.split(sentence[at : match.start()])[-1] + match[0]
        at = match.end()


def _directions(sentence: str) -> list[Claim]:
    if re.match(r"(?:you|i) (?!must|should|need|have to|read)", sentence):
        return []  # What the player did is not what the recipe says.
    return [
        Claim("recipe", (thing,), _VERBS[verb], denied=bool(_DENIAL.search(clause)))
        for match, clause in _scan(_DIRECTIONS, sentence)
        for thing in named(match["things"])
        for verb in re.findall(_VERB, match["verbs"])
    ]


def _keys(sentence: str) -> list[Claim]:
    if reach := _REACH.fullmatch(sentence):
        denied = bool(_FAILED.search(sentence))
        return [Claim("reaches", (NAMES[reach[2]],), NAMES[reach[1]], denied=denied)]
    claims: list[Claim] = []
    keys: list[str] = []
    locks = named(sentence, "H")[:1]
    for clause in _CLAUSE_END.split(sentence):
        if named(clause, "K") and named(clause, "H") and not _KEY_AND_LOCK.fullmatch(f"{clause} "):
            return []
        keys += named(clause, "K")
        locks = named(clause, "H") or locks
        failed = _FAILED.search(clause)
        if failed or (_WORKED.search(clause) and not re.search(r"\btr(?:y|ied)\b|^unlock", clause)):
            relation = "fails" if failed else "fits"
            claims += [Claim(relation, (lock,), key) for lock in locks for key in keys]
            keys = []
    return claims


def _ways(sentence: str) -> list[Claim]:
    return [
        Claim(
            "way",
            (NAMES[match["start"]], NAMES[match["end"]]),
            NAMES[match["way"]],
            denied=bool(_DENIAL.search(clause)),
        )
        for match, clause in _scan(_WAYS, sentence)
    ]


def _whereabouts(sentence: str) -> list[Claim]:
    rooms = named(sentence, "R")
    if len(rooms) > 1:
        clauses = _CLAUSE_END.split(sentence)
        if len(clauses) == 1 or not all(named(it, "HT") for it in clauses if named(it, "R")):
            # "in the kitchen, the attic and the cellar"
            return [Claim("room", (it,), room) for it in named(sentence, "HT") for room in rooms]
        return [claim for clause in clauses for claim in _whereabouts(clause)]
    if not (rooms and _IN_ROOM.search(sentence)):
        return _places(sentence) if named(sentence, "H") or not rooms else []
    claims = _places(" ".join(_IN_ROOM.sub("", sentence).split()))
    placed = {it.subject[0] for it in claims if it.value not in ("", FLOOR)}
    if named(sentence, "H") and named(sentence, "T") and not placed:
        return []
    denied, tense = bool(_DENIAL.search(sentence)), _tense(sentence)
    inside = [name for name in named(sentence, "HT") if name not in placed]
    if any(it.relation == "left" and it.value == FLOOR for it in claims):
        tense = PAST
    claims = [it for it in claims if it.value != FLOOR]
    return claims + [Claim("room", (name,), rooms[0], tense, denied) for name in inside]


def _places(sentence: str) -> list[Claim]:
    claims: list[Claim] = []
    rest = sentence
    for match, clause in _scan(_PLACES, sentence):
        rest = rest.replace(match[0], "", 1)
        parts = {key: NAMES.get(code, code) for key, code in match.groupdict().items()}
        old, new = parts.get("old"), FLOOR if "drop" in parts else parts.get("new")
        denied = bool(_DENIAL.search(clause))
        for thing in named(match["things"]):
            if old:
                claims.append(Claim("left", (thing,), old, PAST, denied))
            if new:
                claims.append(Claim("place", (thing,), new, 0 if old else _tense(clause), denied))
            if new and (old or _MOVE.search(clause)):
                claims.append(Claim("put", (thing,), new, denied=denied))
            if then := parts.get("then"):
                subject = (thing, parts["moved"], parts["onto"])
                claims.append(Claim("before", subject, then, denied=denied))
    if not claims:
        return _sightings(sentence)
    rest = _SET_ASIDE.sub("", rest)
    if len(also := _ALSO.findall(rest)) < len(named(rest, "H")):
        return []
    last = [it for it in claims if it.relation != "put"][-1]
    return claims + [replace(last, value=NAMES[code]) for code in also]


def _sightings(sentence: str) -> list[Claim]:
    """Things that are named with no place."""
    things = [it for match in _SIGHTING.finditer(sentence) for it in named(match["things"])]
    if set(things) != set(named(sentence, "T")) or set(named(sentence, "H")) - set(names.COOKERS):
        return []
    if re.match(r"T\d+\b(?!.*\b(?:seen|found)$)", sentence) and len(things) == 1:
        return []  # The sentence goes on to say something of it, in words that are not known here.
    return [Claim("seen", (it,), denied=bool(_DENIAL.search(sentence))) for it in things]


def _tense(clause: str) -> int:
    if _PRESENT.search(clause):
        return PRESENT
    return PAST if _PAST.search(clause) and not _MOVE.search(clause) else 0
