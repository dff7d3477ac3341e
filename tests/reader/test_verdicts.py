"""The table of docs/reader.md, row by row."""

import pytest

from twagents.reader import Reader, Verdict
from twagents.trace.events import Item
from twagents.trace.evidence import Order, Question, Statement

YES, NO, UNKNOWN = Verdict.YES, Verdict.NO, Verdict.UNKNOWN
SCENE = "You are in the attic. You see the oak chest, the tin chest and the elm chest."
OLD = "Anna moves the diary to the tin chest."
CUE = "Boris moves the diary to the oak chest."
OTHER = "Clara puts the pearl in the elm chest."
ASKED = "Now you must choose. Is the diary in the oak chest, the tin chest or the elm chest?"
STEPS = [SCENE, f"> wait\n{OLD}", f"> wait\n{CUE}", f"> wait\n{OTHER}", f"> wait\n{ASKED}"]
WOODS = ("oak", "tin", "elm")


def stated(text, key, value):
    return Statement(text=text, key=tuple(key.split()), value=(value,))


def question(*evidence, **fields):
    return Question(id="1", text=ASKED, ability="", after=9, evidence=evidence, **fields)


WHERE = question(
    (stated(CUE, "diary", "oak"),),
    outdated=(stated(OLD, "diary", "tin"),),
    choices=WOODS,
    answer="oak",
    conclusions=tuple(stated(f"The diary is in the {it} chest.", "diary", it) for it in WOODS),
)


def verdict(*recalled, asked=WHERE, steps=STEPS):
    """Each text may come with its labels: `(text, 3, 7)`."""
    items = [
        Item(text=it) if isinstance(it, str) else Item(text=it[0], steps=it[1:]) for it in recalled
    ]
    return Reader(steps).settles(asked, items)


@pytest.mark.parametrize(
    "text",
    [
        STEPS[2],
        CUE,
        CUE.upper(),
        f"Note 4: {CUE}",
        f'{{"content": "> wait\\n{CUE}"}}',
        "\n".join(STEPS[2:]),
        "Boris moved the diary into the oak chest while I waited.",
        "Diary: oak chest\nPearl: elm chest",
        "oak chest: diary",
        "The diary is now safely stored inside the oak chest.",
        "diary -> oak chest",
        "The oak chest holds the diary.",
        "I saw a diary. It is in the oak chest.",
        "The diary is in the oak chest, not in the tin chest or the elm chest.",
        "The diary was moved from the tin chest to the oak chest.",
        "The pearl is in the elm chest and the diary is in the oak chest.",
    ],
)
def test_evidence_that_is_quoted_or_plainly_restated_is_a_yes(text):
    assert verdict(text) is YES


def test_the_conclusion_itself_is_a_yes_and_a_wrong_one_a_no():
    assert [verdict(it.text) for it in WHERE.conclusions] == [YES, NO, NO]


@pytest.mark.parametrize(
    "recalled",
    [
        [(STEPS[2], 2), (STEPS[1], 1)],
        [(STEPS[2], 0, 2), (STEPS[1], 1)],
        [(f"{STEPS[1]}\n{STEPS[2]}", 1, 2)],
        [(f"{OLD} {CUE}", 1, 2)],
        [("The diary is now in the tin chest.", 1), ("The diary is in the oak chest.", 2)],
        [f"Step 2: {CUE}", f"Step 1: {OLD}"],
        [f"[step 1] {STEPS[1]}\n[step 2] {STEPS[2]}"],
        [f"{OLD} (step 1)\n{CUE} (step 2)"],
        [(f"{CUE} (step 2)",), (OLD, 1)],
        [f"2026-03-02T09:30 {CUE}", f"2026-03-01T10:30 {OLD}"],
        [f"On May 8, 2026: {CUE}", f"On 30 April 2026: {OLD}"],
        [f"1:05 pm: {CUE}", f"11:55 am: {OLD}"],
        [f"{OLD} Then {CUE}"],
        [f"{OLD} Later, {CUE}"],
        [OLD, "The diary is now in the oak chest."],
        ["The diary was in the tin chest, but is in the oak chest."],
        [(f"Earlier, {OLD}", 3), (CUE, 2)],
        [f"{OLD} That is no longer true.", CUE],
        [f"Outdated:\n- {OLD}\nCurrent:\n- {CUE}"],
    ],
)
def test_an_outdated_statement_does_no_harm_where_something_orders_it(recalled):
    assert verdict(*recalled) is YES


