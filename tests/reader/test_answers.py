"""What can be said of a reply in free text without a judge."""

import pytest

from twagents.reader.answers import matches, token_f1
from twagents.trace.evidence import Question


def asked(answer=None, **more):
    return Question(id="1", text="?", ability="", after=0, answer=answer, **more)


@pytest.mark.parametrize(
    ("answer", "reply", "grade"),
    [
        ("the blue pot", "**Blue pot.**", True),
        ("8 May 2024", "2024-05-08", True),
        ("8 May, 2024", "May 8, 2024.", True),
        ("8 May 2024", "2024-05-09", None),
        ("8 May 2024", "2024-08-05", None),
        ("C++", "C#", None),
        ("-5", "5", None),
        ("1.5", "15", None),
        ("A", "the", None),
        (".5 mg", "5 mg", None),
        ("A minor", "minor", None),
        ("A minor", "a minor.", True),
        ("5'11", "511", None),
        ("Paris", "Not Paris", None),
        ("Paris", "Paris or Rome", None),
        ("Paris", "I don\u2019t know", False),
        ("Paris", "I don't know, but probably Paris.", None),
        ("Paris", " ", False),
        ("I don't know", "I don't know.", True),
        ("蓝色花盆", "蓝色花盆。", True),
    ],
)
def test_only_a_whole_match_or_an_abstention_is_graded(answer, reply, grade):
    assert matches(reply, asked(answer)) is grade


def test_any_accepted_answer_matches():
    assert matches("NYC", asked("New York", other_answers=("NYC",)))


def test_an_unanswerable_question_wants_an_abstention():
    question = asked(unanswerable=True)
    replies = ("I do not know.", "Mia", "")
    assert [matches(reply, question) for reply in replies] == [True, None, False]
    assert token_f1("Mia", question) is None


def test_f1_is_with_the_nearest_accepted_answer():
    question = asked("red wine", other_answers=("a glass of red wine",))
    assert token_f1("Glass of wine", question) == pytest.approx(2 * 3 / (3 + 4))
    assert token_f1("beer", question) == 0
    assert token_f1("2024-05-08", asked("8 May 2024")) == 1
