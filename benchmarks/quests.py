"""Plays quests.yaml by the rule player, and stores each game's outcome for `make figures`."""

import argparse
from pathlib import Path

import pandas as pd
import yaml

import twagents
from twagents.analysis.outcomes import Pair, Side, compare, estimate, measured
from twagents.report import wording

EXPERIMENT = Path(__file__).with_suffix(".yaml")
FREE_PLAY = EXPERIMENT.with_suffix(".csv")


def outcomes(episodes: pd.DataFrame) -> pd.DataFrame:
    """A game that was not won counts as all the steps allowed."""
    settings = yaml.safe_load(EXPERIMENT.read_bytes())
    won = episodes.status == "won"
    table = pd.DataFrame(
        {
            "suite": episodes.suite,
            "agent": episodes.contestant,
            "memory_tokens": episodes.agent.str.extract(r"memory_tokens=(\d+)")[0].astype("Int64"),
            "game": episodes.game.str.rpartition("-")[2].astype(int),
            "won": won.astype(int),
            "steps": episodes.steps.where(won, settings["max_steps"]),
        }
    )
    listed = [*(entry["suite"] for entry in settings["games"]), *settings["agents"]]
    return table.sort_values(
        list(table.columns[:4]),
        key=lambda it: it.map(listed.index) if it.name in ("suite", "agent") else it,
    )


def free_play() -> list[dict[str, str]]:
    games = pd.read_csv(FREE_PLAY)
    games = games.assign(
        task=games.game, cluster=games.game, label=games.agent, cell="", chance=None
    )
    games = measured(games.astype({"won": float, "chance": float}), "win_rate", "won")
    rows = []
    for (suite, agent, budget), own in games.groupby(
        ["suite", "agent", "memory_tokens"], sort=False, dropna=False
    ):
        floor = games[(games.suite == suite) & (games.agent == "baseline")]
        added = compare([Pair(Side(own), Side(floor))]).loc[0, ["difference", "low", "high"]]
        rows.append(
            {
                "Game": f"`{suite}`",
                "Agent": f"`{agent}`" + ("" if pd.isna(budget) else f" at {budget:,.0f}"),
                "Won": wording.share(estimate(own)),
                "Points added": wording.NOTHING
                if agent == "baseline"
                else wording.points_with_interval(*added),
                "Steps": f"{own.steps.mean():.0f}",
            }
        )
    return rows


TABLES = {"free_play": free_play}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("logs/rule_player"), help="for the run")
    episodes = twagents.run(EXPERIMENT, out=parser.parse_args().out, quiet=True).episodes
    if episodes.status.isin(["error", "crashed"]).any():
        raise SystemExit("Some episodes failed, so nothing is stored. See the run's report.")
    outcomes(episodes).to_csv(FREE_PLAY, index=False)


if __name__ == "__main__":
    main()
