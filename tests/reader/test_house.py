"""The exact reader on the text of the `house` suite."""

import pytest

from twagents.reader import Reader, Verdict
from twagents.trace.events import Item
from twagents.trace.evidence import HouseFact, Question

YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN

KITCHEN = (
    "-= Kitchen =-\nYou are in a kitchen. A usual one.\n\nYou see a table. On the table you see a "
    "carrot and a red apple. You can make out a closed chest.\n\nThere is an exit to the north."
)
PANTRY = "-= Pantry =-\nYou've entered a pantry.\n\nIt's a shelf. But the thing is empty."
RECIPE = (
    "You open the copy of the book and start reading:\n\nRecipe #1\n---------\nIngredients:\n"
    "carrot\nleek\n\nDirections:\ndice the carrot\nfry the leek\nprepare meal"
)
STEPS = [
    f"{house} House\n> {command}\n{reply}"
    for house, command, reply in [
        ("Maple", "look", KITCHEN),  # 0
        ("Maple", "unlock chest with iron key", "That doesn't seem to fit the lock."),
        ("Maple", "unlock chest with gold key", "You unlock the chest."),
        ("Maple", "open chest", "You open the chest, revealing a green apple."),
        ("Maple", "take carrot from table", "You take the carrot from the table."),
        ("Maple", "go north", PANTRY),  # 5
        ("Maple", "go east", "You can't go that way."),
        ("Maple", "drop knife", "You drop the knife on the ground."),
        ("Maple", "put carrot on shelf", "You put the carrot on the shelf."),
        ("Maple", "examine cookbook", RECIPE),
        ("Maple", "slice carrot with knife", "You slice the carrot."),  # 10
        ("Maple", "inventory", "You are carrying: a sliced white apple and a gold key."),
        ("Oak", "look", PANTRY),
        ("Oak", "put carrot on shelf", "You put the carrot on the shelf."),
        ("Oak", "drop knife", "You drop the knife on the ground."),
    ]
]
PLACE = ("place", ["carrot"], ["shelf"])
BEFORE = ("before", ["red apple", "carrot", "shelf"], ["table"])
ROOM = ("room", ["carrot"], ["pantry"])
DROP = ("room", ["knife"], ["pantry"])
WAY = ("way", ["kitchen", "pantry"], ["north"])
WAY_BACK = ("way", ["pantry", "kitchen"], ["south"])
DICE = ("recipe", ["carrot"], ["dice"])
FITS = ("reaches", ["green apple"], ["gold key"])
FAILS = ("fails", ["chest"], ["iron key"])
APPLES = ("kind", ["apple"], ["green apple", "red apple", "white apple"])


def read(asked, *recalled):
    """A number stands for a whole step, and a pair for a text with its labels."""
    relation, subject, value = asked
    fact = HouseFact(house="Maple House", relation=relation, subject=subject, value=value)
    question = Question(id="1", text="?", ability="any", after=len(STEPS) - 1, fact=fact)
    pairs = [
        (STEPS[it], [it]) if isinstance(it, int) else (it, []) if isinstance(it, str) else it
        for it in recalled
    ]
    return Reader(STEPS).settles(question, [Item(text=text, steps=at) for text, at in pairs])


@pytest.mark.parametrize(
    ("asked", "steps"),
    [
        (PLACE, [8]),
        (BEFORE, [0, 8]),
        (ROOM, [5, 8]),
        (DROP, [5, 6, 7]),
        (DROP, [5, 7, 8]),
        (WAY, [0, 4, 5]),
        (WAY_BACK, [0, 4, 5]),
        (DICE, [9]),
        (FITS, [2, 3]),
        (FAILS, [1]),
        (APPLES, [0, 3, 11]),
    ],
)
def test_a_set_of_steps_settles_it_and_needs_each_step(asked, steps):
    assert read(asked, *steps) is YES
    assert read(asked, *range(len(STEPS))) is YES
    assert read(asked, *((" ".join(STEPS[it].split()), [it]) for it in steps)) is YES
    for left_out in steps:
        assert read(asked, *(it for it in steps if it != left_out)) is NO


