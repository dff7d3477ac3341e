"""A control for `house-2` and `errands-1`: a parser of every wording that a tuning seed can draw.

It shows how far a memory gets that is fitted to this world, and is of no use in any other.
"""

import re
from collections import defaultdict
from datetime import date

from twagents import Recalled
from twagents.gametext.names import PREPARATIONS
from twagents.suites.life.wordings import WORDINGS, for_tuning

NAME = r"[a-z]+ [a-z]+"
FIELDS = dict.fromkeys(["place", "other", "key"], NAME) | {"thing": rf"{NAME}|[A-Z][a-z]+"}
PLACING = ("moved", "moved to a room", "moved earlier", "unsaid", "slip", "correction", "seen")
FURNISHING = ("moved to a room", "shifted", "stands")
ACTS = (*PLACING, "shifted", "stands", "nickname", "new key", "fits", "new recipe", "recipe")
VERBS = {done: verb for verb, done in PREPARATIONS.items()} | {verb: verb for verb in PREPARATIONS}


def pattern(form):
    def field(found):
        return rf"(?P<{found[1]}>{FIELDS.get(found[1], '[A-Za-z]+')})"

    return re.compile(re.sub(r"\\\{(\w+)\\\}", field, re.escape(form)))


PATTERNS = [
    (act, pattern(f"{{{part}}}" if voice == "robot" else part))
    for voice, acts in WORDINGS.items()
    for act in (*ACTS, "repaired")
    for form in for_tuning(acts[act])
    for part in form.split("|")
]
PATTERNS += [
    ("seen", pattern("You take the {thing} from the {place}.")),
    ("moved", pattern("You put the {thing} into the {place}.")),
    ("opened", re.compile(rf"You open the (?P<place>{NAME}), revealing (?P<all>.*?)\.")),
    ("entered", re.compile(r"-= (?P<room>.*) =-\n(?P<all>.*?)\.")),
    ("fits", re.compile(rf"unlock (?P<place>{NAME}) with (?P<key>{NAME})\nYou unlock .*")),
    ("recipe", re.compile(rf"You (?P<verb>{'|'.join(VERBS)}) the (?P<food>[a-z]+)\.")),
]


class Parser:
    def __init__(self):
        self._facts = {}  # By relation and subject: the value, and the quotations that state it.
        self._nicknames = {}
        self._topic = "", []
        self._repairs = defaultdict(list)

    def remember(self, step):
        text = step.as_text()
        found = [(match, act) for act, form in PATTERNS for match in form.finditer(text)]
        for match, act in sorted(found, key=lambda pair: pair[0].start()):
            self._learn(act, match.groupdict(), [Recalled(match[0], (step.number,))], step.time)

    def _learn(self, act, names, quotes, time):
        if thing := names.get("thing"):
            thing, naming = self._nicknames.get(thing, (thing, []))
            self._topic = thing, naming + quotes
        if act in PLACING and "place" in names:
            thing, said = self._topic
            self._facts["place", thing] = names["place"], list(dict.fromkeys(said + quotes))
        if act in FURNISHING:
            self._facts["room", names["place"]] = names["room"], quotes
        elif act in ("opened", "entered"):
            relation = "place" if act == "opened" else "room"
            for name in re.findall(rf"\ban? ({NAME})", names["all"]):
                self._facts[relation, name] = names[relation].lower(), quotes
        elif act in ("new key", "fits"):
            self._facts["key", names["place"]] = names["key"], quotes
            if act == "new key":
                self._facts["lock", names["place"]] = "", quotes
        elif act in ("new recipe", "recipe"):
            self._facts["recipe", names["food"]] = names["verb"], quotes
        elif act == "nickname":
            self._nicknames[names["nickname"]] = thing, quotes
        elif act == "repaired":
            self._repairs[thing, f"{date.fromisoformat(time[:10]):%B %Y}"] += quotes

    def recall(self, situation):
        question = situation.query
        if asked := re.search(rf"the ({NAME}) repaired in (\w+ \d+)", question):
            return self._repairs[asked.groups()]
        if asked := re.search(rf"lock of the ({NAME})", question):
            return self._known("lock", asked[1])[1]
        if asked := re.search(r"recipe now say to .* the (\w+)[?:]", question):
            return self._known("recipe", asked[1])[1]
        thing = re.search(rf"the ({NAME}) (?:is in now|in now|in when)", question)[1]
        place, quotes = self._known("place", thing)
        second = re.match(r"Which (room|key)", question)
        return quotes + (self._known(second[1], place)[1] if second else [])

    def _known(self, relation, subject):
        return self._facts.get((relation, subject), ("", []))