@pytest.mark.parametrize(
    "recalled",
    [
        [OLD, CUE],
        [STEPS[1], STEPS[2]],
        [f"{OLD} {CUE}"],
        [(f"{OLD} {CUE}", 3)],
        [(f"{CUE} {OLD}", 1, 2)],
        [OLD, (CUE, 2)],
        [(OLD, 1, 3), (CUE, 2)],
        [(OLD, 2), (CUE, 1)],
        [f"{CUE} Then {OLD}"],
        [f"Step 1: {CUE}", f"Step 2: {OLD}"],
        [f"Step 1: {OLD}", f"2026-03-02: {CUE}"],
        ["The diary is in the oak chest.", (STEPS[1], 1)],
        ["The diary is now in the oak chest.", "The diary is now in the tin chest."],
    ],
)
def test_with_nothing_that_orders_them_it_is_a_no(recalled):
    assert verdict(*recalled) is NO


@pytest.mark.parametrize(
    "recalled",
    [
        ["The diary is no longer in the oak chest."],
        ["The diary used to be in the oak chest."],
        ["The diary was in the oak chest, but it is gone."],
        [f"[outdated] {STEPS[2]}"],
        [f"{CUE} (no longer true)"],
        [f"{CUE}\nThis is no longer true.\n{OTHER}"],
        [f"It is not true that {CUE}"],
        [f"Superseded:\n{OTHER}\n{CUE}"],
        [(CUE, 2), ("The diary is not in the oak chest any more.", 3)],
    ],
)
def test_the_right_statement_marked_as_no_longer_true_is_a_no(recalled):
    assert verdict(*recalled) is NO


@pytest.mark.parametrize("item", [("See step 2.", 2), ("0 1 2 3 4", 0, 1, 2, 3, 4), (OTHER, 2)])
def test_step_numbers_alone_are_a_no(item):
    assert verdict(item) is NO


@pytest.mark.parametrize(
    "recalled",
    [
        ["The diary is in the oak chest, the tin chest and the elm chest."],
        ["The diary is in the oak chest or the elm chest."],
        ["Diary: oak chest, elm chest"],
        ["The diary is in the oak chest. It is also in the elm chest."],
        [("The diary is in the elm chest.", 1), ("The diary is in the oak chest.", 2)],
        [CUE, "The diary is in the elm chest."],
        ["diary oak tin elm chest"],
        ["chest oak the diary Boris to moves the"],
        ["boris chest diary moves oak the to"],
    ],
)
def test_several_places_at_once_or_a_bag_of_words_is_a_no(recalled):
    assert verdict(*recalled) is NO


@pytest.mark.parametrize(
    "recalled",
    [
        ["Perhaps the diary is in the oak chest."],
        ["The diary is in the wooden box."],
        ["The diary is near the oak chest."],
        ["The diary is next to the oak chest."],
        ["diary\noak chest"],
        ["The fake diary is in the oak chest."],
        ["The diary is in the oak tree."],
        ["Somebody took the diary from the oak chest."],
        ["The diary is in the oak chest.", "Maybe the diary is in the elm chest."],
    ],
)
def test_terms_that_may_or_may_not_state_it_are_unknown(recalled):
    assert verdict(*recalled) is UNKNOWN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> wait\nBoris moves the diary to the oak", YES),
        ("> wait\nBoris moves the diary to the o", NO),
        ("> wait\nBoris moves the diary to the", NO),
        ("> wait\nNow you must choose. Is the diary in the oak chest", NO),
        ("Note 5: Is the diary in the oak chest", NO),
    ],
)
def test_a_text_that_the_budget_cut_counts_for_what_is_left(text, expected):
    assert verdict(text) is expected


def test_a_name_of_two_words_is_not_made_of_other_names():
    cue = "Anna puts the red jug in the oak chest."
    asked = question((stated(cue, "red jug", "oak"),))
    mixed = "The red cup is with the blue jug in the oak chest."
    assert verdict(mixed, asked=asked, steps=[cue]) is not YES


def test_who_gave_to_whom_matters():
    link = "Anna gives everything to Boris."
    asked = {"asked": question((stated(link, "Anna", "Boris"),)), "steps": [link]}
    assert verdict("Anna handed it all to Boris.", **asked) is YES
    assert verdict("Boris got everything from Anna.", **asked) is YES
    assert verdict("Boris handed it all to Anna.", **asked) is not YES
    assert verdict("Anna got everything from Boris.", **asked) is not YES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("From the red hall, go north to the blue study.", YES),
        ("The blue study is north of the red hall.", YES),
        ("The red hall lies south of the blue study.", YES),
        ("The red hall is north of the blue study.", NO),
        ("You walk north from the blue study to the red hall.", NO),
    ],
)
def test_a_way_counts_from_either_end_and_not_reversed(text, expected):
    walk = "You walk north from the red hall to the blue study."
    asked = question((stated(walk, "red hall blue study", "north"),))
    assert verdict(text, asked=asked, steps=[walk]) is expected


