import numpy as np
import pytest
from scipy import stats

from twagents.analysis import statistics

SIZES = (12, 50, 200)
TRIALS = 2000


def paired_tests(family):
    return statistics.corrected([statistics.paired(differences) for differences in family])


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize(("wins", "games"), [(0, 12), (3, 12), (12, 12), (1, 1), (117, 200)])
def test_win_rate_interval_is_clopper_pearson(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="exact")
    estimate = statistics.rate([1] * wins + [0] * (games - wins))
    assert estimate == pytest.approx((wins / games, expected.low, expected.high))


@pytest.mark.parametrize("games", SIZES)
def test_win_rate_interval_covers_every_true_rate(games):
    intervals = [statistics.rate(np.arange(games) < wins) for wins in range(games + 1)]
    for truth in np.linspace(0.001, 0.999, 201):
        odds = stats.binom.pmf(range(games + 1), games, truth)
        assert odds @ [covers(interval, truth) for interval in intervals] >= 0.95


# Each draws one value per world, and comes with its true mean.
SCORES = {
    "rare full score": (lambda rng, size: np.where(rng.random(size) < 0.03, 1, 0.1), 0.127),
    "rare zero": (lambda rng, size: np.where(rng.random(size) < 0.05, 0, 0.9), 0.855),
    "graded": (lambda rng, size: rng.binomial(4, rng.beta(0.5, 2, size)) / 4, 0.2),
    "five repeats": (lambda rng, size: rng.binomial(5, rng.beta(0.9, 0.1, size)) / 5, 0.9),
    "uniform": (lambda rng, size: rng.random(size), 0.5),
}


@pytest.mark.slow
@pytest.mark.parametrize("games", SIZES)
@pytest.mark.parametrize("name", SCORES)
def test_score_interval_covers_the_truth(name, games):
    draw, truth = SCORES[name]
    samples = draw(np.random.default_rng(0), (TRIALS, games))
    coverage = np.mean([covers(statistics.rate(sample), truth) for sample in samples])
    print(f"coverage {coverage:.3f}")
    assert coverage >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("games", SIZES)
@pytest.mark.parametrize(
    ("first", "second"), [(0.5, 0.5), (0.98, 0.02), (0.99, 0.95), (0.05, 0.01), (0.8, 0.25)]
)
@pytest.mark.parametrize("repeats", [1, 3])
def test_difference_interval_covers_the_truth(first, second, games, repeats):
    rng = np.random.default_rng(1)
    # Half of the time both agents have the same luck, as on a game that is easy for all.
    luck = rng.random((2, TRIALS // 2, games, repeats))
    luck[1] = np.where(rng.random((TRIALS // 2, games, 1)) < 0.5, luck[0], luck[1])
    samples = (luck[0] < first).mean(axis=-1) - (luck[1] < second).mean(axis=-1)
    coverage = np.mean([covers(statistics.difference(at), first - second) for at in samples])
    print(f"coverage {coverage:.3f}")
    assert coverage >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize("games", SIZES)
@pytest.mark.parametrize(("agents", "repeats"), [(2, 1), (2, 4), (5, 1), (5, 4)])
def test_equal_agents_are_rarely_called_different(agents, repeats, games):
    rng, trials = np.random.default_rng(2), TRIALS if agents == 2 else 400
    ease = rng.beta(2, 2, (trials, 1, games))
    results = rng.binomial(repeats, ease, (trials, agents, games)) / repeats
    first, second = np.triu_indices(agents, 1)
    alarms = np.mean(
        [
            any(test.established for test in paired_tests(list(at[first] - at[second])))
            for at in results
        ]
    )
    print(f"false findings {alarms:.3f}")
    assert alarms <= 0.06


def test_wins_and_losses_get_mcnemars_exact_test():
    (test,) = paired_tests([[1] * 9 + [-1] + [0] * 5])
    assert test.p == pytest.approx(stats.binomtest(1, 10).pvalue)
    assert test.established


def test_holm_steps_down_and_keeps_the_order():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize("value", [0, 0.5, 1])
def test_equal_values_give_an_interval_of_some_width(value):
    for estimate in (statistics.rate([value] * 50), statistics.difference([value] * 50)):
        assert estimate.low <= value <= estimate.high
        assert estimate.high - estimate.low > 0.05


@pytest.mark.parametrize("seen", [[1] * 3 + [-1] + [0] * 8, [1] * 4 + [0] * 8, [0.5, 0, -0.25] * 4])
def test_the_games_asked_for_settle_the_difference_about_four_times_in_five(seen):
    total = len(seen) + statistics.more_games(seen, comparisons=1)
    samples = np.random.default_rng(3).choice(seen, (500, total))
    power = np.mean([paired_tests([sample])[0].established for sample in samples])
    assert 0.7 <= power <= 0.93


def test_no_number_of_games_settles_a_tie():
    assert statistics.more_games([1, -1, 0, 0], comparisons=1) is None


@pytest.mark.slow
def test_interval_of_the_gap_closed_covers_the_truth():
    rng = np.random.default_rng(4)
    draws = rng.random((200, 3, 50)) < np.array([[0.6], [0.25], [0.95]])
    assert np.mean([covers(statistics.share_of_gap(*draw), 0.5) for draw in draws]) >= 0.93


def asked(rng, histories, rate, likeness):
    """Each question's history and chance of success, for 20 to 100 questions a history."""
    clusters = np.repeat(np.arange(histories), rng.integers(20, 101, histories))
    weight = 1 / likeness - 1
    return clusters, rng.beta(rate * weight, (1 - rate) * weight, histories)[clusters]


@pytest.mark.slow
@pytest.mark.parametrize("histories", [2, 4, 16])
@pytest.mark.parametrize("likeness", [0.001, 0.05], ids=["alike", "varied"])
@pytest.mark.parametrize("rate", [0.02, 0.4, 0.9])
def test_intervals_over_histories_cover_the_truth(rate, likeness, histories):
    rng, covered = np.random.default_rng(5), []
    for _ in range(400):
        clusters, chances = asked(rng, histories, rate, likeness)
        luck, abilities = rng.random((2, len(clusters))), rng.integers(0, 8, len(clusters))
        own, other = (luck < [chances, chances / 2]).astype(float)
        covered.append(
            [
                covers(statistics.clustered_rate(own, clusters, len(own)), rate),
                covers(statistics.clustered_rate(own, clusters, len(own), abilities), rate),
                covers(statistics.clustered_difference(own - other, clusters), rate / 2),
            ]
        )
    coverage = np.mean(covered, axis=0)
    print(f"coverage of the share, the score and the difference {coverage.round(3)}")
    assert coverage.min() >= 0.92


def test_histories_that_agree_exactly_leave_some_doubt_and_two_leave_much():
    def widths(histories):
        clusters, ones = np.arange(histories * 60) // 60, np.ones(histories * 60)
        rate = statistics.clustered_rate(ones, clusters, len(ones))
        tie = statistics.clustered_difference(0 * ones, clusters)
        return rate.high - rate.low, tie.high - tie.low

    assert all(0.001 < width < 0.01 for width in widths(16))
    assert min(widths(2)) > 0.25
    assert widths(1) == (1, 2)
