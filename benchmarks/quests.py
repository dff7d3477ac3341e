"""Plays quests.yaml by the rule player, and stores each game's outcome for `make figures`."""

import argparse
from pathlib import Path

import pandas as pd
import yaml
from leaderboard_tables import FREE_PLAY

import twagents

EXPERIMENT = Path(__file__).with_suffix(".yaml")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("logs/rule_player"), help="for the run")
    episodes = twagents.run(EXPERIMENT, out=parser.parse_args().out, quiet=True).episodes
    if episodes.status.isin(["error", "crashed"]).any():
        raise SystemExit("Some episodes failed, so nothing is stored. See the run's report.")
    outcomes(episodes).to_csv(FREE_PLAY, index=False)


if __name__ == "__main__":
    main()