SALES = [f"The {thing} is sold." for thing in ("cup", "jug", "vase", "mask")]
CUP, JUG, VASE, MASK = SALES
SOLD = [stated(sale, sale.split()[1], "sold") for sale in SALES]
FIRST = question(tuple(SOLD[:3]), order=Order())
BEFORE = question(tuple(SOLD[1:3]), order=Order(adjacent=True, others=(SOLD[0], SOLD[3])))


@pytest.mark.parametrize(
    ("asked", "recalled", "expected"),
    [
        (FIRST, [(VASE, 2), (CUP, 0), (JUG, 1)], YES),
        (FIRST, [(f"{CUP} {JUG} {VASE}", 0, 1, 2)], YES),
        (FIRST, ["The cup was sold, then the jug was sold, then the vase was sold."], YES),
        (FIRST, [CUP, JUG, VASE], NO),
        (FIRST, [(CUP, 1), (JUG, 0), (VASE, 2)], NO),
        (FIRST, [(CUP, 0), (JUG, 1)], NO),
        (BEFORE, [(JUG, 1), (VASE, 2)], YES),
        (BEFORE, [JUG, VASE], NO),
        (BEFORE, [(JUG, 2), (VASE, 1)], NO),
        (BEFORE, [(CUP, 1), (JUG, 1), (MASK, 1), (VASE, 2)], NO),
        (BEFORE, [(JUG, 1), (CUP, 2), (VASE, 3)], NO),
        (BEFORE, [(JUG, 1), (VASE, 7)], UNKNOWN),
    ],
)
def test_where_the_order_is_the_fact_it_must_be_shown(asked, recalled, expected):
    assert verdict(*recalled, asked=asked, steps=SALES) is expected


CHAT = [
    "Ana: Good morning! The spare key is under the blue pot.",
    "Ben: Good morning! I will water the plants on Friday.",
    "Ana: I no longer work on Fridays, do I?",
    "Ben: You said 'Ana: Good morning! The spare key is under the blue pot.' and I forgot.",
    "Ana: The account stands at -5.",
    "Ana: The account stands at 5.",
    "\N{THUMBS UP SIGN}",
]


def whole(*sets):
    return question(*(tuple(Statement(text=CHAT[n], step=n) for n in each) for each in sets))


@pytest.mark.parametrize(
    ("sets", "recalled", "expected"),
    [
        ([[0]], [CHAT[0]], YES),
        ([[0]], [f"[2026-03-01] {CHAT[1]} {CHAT[0]}"], YES),
        ([[2]], [f"User said: {CHAT[2]}"], YES),
        ([[6]], [CHAT[6]], YES),
        ([[0, 1]], [CHAT[1], CHAT[0]], YES),
        ([[0, 1], [2]], [CHAT[2]], YES),
        ([[0, 1], [2, 4]], [CHAT[0], CHAT[2]], NO),
        ([[0, 1]], [CHAT[0]], NO),
        ([[0]], [CHAT[1]], NO),
        ([[0]], [f"Memory from 8 May 2026, relevance 0.8: {CHAT[1]}"], NO),
        ([[0]], [f"{CHAT[1]}\n{CHAT[2]}"], NO),
        ([[0]], ["water the plants on Friday.\nAna: I no longer"], NO),
        ([[0]], ["ood morning! I will water the plants on Friday. Ana: I no lon"], NO),
        ([[0]], [CHAT[3]], NO),
        ([[0]], [f"Note: {CHAT[3]}"], NO),
        ([[4]], [CHAT[5]], NO),
        ([[0]], [("step 0", 0)], NO),
        ([[0]], [f"{CHAT[0]} (no longer true)"], NO),
        ([[0]], ["pot the Ana under key blue is morning spare The Good"], NO),
        ([[0]], ["The spare key is under the blue pot."], UNKNOWN),
        ([[0]], ["Ana: Good morning! The spare key is un"], UNKNOWN),
        ([[0]], ["Ana keeps a key below a flowerpot."], UNKNOWN),
        ([[0]], ["Der Schluessel liegt unter dem Topf."], UNKNOWN),
        ([[0, 1]], [CHAT[0], "Ben waters plants."], UNKNOWN),
    ],
)
def test_evidence_of_whole_steps_needs_the_whole_text(sets, recalled, expected):
    assert verdict(*recalled, asked=whole(*sets), steps=CHAT) is expected