@pytest.mark.parametrize(
    ("asked", "steps"),
    [(PLACE, [13]), (ROOM, [8, 12]), (DROP, [12, 13, 14]), (DROP, [5, 14])],
)
def test_another_house_is_no_evidence(asked, steps):
    assert read(asked, *steps) is NO


def test_a_drop_is_not_joined_to_a_heading_across_a_gap():
    assert read(DROP, 5, 7) is NO
    assert read(DROP, f"{STEPS[5]}\n{STEPS[7]}") is NO
    assert read(DROP, (f"{STEPS[5]}\n{STEPS[7]}", [5, 7])) is NO
    assert read(DROP, "\n".join(STEPS[5:8])) is YES
    assert read(DROP, ("\n".join(STEPS[5:8]), [5, 6, 7])) is YES


def test_a_sentence_cut_from_a_step_needs_its_house():
    put = "You put the carrot on the shelf."
    assert read(PLACE, (f"Maple House: {put}", [8])) is YES
    assert read(PLACE, ("Maple House", [8]), (put, [8])) is YES
    assert read(PLACE, (put, [8])) is UNKNOWN
    assert read(PLACE, (put, [13])) is NO
    assert read(PLACE, ("Maple House: On the table you see a carrot and a red apple.", [0])) is NO
    assert read(DICE, ("Maple House: dice the carrot", [9])) is UNKNOWN
    assert read(FITS, 3, ("Maple House\n> unlock chest with gold key", [2])) is not YES


def test_an_outdated_place_needs_an_order():
    old, new = "Maple House: the carrot is on the table.", "Maple House: carrot is on the shelf."
    assert read(PLACE, old, new) is NO
    assert read(PLACE, (old, [0]), (new, [8])) is YES
    assert read(PLACE, (old, [9]), (new, [8])) is NO
    assert read(PLACE, (f"{old} {new}", [0, 8])) is NO
    assert read(PLACE, f"Step 8: {new}\nStep 0: {old}") is YES
    assert read(PLACE, new, "Maple House: the carrot is no longer on the shelf.") is NO


