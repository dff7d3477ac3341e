"""A value is read as its writer meant it, or refused with the cause."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from twagents import InputError
from twagents.runner.driver import plan_of
from twagents.runner.planning.experiment import parse_experiment, read_experiment
from twagents.runner.request import make_request
from twagents.yamlfile import dump_yaml, parse_yaml

PLUG_IN = """
from dataclasses import dataclass

@dataclass
class Limits:
    size: int
    code: str

class M:
    def __init__(
        self, n: int = 1, share: float | None = None, word: str = "", sizes: tuple[int, ...] = (),
        limits: Limits | None = None, either: bool | int = 0, k=5, loud=0, lang="en", **more,
    ): ...
    def remember(self, step): ...
    def recall(self, situation): ...
"""


@pytest.fixture
def read(tmp_path):
    def read(text="", agent="baseline", game="recall"):
        (tmp_path / "m.py").write_text(PLUG_IN)
        (tmp_path / "a.yaml").write_text(f"agents: [{agent}]\ngames: [{game}]\n{text}", "utf-8")
        return make_request(tmp_path / "a.yaml", tmp_path / "run")

    return read


def mine(options):
    return {"agent": f"{{name: m.py:M, {options}}}"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("016", 16), ("089", 89), ("1e6", 10**6), ("2.5E3", 2500), ("1_000", 1000), ("0x10", 16)],
)
def test_an_integer_is_read_in_each_spelling(read, typed, meant):
    experiment = read(f"budget: {{tokens: {typed}}}\nseed: {typed}").experiment
    assert (experiment.budget.tokens, experiment.seed) == (meant, meant)


def test_a_large_integer_loses_no_digit(read):
    assert read("seed: 1234567890123456789e0").experiment.seed == 1234567890123456789


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("recall, distance: 016", "recall, distance: 16"),
        ("recall, distance: [1e1, 1_000, 1.2e2]", "recall, distance: [10, 1000, 120]"),
        ("cooking, open: yes, cook: On, cut: NO, drop: off", "cooking, open: true, cook: true"),
        ("recall, control: yes, count: 010", "recall, control: true, count: 10"),
        ("recall, <<: {count: 2, distance: 4}, count: 3", "recall, count: 3, distance: 4"),
    ],
)
def test_a_suites_options_give_the_games_of_their_clean_spelling(read, typed, clean):
    first, second = (
        [it.spec for it in plan_of(read(game=f"{{suite: {each}}}")).episodes()]
        for each in (typed, clean)
    )
    assert first == second


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("n: 1e3", 1000),
        ("share: 1e-3", 0.001),
        ("word: no", "no"),
        ("word: 1.10", "1.10"),
        ("sizes: [010, 1_000]", (10, 1000)),
        ("either: yes", True),
        ("loud: off", False),
        ("k: 1e3", 1000),
        ("lang: 'no'", "no"),
        ("other: {deep: [no, 016, 0.50, 'no'], 7: }", {"deep": [False, 16, 0.5, "no"], 7: None}),
        ("other: {A: 1, a: 2}", {"A": 1, "a": 2}),
    ],
)
def test_a_plug_in_gets_plain_values_of_the_types_that_it_asks_for(read, typed, meant):
    (agent,) = plan_of(read(**mine(typed))).agents.values()
    found = agent.options[typed.partition(":")[0]]
    assert (repr(found), type(found)) == (repr(meant), type(meant))


@pytest.mark.parametrize("text", ["no", "007", "1.10", "1e6", "2026-03-01", "1:30", "👩\u200d🎨"])
def test_text_stays_as_typed(read, text):
    entry = f"{{suite: recall, series: {text}, agents: [{text}]}}"
    experiment = read("", f"{{name: baseline, label: {text}}}", entry).experiment
    (agent,), (game,) = experiment.agents, experiment.games
    assert agent.label == game.series == game.agents[0] == text


def test_letter_case_is_forgiven_in_every_section(read):
    typed = "MODEL: {Name: 'openai:x', Reasoning_Effort: off, PRICES: {Input: 1, OUTPUT: 2e0}}"
    model = read(typed).experiment.model
    assert (model.reasoning_effort, model.prices.input, model.prices.output) == ("off", 1, 2)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({"text": "max_steps: yes"}, "max_steps: should be a valid integer, not yes"),
        ({"text": "budget: {dollars: true}"}, "dollars: should be a valid number, not True"),
        ({"text": "model: {temperature: off}"}, "temperature: should be a valid number"),
        ({"text": "model: {prices: {input: no, output: 1}}"}, "prices: input: should be a valid"),
        ({"game": "{suite: recall, count: true}"}, "games[0]: count: should be a valid integer"),
        ({"game": "{suite: cooking, rooms: true}"}, "rooms: should be a valid integer"),
        ({"agent": "{name: retrieval, top_k: on}"}, "top_k: should be a valid integer"),
        (mine("share: false"), "share: should be a valid number"),
        (mine("sizes: [2, true]"), "sizes: should be a valid integer"),
        (mine("limits: {size: true, code: a}"), "limits: size: should be a valid integer"),
        (mine("k: yes"), "k: should be a valid number"),
        (mine("lang: no"), 'Write false or "no"'),
        ({"text": "budget: {dollars: }"}, "budget: dollars has no value"),
        ({"text": "budget: {tokens: 9, dollars: }"}, "budget: dollars has no value"),
        ({"text": "budget: {dollars: null}"}, "sets no limit"),
        ({"text": "budget: {}"}, "sets no limit"),
        ({"text": "budget:"}, "sets no limit"),
        ({"text": "budget: {tokens: 100.000}"}, "Write 100000 or 100"),
        ({"text": "budget: {tokens: 1,500}"}, "line 3: the comma in 1,500"),
        ({"game": "{suite: recall, distance: [1,024]}"}, "the comma in 1,024"),
        ({"game": "{suite: recall, distance: 1.000}"}, "should be a valid integer"),
        ({"agent": "{name: random, label: a\u200bb}"}, "invisible character U+200B"),
        ({"text": "---\nseed: 1"}, "expected a single document"),
        ({"text": "seed: 1\n05: 1"}, 'no setting "5"'),
        ({"text": "memory_tokens: [64, yes]"}, "memory_tokens: should be a valid integer"),
        ({"agent": "{name: retrieval, sweep: {top_k: [2, on]}}"}, "top_k: should be a valid"),
        ({"text": "stall_seconds: 1:30"}, "not '1:30'"),
        ({"game": "{suite: recall, count: 2, Count: 5}"}, '"count" is given twice'),
        ({"game": '{"suite": "recall", "count": 2, "Count": 5}'}, '"count" is given twice'),
        ({"text": "model: {name: 'openai:x', Name: 'openai:y'}"}, '"name" is given twice'),
        ({"agent": "{name: retrieval, top_k: 1, Top_K: 2}"}, 'Did you mean "top_k"?'),
        (mine("other: {1: a, 01: b}"), '"01" is given twice'),
        ({"game": "{suite: files, path: ~nobodyx/a.z8}"}, 'no user "nobodyx"'),
        ({"agent": "~nobodyx/m.py:M"}, 'no user "nobodyx"'),
        ({"text": "model: local:~nobodyx/a.gguf"}, 'no user "nobodyx"'),
        ({"game": r'{suite: files, path: "a\0.z8"}'}, "null byte"),
        ({"game": f"{{suite: files, path: {'a' * 300}/b.z8}}"}, "name too long"),
        ({"text": "seed: !!bool perhaps"}, "line 3: not valid YAML"),
        ({"text": f"seed: 0x{'f' * 5000}"}, "line 3: not valid YAML"),
        ({"text": "? [a]\n: 1"}, "line 3: not valid YAML"),
        (mine(f"a: &a {'x' * 400_000}, b: [{'*a, ' * 20_000}]"), "characters, with aliases"),
        (mine(f"a: &a [{'x' * 400_000}], b: [*a, *a]"), "characters, with aliases"),
    ],
    ids=lambda it: str(it)[:50],
)
def test_a_doubtful_value_is_refused_with_its_cause(read, typed, said):
    with pytest.raises(InputError) as refused:
        plan_of(read(**typed))
    assert said in str(refused.value)


@pytest.mark.parametrize(
    "changed", [{"window": True}, {"games": [{"suite": "recall", "count": 2, "COUNT": 5}]}]
)
def test_settings_from_python_are_held_to_the_same(changed, tmp_path):
    with pytest.raises(InputError, match=r"valid integer|given twice"):
        parse_experiment({"agents": ["baseline"], "games": ["recall"], **changed}, tmp_path)


def test_a_number_that_another_yaml_reader_left_as_text_is_refused_by_name(tmp_path):
    settings = yaml.safe_load("{agents: [baseline], games: [recall], seed: 1e6}")
    with pytest.raises(InputError, match=r"seed: should be a valid integer.*not '1e6'"):
        parse_experiment(settings, tmp_path)


def test_a_budget_may_be_null(read):
    assert read("budget: null").experiment.budget is None


@pytest.mark.parametrize("dollars", [5, None])
def test_a_record_that_yaml_1_1_wrote_reads_as_before(tmp_path, dollars):
    options = {"texts": ["1e6", "0o7", "089", "12e4567", "1_0e1", "no"], "A": 1e-7, "a": {"1e3": 1}}
    stored = {
        "format": 1,
        "agents": [{"name": "baseline", "label": "1e6", "options": options}],
        "games": [{"suite": "recall"}],
        "budget": {"tokens": None, "dollars": dollars},
        "recorded": options,
    }
    (tmp_path / "experiment.yaml").write_text(yaml.safe_dump(stored))
    experiment = read_experiment(tmp_path / "experiment.yaml")
    assert experiment.recorded == experiment.agents[0].options == options
    assert (experiment.agents[0].label, experiment.budget.dollars) == ("1e6", dollars)


def test_a_budget_can_be_raised_in_a_runs_own_file(read):
    assert read("budget: {tokens: 1e6}\nrecorded: {}").experiment.budget.tokens == 10**6


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
LOOKALIKES = st.text("01789eEox._-+:", max_size=5) | st.sampled_from(["No", "on", "~", "<<", "="])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(SCALARS | LOOKALIKES | st.dictionaries(LOOKALIKES.map(str.lower), SCALARS)))
def test_what_we_write_reads_the_same_in_either_version_of_yaml(values):
    text = dump_yaml(values)
    assert parse_yaml(text.encode()) == yaml.safe_load(text) == values
