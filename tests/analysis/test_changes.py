import random
import re

import pytest
from analysis.synthetic import free_play, histories, history, only, record, write_run
from rich.console import Console

from twagents.analysis import load, print_scores, print_summary, write_report
from twagents.errors import InputError
from twagents.report.changes import sentences

OTHER_MODEL = {"model": {"name": "other", "temperature": 0}}


def run(folder, traces, source="1", **settings):
    """A run that records each agent's source, as a plug-in's does."""
    labels = {trace.start.agent for trace in traces}
    agents = {label: {"contestant": label, "source": source} for label in labels}
    recorded = {"planned": dict.fromkeys(sorted(labels), 0), "agents": agents}
    return write_run(folder, traces, recorded=recorded, **settings)


def printed(results, show=print_summary):
    console = Console(width=80, record=True)
    show(results, console)
    return " ".join(console.export_text().split())


def pairs_of(results):
    table = results.changes_by_ability()
    return list(dict.fromkeys(zip(table.before, table.after, strict=True)))


def test_two_runs_list_what_the_later_gained_and_lost(tmp_path):
    options = {"abilities": ["where", "way"]}
    old = run(tmp_path / "old", [history("m", "h0", {128: "ynnn", 512: "yyny"}, **options)])
    new = run(tmp_path / "new", [history("m", "h0", {128: "nnyn", 512: "yyyn"}, **options)], "2")
    results = load(old, new)
    listed = results.changes()[["change", "ability", "item", "memory_tokens"]]
    assert listed.to_numpy().tolist() == [
        ["lost", "way", "q3", 512],
        ["lost", "where", "q0", 128],
        ["gained", "where", "q2", 128],
        ["gained", "where", "q2", 512],
    ]
    counts = results.changes_by_ability()
    assert counts[["ability", "of", "gained", "lost", "difference"]].to_numpy().tolist() == [
        ["", 8, 2, 2, 0],
        ["way", 4, 0, 1, -0.25],
        ["where", 4, 2, 1, 0.25],
    ]
    assert set(counts.compares) == {"memories"}
    text = printed(results)
    assert "What changed from m [old] to m [new]" in text
    assert "2 gained and 2 lost, of 8 (4 questions at 2 budgets)" in text
    assert "Gained - Where is parcel 2? (where; not recalled; at 128 and 512 tokens)" in text
    assert list(load(new, old).changes_by_ability().difference) == [0, 0.25, -0.25]


def test_the_difference_and_its_p_are_the_verdicts(results_of):
    results = results_of(histories("good", {128: 0.8}), histories("poor", {128: 0.3}))
    change = only(results.changes_by_ability())
    ranked = only(results.findings.comparisons.query("table == 'score_comparisons'"))
    assert (change.gained, change.lost, change.of, change.difference) == (0, 80, 160, -0.5)
    assert (change.low, change.high, change.p_holm) == (-ranked.high, -ranked.low, ranked.p_holm)
    assert "Gained minus lost" not in printed(results)


def test_the_cause_is_that_of_the_side_that_missed(results_of):
    model = {"reader": "model", "model": "made-up"}
    results = results_of(
        [history("a", verdicts={128: "yYN"}, **model), history("b", verdicts={128: "YnY"}, **model)]
    )
    assert results.changes()[["measure", "item", "change", "cause"]].to_numpy().tolist() == [
        ["correct", "q1", "lost", "not_recalled"],
        ["correct", "q0", "gained", "not_used"],
        ["recalled", "q1", "lost", "not_recalled"],
        ["recalled", "q2", "gained", ""],
    ]


def test_an_unknown_verdict_is_neither_gained_nor_lost(results_of):
    before, after = "uyn" + "y" * 37, "yuy" + "y" * 37
    results = results_of(
        [history("a", verdicts={128: before}), history("b", verdicts={128: after})]
    )
    assert list(results.changes()["item"]) == ["q2"]
    assert only(results.changes_by_ability()).unknown == 2


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        (
            [history("a", verdicts={128: "nnnn"}, abilities=["where", "way", "way", "way"])],
            [history("b", verdicts={128: "ynnn"}, abilities=["where", "way", "way", "way"])],
            "makes +25.0 points. The difference is +50.0, because in it each ability weighs alike",
        ),
        (
            [history("a", verdicts={128: "u" + "y" * 24})],
            [history("b", verdicts={128: "y" * 25})],
            "makes +0.0 points. The difference is +4.0, because in it an unknown verdict counts",
        ),
        (
            [history("a", verdicts={128: "nn"}), history("a", verdicts={128: "yy"}, repeat=1)],
            [history("b", verdicts={128: "yy"})],
            "The difference is +50.0, because in it each side has the mean of all its repeats. "
            "- Left out of the counts, as only one of the two has them: 2.",
        ),
        (
            [history("a", verdicts={128: "uu"})],
            [history("b", verdicts={128: "yy"})],
            "0 gained and 0 lost, of 2 questions. - The difference can't be tested: too many",
        ),
        ([history("a", "h0")], [history("b", "h1")], "the two have nothing in common to pair"),
    ],
)
def test_counts_that_disagree_with_the_difference_say_why(results_of, before, after, says):
    assert says in printed(results_of(before, after))


