import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twagents.reader.choices import named_choice

ROOMS = ["the kitchen", "the kitchen table", "garden shed", "not seen"]
DRINKS = ["A. tea", "B. coffee"]


@pytest.mark.parametrize(
    ("choices", "reply", "choice"),
    [
        (ROOMS, "Kitchen.", "the kitchen"),
        (ROOMS, "It is on the kitchen table", "the kitchen table"),
        (ROOMS, "It lay in the garden shed all along.", "garden shed"),
        (ROOMS, "The shed seems unlikely.\n\nAnswer: **kitchen**", "the kitchen"),
        (ROOMS, "The kitchen, not the garden shed.", "the kitchen"),
        (ROOMS, "garden", "garden shed"),
        (ROOMS, "It was not seen.", "not seen"),
        (ROOMS, "seen", None),
        (ROOMS, "The kitchen or the garden shed", None),
        (ROOMS, "It is not in the kitchen", None),
        (ROOMS, "I don't recall anything about the kitchen.", None),
        (ROOMS, "", None),
        (["C#", "C++", "Rust"], "**C++**", "C++"),
        (["C#", "C++", "Rust"], "C", None),
        (["500", "600"], "-500", None),
        (["yes", "no"], "I have no information about that.", None),
        (["yes", "no"], "No idea.", None),
        (["yes", "no"], "yes or no", None),
        (["yes", "no"], "No, she did not.", "no"),
        (["yes", "no"], "Yes. There is no doubt about it.", "yes"),
        (["one", "two"], "That is one thing that I forgot.", None),
        (["north", "south"], "Go **north** from the attic.", "north"),
        (["north", "south"], "So: <|ACTION|>north<|END|>", "north"),
        (DRINKS, "A", "A. tea"),
        (DRINKS, "(b)", "B. coffee"),
        (DRINKS, "Tea.", "A. tea"),
        (DRINKS, "A) tea", "A. tea"),
        (DRINKS, "A. coffee", None),
        (DRINKS, "A drink was never named.", None),
        (["蓝色花盆", "车库"], "答案是蓝色花盆。", "蓝色花盆"),
        (["蓝色花盆", "车库"], "不在车库。", None),
        (["แมว", "หมา"], "คำตอบคือแมว", "แมว"),
        (["Polish", "polish"], "It was polish.", "polish"),
    ],
)
def test_a_reply_names_one_choice_or_none(choices, reply, choice):
    assert named_choice(reply, choices) == choice


STEMS = [
    "C",
    "a",
    "500",
    "tea",
    "the box",
    "чай",
    "τσάι",
    "شاي",
    "चाय",
    "蓝色花盆",
    "お茶",
    "차",
    "ชา",
]
VARIATIONS = [
    ["{}", "-{}", "+{}", "\N{MINUS SIGN}{}", "±{}", "~{}"],
    ["{}", "{}++", "{}#", "{}%", "{}*", "{}!", "{}?", "{}'", "{}²", "{}2"],
    ["{}", "${}", "€{}", "<{}", ">{}", "{} 👍", "{} 👎", "{} 👍🏽", "@{}"],
    ["{}", "{}\u0301", "{}\u0300", "{}\u0308", "{}\u093e", "{}\u0e48"],
    ["A. {}", "B. {}", "C) {}", "(d) {}", "Б. {}", "1. {}"],
    ["{} A", "{} B", "{} C"],
]
REPLIES = ["{}", " {}\n", "**{}**", "Answer: {}", "Answer: **{}**", "It was {}", "It was {}."]


@st.composite
def alike_choices(draw):
    stem, forms = draw(st.sampled_from(STEMS)), draw(st.sampled_from(VARIATIONS))
    chosen = draw(st.lists(st.sampled_from(forms), min_size=2, max_size=4, unique=True))
    return [form.format(stem) for form in chosen]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(alike_choices())
def test_choices_that_differ_in_one_sign_mark_or_label_are_told_apart(choices):
    for choice in choices:
        for reply in REPLIES:
            assert named_choice(reply.format(choice), choices) == choice
        for reply in ("I think that {} is right.", "Perhaps {}, as I recall", "Not {}"):
            assert named_choice(reply.format(choice), choices) in (choice, None)
