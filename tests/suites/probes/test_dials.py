import subprocess
import sys
from pathlib import Path

import pytest

from twagents.errors import InputError
from twagents.suites import plan_worlds
from twagents.suites.probes import PROBES, story, words


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("recall", {"distance": 0}, "distance"),
        ("recall", {"distance": True}, "distance"),
        ("recall", {"choices": 9}, "choices"),
        ("recall", {"facts": 3}, "facts"),
        ("order", {"events": 4}, "events must be more than choices"),
        ("affordance", {"choices": 5}, "at least twice the choices"),
    ],
)
def test_impossible_dials_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        plan_worlds(name, options, 1, 0, Path())


@pytest.mark.parametrize("name", PROBES)
def test_a_longer_plan_begins_with_the_shorter_one(name):
    assert plan_worlds(name, {}, 9, 0, Path())[:3] == plan_worlds(name, {}, 3, 0, Path())


def test_no_term_has_two_meanings_or_turns_up_in_filler():
    lists = [value for name, value in vars(words).items() if name.isupper()]
    terms = [term.lower() for names in lists for term in names]
    fragments = (*story._WHO, *story._DOES, *story._WHERE)
    assert len(set(terms)) == len(terms) > 150
    assert not set(terms) & {word for fragment in fragments for word in fragment.lower().split()}


def test_describing_a_probe_does_not_import_textworld():
    program = (
        "import sys, pathlib; from twagents.suites.probes import PROBES;"
        "probe = PROBES['recall'];"
        "probe.story(probe.plan(probe.options(), 1, 0, pathlib.Path())[0][0]);"
        "print('textworld' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "False\n"
