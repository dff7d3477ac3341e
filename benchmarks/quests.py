"""Plays quests.yaml by the rule player, and prints the tables of docs/quests.md.

    python benchmarks/quests.py [--out DIR] [--scores scores.json]

It continues a run that was stopped. Without --scores, it first scores the memories on house-1.
"""

import argparse
import json
from pathlib import Path

import pandas as pd
from scipy import stats

import twagents

MEMORIES = ["recent", "retrieval", "linked"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("logs/rule_player"))
    parser.add_argument("--scores", type=Path, help="of `twagents bench recent retrieval linked`")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    if given.scores:
        scores = json.loads(given.scores.read_text(encoding="utf-8"))
    else:
        out = given.out.with_name(f"{given.out.name}_house")
        scores = twagents.bench(MEMORIES, out=out, workers=given.workers, quiet=True)
    experiment = Path(__file__).with_suffix(".yaml")
    results = twagents.run(experiment, out=given.out, workers=given.workers, quiet=True)
    assert results is not None
    for table in ("play", "play_causes"):
        print((given.out / "tables" / f"{table}.md").read_text(encoding="utf-8"))
    cooking = results.episodes[results.episodes.suite == "cooking"]
    print_prediction(cooking, scores)
    print_speed(cooking)


def print_prediction(episodes: pd.DataFrame, scores: dict) -> None:
    house = pd.Series(
        {
            f"{memory} memory_tokens={budget}": score
            for memory in MEMORIES
            for budget, score in scores["agents"][memory]["by_budget"].items()
        }
    )
    won = episodes.assign(won=(episodes.status == "won").astype(float))
    wins = won.pivot(index="game", columns="agent", values="won")[house.index]
    steps = won.assign(steps=won.steps.where(won.won == 1, won.steps.max()))
    steps = steps.pivot(index="game", columns="agent", values="steps")[house.index]
    print(
        f"| Memory | {scores['benchmark']} {scores['tier']} | Won | Steps |\n|---|---:|---:|---:|"
    )
    for name in house.sort_values().index:
        print(
            f"| {name} | {house[name]:.0%} | {wins[name].mean():.0%} | {steps[name].mean():.0f} |"
        )
    for name, table in (("wins", wins), ("steps", steps)):
        rho = stats.spearmanr(house, table.mean()).statistic
        print(f"\nSpearman with {name}, over these {len(house)} rows: {rho:.2f}")


def print_speed(episodes: pd.DataFrame) -> None:
    totals = episodes.groupby("agent")[["steps", "seconds"]].sum()
    rules, random = (totals.steps[it] / totals.seconds[it] for it in ("baseline", "random"))
    print(
        f"\nSteps a second: baseline {rules:.0f}, random {random:.0f}, ratio {rules / random:.2f}"
    )


if __name__ == "__main__":
    main()
