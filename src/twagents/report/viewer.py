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
_SCRIPTS = "elements address unpack pages list view marks events sides stage controls"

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
    folder = files("twagents.report") / "templates" / "viewer"
    return "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS.split())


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
    errands = runs.sent.drop_duplicates(["episode", "errand"]).groupby("episode")
    done = errands.done.agg(lambda own: f"{own.sum():,.0f} of {len(own):,} errands done")
    unknown = errands.unknown.agg(lambda own: f", {own.sum():,.0f} unknown" if own.any() else "")
    return done.astype(object) + unknown.astype(object)


def _questions(runs: Runs) -> dict[str, Any]:
    """`readings` has a row for each episode, budget and question, errand or errand's choice."""
    read, sent = runs.read, runs.sent
    recalled = read.recalled.map({1: "recalled", 0: "not recalled"})
    asked = read.assign(
        kind=read.errand.isna().map({True: "question", False: "choice"}),
        verdict=recalled.mask(read.unknown == 1, "unknown"),
        answer=read.correct.map({1: "correct", 0: "wrong"}).mask(read.ungraded == 1, "not graded"),
    )
    errands = sent.assign(
        kind="errand",
        question=sent.errand,
        text=sent.goal,
        verdict=sent.done.map({1: "done", 0: "failed"}).mask(sent.unknown == 1, "unknown"),
    )
    of_questions = ["question", "kind", "text", "ability", "reworded"]
    of_readings = ["episode", "memory_tokens", "verdict", "answer", "cause", "closest_set"]
    columns = [*of_questions, *of_readings]
    rows = pd.concat([part.reindex(columns=columns).astype(object) for part in (asked, errands)])
    rows = rows.where(rows.notna(), "")
    numbers = rows.groupby(of_questions, sort=False).ngroup()
    return {
        "questions": rows[of_questions].drop_duplicates().to_dict("list"),
        "readings": rows[of_readings].to_dict("list") | {"question": numbers.tolist()},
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
