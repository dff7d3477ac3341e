"""What the report's viewer gets: an index of all episodes and questions, and the games that fit."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from twagents.analysis.runs import Runs, file_name, read_together
from twagents.errors import InputError
from twagents.report.packing import GamePack
from twagents.trace.files import Trace

MOST_BYTES = 20_000_000
_SCRIPTS = ("elements.js", "unpack.js", "list.js", "steps.js", "viewer.js")

Key = tuple[Path, str]
"""A run's folder, and the name that the traces of one game have in it."""


class Packs:
    """Games that were packed while a run was read, so that its report need not read it again."""

    def __init__(self) -> None:
        self._texts: dict[Key, str] = {}
        self._size = 0

    def watch(self, key: Key, traces: Iterable[tuple[str, Trace]]) -> Iterator[tuple[str, Trace]]:
        """Passes on the traces of one game, with their places in the run."""
        if self._size > MOST_BYTES:
            yield from traces
            return
        pack = GamePack()
        for place, trace in traces:
            pack.add(place, trace)
            yield place, trace
        self._texts[key] = pack.as_text()
        self._size += len(self._texts[key])

    def text(self, key: Key, places: Iterable[str]) -> str:
        if key in self._texts:
            return self._texts[key]
        pack = GamePack()
        for place, trace in read_together(key[0], places):
            pack.add(place, trace)
        return pack.as_text()


def script() -> str:
    """The viewer's JavaScript, as one module."""
    folder = files("twagents.report") / "templates"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in _SCRIPTS)


def contents(runs: Runs, packs: Packs, patterns: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The index, and packs of every game that matches a pattern and of others that fit."""
    played = runs.played
    folders = {run.name: run.folder for run in runs.each}
    keys = list(zip(played.run.map(folders), played.trace.map(file_name), strict=True))
    rows: dict[Key, list[int]] = {}
    wanted = played.game.isin(_matching(played.game.unique(), patterns)).to_numpy()
    for row in _by_interest(played, wanted):
        rows.setdefault(keys[row], []).append(row)
    numbers: dict[Key, int] = {}
    texts: list[str] = []
    size, places = 0, played.trace.to_numpy()
    for key, own in rows.items():
        text = packs.text(key, places[own])
        size += len(text)
        if size > MOST_BYTES and not wanted[own[0]]:
            break
        numbers[key] = len(texts)
        texts.append(text)
    episodes = played[["agent", "suite", "game", "mode", "repeat", "options", "trace"]].assign(
        outcome=played.status.where(played.scored | (played.status == "error"), "unscored"),
        cause=played.cause.fillna(""),
        errands=played.episode.map(_errands_done(runs)).astype(object).fillna(""),
        pack=[numbers.get(key, -1) for key in keys],
    )
    return {"episodes": episodes.to_dict("list"), **_questions(runs)}, texts


def _errands_done(runs: Runs) -> pd.Series:
    """By episode. An agent that ignores the budget has each errand once for each budget."""
    done = runs.sent.drop_duplicates(["episode", "errand"]).groupby("episode").done
    return done.agg(lambda own: f"{own.sum():,.0f} of {len(own):,} errands done").astype(object)


def _questions(runs: Runs) -> dict[str, Any]:
    """`readings` has a row for each episode, question and budget."""
    asked = runs.read
    questions = asked.drop_duplicates("task").sort_values("task")
    verdict = asked.recalled.map({1: "recalled", 0: "not recalled"}).mask(
        asked.unknown == 1, "unknown"
    )
    answer = asked.correct.map({1: "correct", 0: "wrong"})
    readings = {
        "episode": asked.episode,
        "question": asked.task,
        "budget": asked.memory_tokens,
        "verdict": verdict.fillna(""),
        "cause": asked.cause.fillna(""),
        "answer": answer.mask(asked.ungraded == 1, "not graded").fillna(""),
    }
    return {
        "questions": questions[["question", "text", "ability", "reworded"]].to_dict("list"),
        "readings": {name: column.tolist() for name, column in readings.items()},
    }


def _matching(games: Iterable[str], patterns: Sequence[str]) -> set[str]:
    wanted: set[str] = set()
    for pattern in patterns:
        matching = {game for game in games if game == pattern or fnmatchcase(game, pattern)}
        if not matching:
            raise InputError(f'No game matches "{pattern}". episodes.csv has their names.')
        wanted |= matching
    return wanted


def _by_interest(played: pd.DataFrame, wanted: Any) -> list[int]:
    """The rows. The suites take turns, and each offers its failures and disagreements first."""
    key = ["game", "mode", "repeat"]
    failed = played.status.isin(["error", "crashed"])
    games = played.assign(failed=failed, won=played.status == "won").groupby(key)
    table = games.agg(suite=("suite", "first"), failed=("failed", "any"), won=("won", "mean"))
    table["agreed"] = table.won.isin([0, 1])
    turns = table.groupby(["suite", "failed", "agreed"]).cumcount()
    # Games on which all agree get every fourth turn, so that the sample still shows some.
    turns *= 1 + 3 * (table.agreed & ~table.failed)
    order = pd.DataFrame({"unasked": ~wanted, "game": games.ngroup()})
    order["turn"] = turns.to_numpy()[order.game]
    return list(order.sort_values(["unasked", "turn", "game"]).index)
