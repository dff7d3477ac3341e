"""The reference study's tables, each under the name that a page asks for."""

import json
from collections.abc import Callable, Sequence

import pandas as pd

from twagents.analysis import statistics, wording
from twagents.analysis.comparisons import ESTABLISHED, LIMITED, NOT_ESTABLISHED
from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.results import Analysis
from twagents.analysis.runs import Runs
from twagents.analysis.summary import per_result, win_rate
from twagents.analysis.wording import NOTHING, amount, p_value, with_interval
from twagents.suites import SUITES

PROBES = ("recall", "interference", "update")
NEAR = 4
MEMORIES = ("retrieval", "langmem")
MAIN = ("baseline", *MEMORIES, "recent", "shuffled", "oracle_memory")
PRIMARY = (("retrieval", "shuffled"), ("langmem", "baseline"), ("retrieval", "langmem"))
STORES = ("langmem", "langmem_semantic", "langmem_episodic")
CONTESTANTS = ("summary", "memento", "mem0", "agentscope_static", "agentscope_agent", "memorizz")
CONTESTANTS += ("retrieval_no_cutoff",)

Row = dict[str, str]


def results(runs: Runs) -> pd.DataFrame:
    """The episodes that have a result, with the setting of their distance as `dial`."""
    played = runs.played[runs.played.won.notna()]
    return played.assign(dial=played.options.map(lambda text: json.loads(text)["distance"]))


def main_games(runs: Runs) -> pd.DataFrame:
    frame = results(runs)
    return frame[frame.suite.isin(PROBES) & (frame.dial == NEAR)]


def sweep(runs: Runs) -> pd.DataFrame:
    frame = results(runs)
    return frame[(frame.suite == "recall") & frame.agent.isin(frame.agent[frame.dial > NEAR])]


def findings(runs: Runs) -> str:
    games, rows = main_games(runs), primary(runs)
    agents = ("baseline", *MEMORIES)

    def wins(*probes: str) -> str:
        own = games[games.suite.isin(probes)]
        return wording.listed([_won(own[own.agent == agent]) for agent in agents])

    established = sum(row["Finding"] == ESTABLISHED for row in rows)
    return (
        f"With one distinct fact to keep, Baseline, Retrieval and LangMem won {wins('recall')} "
        f"games.\nAmong similar facts, or after a fact had changed, they won {wins(*PROBES[1:])}.\n"
        f"Over all these games, {established or 'none'} of the {len(rows)} planned differences "
        f"{'are' if established > 1 else 'is'} established."
    )


def main(runs: Runs) -> list[Row]:
    return [
        _who(runs, agent)
        | {f"`{probe}`": _won(own[own.suite == probe]) for probe in PROBES}
        | _rate(own)
        | _cost(own)
        for agent, own in _each(main_games(runs), MAIN)
    ]


def primary(runs: Runs) -> list[Row]:
    differences = _primary_differences(runs)
    tests = statistics.paired_tests(list(differences.values()))
    return [
        {
            "Primary comparison": name,
            "Games": str(len(own)),
            "Points (95%)": _difference(own),
            "p (Holm)": p_value(test.p_holm),
            "Finding": ESTABLISHED if test.established else NOT_ESTABLISHED,
        }
        for (name, own), test in zip(differences.items(), tests, strict=True)
    ]


def by_probe(runs: Runs) -> list[Row]:
    return [
        {"Difference": name} | {f"`{probe}`": _difference(own[probe]) for probe in PROBES}
        for name, own in _primary_differences(runs).items()
    ]


def causes(runs: Runs) -> list[Row]:
    games = main_games(runs)
    games = games[games.agent.isin(MEMORIES)]
    found = [cause for cause in CAUSES if (games.cause == cause).any()]
    return [
        _who(runs, agent)
        | {"Probe": f"`{probe}`", "Won": _won(own[own.suite == probe])}
        | {f"`{cause}`": str((own.cause[own.suite == probe] == cause).sum()) for cause in found}
        for agent, own in _each(games, MAIN)
        for probe in PROBES
    ]


def stores(runs: Runs) -> list[Row]:
    return _on_recall(runs, STORES, STORES)