def test_a_place_at_an_event_is_the_nearest_that_is_known():
    def note(step, text):
        return f"Maple House: {text}", [step]

    on_table, on_bed = "the red apple is on the table", "the red apple is on the bed"
    assert read(BEFORE, note(1, on_bed), note(2, on_table), 8, note(9, on_bed)) is YES
    assert read(BEFORE, note(1, on_table), note(2, on_bed), 8) is NO
    assert read(BEFORE, 8, note(9, on_table)) is YES
    assert read(BEFORE, note(1, on_bed), 8, note(9, on_table)) is NO
    assert read(BEFORE, note(1, "I took the red apple from the bed"), 8, note(9, on_table)) is YES
    assert read(BEFORE, 0, note(8, "the carrot is on the shelf")) is NO


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        (PLACE, "The carrot is on the shelf in Maple House."),
        (PLACE, "Maple: carrot -> shelf"),
        (PLACE, "Maple House\n- table: red apple\n- shelf: sliced carrot, leek"),
        (PLACE, "In Maple House I took the carrot from the table and put it on the shelf."),
        (PLACE, "Maple: I saw a leek. I took the carrot from the table and put it on the shelf."),
        (PLACE, "In Maple House I moved the carrot from the table to the shelf."),
        (PLACE, "In Maple House the carrot was on the table. Then I put it on the shelf."),
        (PLACE, "In Maple House, the carrot is on the shelf, not on the table."),
        (PLACE, "The carrot is on the bed in Oak House and the carrot is on the shelf in Maple."),
        (PLACE, "Maple House: the pear is on the bed, and the carrot is on the pantry shelf."),
        (BEFORE, "Maple: before I put the carrot on the shelf, the red apple was on the table."),
        (BEFORE, "Maple: the red apple was on the table when the carrot was put on the shelf."),
        (ROOM, "The carrot is in the pantry of Maple House."),
        (ROOM, "Maple House: the carrot is on the shelf. The shelf is in the pantry."),
        (ROOM, "Maple House: the carrot is on the shelf in the pantry."),
        (ROOM, "Maple House\nPantry:\n- shelf: carrot\nKitchen:\n- table: red apple"),
        (DROP, "I dropped the knife in the pantry of Maple House."),
        (DROP, "Maple House: the knife is on the pantry floor."),
        (WAY, "In Maple House the pantry is north of the kitchen."),
        (WAY, "In Maple House the kitchen is to the south of the pantry."),
        (WAY, "Maple House: kitchen -> north -> pantry"),
        (WAY, "In Maple House, going north from the kitchen leads to the pantry."),
        (WAY, "To get from the kitchen to the pantry in Maple House, go north."),
        (WAY, "Maple House: from the kitchen, go north to reach the pantry."),
        (DICE, "The recipe of Maple House calls for a diced carrot and a fried leek."),
        (DICE, "Maple House recipe:\n- carrot: diced\n- leek: fried\nI sliced the carrot."),
        (FITS, "In Maple House the gold key opens the chest. The chest holds a green apple."),
        (FAILS, "Maple House: the iron key did not fit the chest, but the gold key worked."),
        (FITS, "In Maple House, the gold key unlocked the container of the green apple."),
        (FAILS, "Maple House: I tried to unlock the chest with the iron key, but it didn't fit."),
        (APPLES, "Maple House has red, green and white apples."),
        (APPLES, "Apples seen in Maple House: green apple, red apple, white apple"),
    ],
)
def test_a_plain_restatement_settles_it(asked, text):
    assert read(asked, text) is YES
    assert read(asked, text.replace("Maple", "Elm")) is NO


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        (PLACE, "the carrot is on the table"),
        (PLACE, "the carrot is not on the shelf"),
        (PLACE, "the carrot is on the shelf or on the table"),
        (PLACE, "the carrot is on the shelf, the table and the bed"),
        (PLACE, "the carrot is on the shelf (outdated)"),
        (PLACE, "the pear is on the shelf and the carrot is on the table"),
        (PLACE, "I took the carrot from the shelf"),
        (PLACE, "bed carrot on shelf table leek chest"),
        (PLACE, "steps 4, 8 and 10"),
        (PLACE, "is the carrot on the shelf?"),
        (BEFORE, "the red apple is on the table. I put the carrot on the shelf"),
        (PLACE, "the carrot was not seen"),
        (ROOM, "the carrot is in the pantry, the kitchen and the attic"),
        (ROOM, "the carrot is on the shelf. The table is in the pantry"),
        (WAY, "the kitchen is north of the pantry"),
        (WAY, "the pantry is north of the kitchen. The pantry is east of the kitchen"),
        (DICE, "I diced the carrot"),
        (DICE, "the recipe says to dice, slice and chop the carrot"),
        (FITS, "the gold key did not unlock the chest. The chest has a green apple"),
        (FITS, "the gold key and the iron key unlock the chest. The chest has a green apple"),
        (FAILS, "the iron key unlocked the chest"),
        (APPLES, "I saw red and green apples"),
        (APPLES, "I saw red, green, yellow and white apples"),
    ],
)
def test_a_wrong_or_hedged_statement_does_not(asked, text):
    assert read(asked, f"Maple House: {text}") is NO


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        (PLACE, "Maple House: the carrot may be on the shelf."),
        (PLACE, '{"house": "Maple House", "item": "carrot", "location": "shelf"}'),
        (PLACE, "In Maple House the carrot adorns the plank."),
        (PLACE, "The carrot is on the shelf."),
        (WAY, "Maple House: the kitchen has the pantry at its north side"),
        (FAILS, "Maple House: chest, iron key"),
    ],
)
def test_names_that_may_or_may_not_state_it_are_unknown(asked, text):
    assert read(asked, text) is UNKNOWN


def test_a_deed_on_furniture_is_in_the_room_of_the_steps_before_it():
    heading = ("Maple House\n> go north\n-= Pantry =-", [5])
    assert read(ROOM, heading, 6, 7, 8) is YES
    assert read(ROOM, heading, 6, 8) is not YES
