"""A public docstring names each argument, and its example runs."""

import doctest
import inspect
import sys

import pytest

import twagents
from twagents import game, memory, suites
from twagents.conformance import check_memory

DOCUMENTED = [
    twagents.Recalled,
    twagents.Situation,
    twagents.Step,
    check_memory,
    game.Game,
    game.read_command,
    *(getattr(memory, name) for name in memory.__all__),
    suites.build_games,
    suites.built_game,
    suites.plan_worlds,
]
WITHOUT_ARGUMENTS = [twagents.Agent, twagents.InputError, twagents.Memory]


@pytest.mark.parametrize("public", DOCUMENTED, ids=lambda public: public.__name__)
def test_a_docstring_names_each_argument(public):
    arguments = inspect.signature(public).parameters
    assert [name for name in arguments if f"  {name}: " not in public.__doc__] == []


@pytest.mark.parametrize(
    "public", DOCUMENTED + WITHOUT_ARGUMENTS, ids=lambda public: public.__name__
)
def test_a_docstrings_example_runs(public):
    names = dict(vars(sys.modules[public.__module__]))
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, 0)
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted and not result.failed