def contestants(runs: Runs) -> list[Row]:
    return _on_recall(runs, (*CONTESTANTS, "baseline", *MEMORIES), CONTESTANTS)


def distance(runs: Runs) -> list[Row]:
    games, table = sweep(runs), Analysis(runs).table("headlines")
    horizons = {
        row.agent: cells[-1].removeprefix("undefined: ")
        for row, cells in zip(table.numbers.itertuples(), table.rows, strict=True)
        if row.suite == "recall"
    }
    return [
        _who(runs, agent)
        | {f"{dial:,}": _won(own[own.dial == dial]) for dial in sorted(set(games.dial))}
        | {"Horizon": horizons.get(agent, NOTHING)}
        for agent, own in _each(games, list(runs.agents))
    ]


def oracle(runs: Runs) -> list[Row]:
    games = results(runs)
    games = games[(games.agent == "oracle_memory") & (games.dial <= NEAR)]
    limited = {suite for _, suite in runs.limited}
    return [
        {"Probe": f"`{probe}`", "Won": _won(own)}
        | _rate(own)
        | {"Finding": f"**{LIMITED}**" if probe in limited else "beats chance"}
        for probe in SUITES
        if len(own := games[games.suite == probe])
    ]


def run(runs: Runs) -> list[Row]:
    played = runs.played
    counts = {
        "Episodes": len(played),
        "Errors": (played.status == "error").sum(),
        "Crashes": (played.status == "crashed").sum(),
        "No choice": (played.cause == "no_choice").sum(),
        "Model calls": played.model_calls.sum(),
        "Tokens": played.input_tokens.sum() + played.output_tokens.sum(),
        "Hours of play": played.seconds.sum() / 3600,
    }
    return [{heading: amount(count) for heading, count in counts.items()}]


def _primary_differences(runs: Runs) -> dict[str, pd.Series]:
    """By the comparison's name, the difference in each game, indexed by probe and game."""
    wins = main_games(runs).pivot(index=["suite", "game"], columns="agent", values="won")
    return {
        f"`{agent}` \N{MINUS SIGN} `{other}`": (wins[agent] - wins[other]).dropna()
        for agent, other in PRIMARY
    }


def _on_recall(runs: Runs, agents: Sequence[str], choosers: Sequence[str]) -> list[Row]:
    """On the near `recall` games that all the `choosers` played."""
    games = main_games(runs)
    games = games[games.suite == "recall"]
    for _, own in _each(games, choosers):
        games = games[games.game.isin(own.game)]
    return [
        _who(runs, agent)
        | {"Won": _won(own)}
        | _rate(own)
        | {"Cue in the prompt": str(own.recalled.sum())}
        | _cost(own)
        for agent, own in _each(games, agents)
    ]


def _each(games: pd.DataFrame, agents: Sequence[str]) -> list[tuple[str, pd.DataFrame]]:
    return [(agent, games[games.agent == agent]) for agent in agents if agent in set(games.agent)]


def _who(runs: Runs, agent: str) -> Row:
    recorded = runs.agents[agent]
    remark = ", ".join(filter(None, ["control" * recorded.control, recorded.remark]))
    return {"Agent": f"`{agent}` ({remark})" if remark else f"`{agent}`"}


def _won(games: pd.DataFrame) -> str:
    return f"{games.won.sum():.0f}/{len(games)}" if len(games) else NOTHING


def _rate(games: pd.DataFrame) -> Row:
    rate = win_rate(games)
    return {"Win rate (95%)": with_interval(rate["win_rate"], rate["win_low"], rate["win_high"])}


def _cost(games: pd.DataFrame) -> Row:
    tokens = per_result(games, "input_tokens") + per_result(games, "output_tokens")
    return {"Calls": amount(per_result(games, "model_calls")), "Tokens": amount(tokens)}


def _difference(differences: pd.Series) -> str:
    return wording.points_with_interval(*statistics.difference(differences))


TABLES: dict[str, Callable[[Runs], list[Row] | str]] = {
    table.__name__: table
    for table in (
        findings,
        main,
        primary,
        by_probe,
        causes,
        stores,
        contestants,
        distance,
        oracle,
        run,
    )
}
