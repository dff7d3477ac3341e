"""leaderboard/scores/LABEL.json: the verdict on each question, and no history's text."""

import hashlib
import json
import os
import platform
from pathlib import Path
from typing import Any

import pandas as pd

import twagents
from twagents.analysis.outcomes import cells, measured
from twagents.benchmark import HOUSE_1, MEAN_OVER
from twagents.reader import VERSION

_SHOWN_BY_VERDICTS = ("source", "budget_version")
"""A change of these matters only if a verdict changes, which the check then shows."""
FOLDER = Path(__file__).parents[1] / "leaderboard/scores"
FORMAT = 2
YES, NO, UNKNOWN = "1", "0", "?"

Score = dict[str, Any]
"""One entry on one data set. `verdicts` has a text for each ability and budget, with a word for
each history and a letter for each question."""


def of_run(results: twagents.Results) -> Score:
    """For a run of one agent."""
    runs = results.runs
    [agent] = runs.families.values()
    if runs.is_incomplete:
        raise twagents.InputError(f"{agent.run.folder}: unfinished. The same command continues it.")
    asked = runs.asked[runs.asked.has_evidence].sort_values(["game", "task"])
    letters = asked.recalled.map({1: YES, 0: NO}).mask(asked.unknown == 1, UNKNOWN)
    words = letters.groupby([asked.ability, asked.memory_tokens, asked.game]).agg("".join)
    verdicts: dict[str, dict[str, str]] = {}
    for (ability, budget), row in words.unstack(fill_value="").iterrows():
        verdicts.setdefault(ability, {})[str(budget)] = " ".join(row)
    contents = sorted(set(runs.played.content))
    costs = results.costs().iloc[-1]
    times = {
        "remember_seconds": costs.remember_median_seconds,
        "recall_seconds": costs.recall_median_seconds,
        "history_seconds": runs.played.seconds.mean(),
        "store_characters": costs.store_characters,
    }
    return {
        # A plug-in's digest would change with a docstring. Its verdicts are the check.
        "agent": {
            key: value
            for key, value in agent.conditions.agent.items()
            if key not in _SHOWN_BY_VERDICTS
        },
        "kind": agent.kind,
        "remark": agent.remark,
        "content_hash": hashlib.sha256("".join(contents).encode()).hexdigest()[:16],
        "reader_version": VERSION,
        "crashes": int((runs.played.status == "crashed").sum()),
        "machine": f"{platform.machine()}, {os.cpu_count()} cores",
        **{name: None if pd.isna(own) else float(f"{own:.3g}") for name, own in times.items()},
        "verdicts": verdicts,
    }


def read(label: str) -> dict[str, Score]:
    """By data set. Format 1 names no reader, and means the first."""
    file = FOLDER / f"{label}.json"
    stored = json.loads(file.read_bytes()) if file.exists() else {"format": FORMAT, "scores": {}}
    implied = {"reader_version": 1} if stored["format"] == 1 else {}
    return {data: implied | score for data, score in stored["scores"].items()}


def write(label: str, data: str, score: Score) -> None:
    stored = {"format": FORMAT, "scores": read(label) | {data: score}}
    (FOLDER / f"{label}.json").write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")


def outcomes(score: Score, data: str = "small") -> pd.DataFrame:
    """A row for each question and budget, in the same order for every entry."""
    frame = pd.DataFrame(
        [
            (ability, int(budget), history, f"{ability} {history} {place}", letter)
            for ability, by_budget in score["verdicts"].items()
            for budget, words in by_budget.items()
            for history, word in enumerate(words.split(" "))
            for place, letter in enumerate(word)
        ],
        columns=["ability", "memory_tokens", "cluster", "task", "letter"],
    )
    frame["base_suite"] = data if data == "locomo" else HOUSE_1.name
    frame = frame.assign(
        cell=cells(frame, MEAN_OVER),
        game=frame.cluster,
        recalled=(frame.letter == YES).astype(float),
        unknown=(frame.letter == UNKNOWN).astype(float),
    )
    return measured(frame, "recalled")


def difference(stored: Score | None, played: Score) -> str:
    """What differs, if anything. Times are the machine's, and are not compared."""
    if stored is None:
        return "no score is stored"
    for key in ("agent", "kind", "remark", "content_hash", "crashes"):
        if stored[key] != played[key]:
            return f"{key} is stored as {stored[key]}, and is now {played[key]}"
    if stored["verdicts"] == played["verdicts"]:
        return ""
    before, now = outcomes(stored), outcomes(played)
    return (
        f"the verdicts differ: {before.recalled.sum():.0f} of {len(before)} are stored as "
        f"recalled by reader {stored['reader_version']}, and {now.recalled.sum():.0f} of "
        f"{len(now)} are by reader {played['reader_version']}"
    )
