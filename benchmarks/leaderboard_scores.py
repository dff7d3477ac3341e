"""leaderboard/scores/LABEL.json: the verdict on each question, and no history's text."""

import hashlib
import json
import os
import platform
from pathlib import Path
from typing import Any

import pandas as pd

import twagents

FOLDER = Path(__file__).parents[1] / "leaderboard/scores"
FORMAT = 1
YES, NO, UNKNOWN = "1", "0", "?"

Score = dict[str, Any]
"""One entry on one data set. `verdicts` has a text for each ability and budget, with a word for
each history and a letter for each question."""


def of_run(results: Any) -> Score:
    """For a run of one agent."""
    runs = results._analysis.runs
    [agent] = runs.families.values()
    if runs.is_incomplete:
        raise twagents.InputError(f"{agent.run.folder}: unfinished. The same command continues it.")
    asked = runs.asked[runs.asked.has_evidence].sort_values(["game", "number"])
    letters = asked.recalled.map({1: YES, 0: NO}).mask(asked.unknown == 1, UNKNOWN)
    words = letters.groupby([asked.ability, asked.memory_tokens, asked.game]).agg("".join)
    verdicts: dict[str, dict[str, str]] = {}
    for (ability, budget), row in words.unstack(fill_value="").iterrows():
        verdicts.setdefault(ability, {})[str(budget)] = " ".join(row)
    contents = sorted({content for _, content in runs._notes})
    costs = results.costs().iloc[0]
    measured = {
        "remember_seconds": costs.remember_median_seconds,
        "recall_seconds": costs.recall_median_seconds,
        "history_seconds": runs.played.seconds.mean(),
        "store_characters": costs.store_characters,
    }
    return {
        # A plug-in's digest would change with a docstring. Its verdicts are the check.
        "agent": {key: it for key, it in agent.conditions.agent.items() if key != "source"},
        "kind": agent.kind,
        "remark": agent.remark,
        "content_hash": hashlib.sha256("".join(contents).encode()).hexdigest()[:16],
        "crashes": int((runs.played.status == "crashed").sum()),
        "machine": f"{platform.machine()}, {os.cpu_count()} cores",
        **{name: None if pd.isna(it) else float(f"{it:.3g}") for name, it in measured.items()},
        "verdicts": verdicts,
    }


def read(label: str) -> dict[str, Score]:
    """By data set."""
    file = FOLDER / f"{label}.json"
    return json.loads(file.read_bytes())["scores"] if file.exists() else {}


def write(label: str, data: str, score: Score) -> None:
    stored = {"format": FORMAT, "scores": read(label) | {data: score}}
    (FOLDER / f"{label}.json").write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")


def questions(score: Score) -> pd.DataFrame:
    """A row for each question and budget, in the same order for every entry."""
    frame = pd.DataFrame(
        [
            (ability, int(budget), history, f"{ability} {history} {place}", letter)
            for ability, by_budget in score["verdicts"].items()
            for budget, words in by_budget.items()
            for history, word in enumerate(words.split(" "))
            for place, letter in enumerate(word)
        ],
        columns=["ability", "memory_tokens", "cluster", "number", "letter"],
    )
    return frame.assign(
        game=frame.cluster,
        recalled=(frame.letter == YES).astype(float),
        unknown=(frame.letter == UNKNOWN).astype(float),
    )


def difference(stored: Score | None, played: Score) -> str:
    """What differs, if anything. Times are the machine's, and are not compared."""
    if stored is None:
        return "no score is stored"
    for key in ("agent", "kind", "remark", "content_hash", "crashes"):
        if stored[key] != played[key]:
            return f"{key} is stored as {stored[key]}, and is now {played[key]}"
    if stored["verdicts"] == played["verdicts"]:
        return ""
    before, now = questions(stored), questions(played)
    return (
        f"the verdicts differ: {before.recalled.sum():.0f} of {len(before)} are stored as "
        f"recalled, and {now.recalled.sum():.0f} of {len(now)} are now"
    )
