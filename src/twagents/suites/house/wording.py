"""How a fact is asked, and offered as a choice."""

from twagents.gametext import names
from twagents.trace.evidence import NOT_SEEN, HouseFact

# The first wording uses the game's own words. The second shares only names with the evidence.
_QUESTIONS = {
    "where": (
        "In {house}, where did you see the {0}?",
        "What is the location of the {0} in {house}?",
    ),
    "update": (
        "In {house}, where is the {0} now?",
        "What is the present location of the {0} in {house}?",
    ),
    "earlier": (
        "In {house}, where was the {0} just before you put the {1} {then}?",
        "Which spot in {house} had the {0} when the {1} was relocated to the {2}?",
    ),
    "link": (
        "In {house}, which room is the {0} in now?",
        "Which part of {house} currently has the {0}?",
    ),
    "way": (
        "In {house}, which way do you go from the {0} to the {1}?",
        "Toward which compass point does the {1} lie from the {0} of {house}?",
    ),
    "recipe": (
        "What do the directions of the recipe in {house} say to do with the {0}?",
        "How should the {0} be treated for the dish of {house}?",
    ),
    "reaches": (
        "In {house}, which key did you use to unlock the container that the {0} is in now?",
        "What gave access to the spot where the {0} is stored in {house}?",
    ),
    "fails": (
        "In {house}, which key did you try on the {0} that did not fit the lock?",
        "What was used in vain on the {0} in {house}?",
    ),
    "gather": (
        "In {house}, which {plural} did you see?",
        "Which varieties of {0} were present in {house}?",
    ),
}


def question(ability: str, fact: HouseFact, reworded: bool) -> str:
    wording = _QUESTIONS[fact.relation if ability == "works" else ability][reworded]
    last = fact.subject[-1]
    return wording.format(
        *fact.subject, house=fact.house, then=_at(last), plural=names.KINDS.get(last)
    )


def choice(fact: HouseFact) -> str:
    match fact.relation, fact.value:
        case _, ():
            return NOT_SEEN
        case "place" | "before", (place,):
            return _at(place)
        case "recipe", (verb,):
            return f"{verb} it"
        case "way", (way,):
            return way
        case _, (name,):
            return f"the {name}"
    *others, last = (f"the {name}" for name in fact.value)
    return f"{', '.join(others)} and {last}"


def _at(place: str) -> str:
    return f"{'on' if place in names.SUPPORTERS else 'in'} the {place}"