@pytest.mark.parametrize("seed", range(12))
def test_no_disagreement_goes_unexplained(results_of, seed):
    chance = random.Random(seed)
    size, abilities = chance.choice([1, 24, 25]), ["where", "way"][: chance.randint(1, 2)]
    letters, share = chance.choice(["yn", "y" * 40 + "n" * 40 + "u"]), chance.choice([0.8, 1])
    traces = [
        history(
            agent,
            f"h{game}",
            {budget: chance.choices(letters, k=size) for budget in (128, 512)},
            abilities=abilities,
            repeat=repeat,
            cluster=f"c{min(game, 1)}",
        )
        for agent in "ab"
        for game in range(3)
        for repeat in range(2)
        if chance.random() <= share
    ]
    (change,) = results_of(traces).findings.changes
    whole, said = change.counts.iloc[0], " ".join(sentences(change))
    agrees = abs((whole.gained - whole.lost) / whole.of - whole.difference) < 0.001
    assert agrees or re.search("because in it [a-z]|can't be tested", said)


def test_each_repeat_is_paired_with_the_same_repeat(results_of):
    traces = [
        history(agent, verdicts={128: letters}, repeat=repeat)
        for agent, both in {"a": ["yn", "nn"], "b": ["nn", "yn"]}.items()
        for repeat, letters in enumerate(both)
    ]
    results = results_of(traces)
    assert results.changes()[["change", "repeat"]].to_numpy().tolist() == [
        ["lost", 0],
        ["gained", 1],
    ]
    assert "of 4 (2 questions in 2 repeats)" in printed(results)


@pytest.mark.parametrize(
    ("runs", "pairs"),
    [
        (["a"], []),
        (["a recent"], [("a", "recent")]),
        (["a b baseline recent"], [("a", "b")]),
        (["a b c"], []),
        (["a", "a", "a"], [("a [0]", "a [1]"), ("a [1]", "a [2]")]),
        (["a", "a b c"], [("a [0]", "a [1]")]),
        (["a c", "b c"], [("c [0]", "c [1]"), ("a", "b")]),
    ],
)
def test_the_evident_agents_are_paired(tmp_path, runs, pairs):
    folders = [
        run(tmp_path / str(place), [history(name) for name in names.split()])
        for place, names in enumerate(runs)
    ]
    assert pairs_of(load(folders)) == pairs


def test_any_two_agents_can_be_named(results_of):
    results = results_of(
        [history("a"), history("b"), history("c", verdicts={128: "yy"})], record("p", 1, 1)
    )
    assert only(results.between("c", "a").changes()).change == "lost"
    assert results.changes().empty
    for names, cause in [("ax", 'no agent "x"'), ("aa", "named twice"), ("ap", "no questions")]:
        with pytest.raises(InputError, match=cause):
            results.between(*names)


@pytest.mark.parametrize(
    ("settings", "compares"),
    [
        (OTHER_MODEL, "models"),
        ({"instructions": "Think."}, "prompts"),
        (OTHER_MODEL | {"instructions": "Think."}, "models and prompts"),
    ],
)
def test_another_prompt_or_model_is_paired_and_never_ranked(tmp_path, settings, compares):
    first = run(
        tmp_path / "first", histories("m", {512: 0.2}, model="made-up") + record("m", 0, 12)
    )
    second = run(
        tmp_path / "second",
        histories("m", {512: 0.7}, model="made-up") + record("m", 12, 12),
        **settings,
    )
    results = load(first, second)
    counts = results.changes_by_ability()
    assert counts[["measure", "gained", "difference"]].to_numpy().tolist() == [
        ["recalled", 80, 0.5],
        ["win_rate", 12, 1],
    ]
    assert set(counts.finding) == {"established"}
    assert set(counts.compares) == set(results.changes().compares) == {compares}
    for text in (printed(results), results._repr_html_()):
        assert f"a comparison of {compares}, not of memories" in text
    assert results.comparisons().empty
    assert results.recalled_comparisons().empty
    assert "beat" not in results.verdict()


def test_another_prompt_is_paired_in_score_too(tmp_path):
    first = run(tmp_path / "first", [free_play(scores=(1,))])
    second = run(tmp_path / "second", [free_play(scores=(2,))], instructions="Think.")
    report = write_report(load(first, second)).read_text(encoding="utf-8")
    assert "a comparison of prompts, not of memories" in report
    assert "is +25.0, because in it the size of each change counts" in report
    assert ",prompts,cooking,score,,gained," in (first / "tables" / "changes.csv").read_text()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("m", OTHER_MODEL | {"source": "2"}),
        ("m", OTHER_MODEL | {"embedder": {"name": "other"}}),
        ("m", {"max_steps": 9}),
        ("n", OTHER_MODEL),
    ],
)
def test_runs_that_differ_in_more_are_not_paired(tmp_path, name, settings):
    first = run(tmp_path / "first", [history("m")])
    results = load(first, run(tmp_path / "second", [history(name)], **settings))
    assert results.changes_by_ability().empty
    with pytest.raises(InputError, match="are not paired, as their runs differ in"):
        results.between("m [first]", f"{name} [second]")


def test_bench_says_what_changed_between_its_two_agents(results_of):
    results = results_of(histories("a", {128: 0.2}), histories("b", {128: 0.7}))
    assert "80 gained and 0 lost, of 160 questions" in printed(results, print_scores)
