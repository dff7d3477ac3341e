"""Chooses the episodes that a report embeds, and packs them for its trace viewer."""

import base64
import gzip
import json
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from twagents.analysis.escaping import shareable
from twagents.analysis.runs import Runs
from twagents.errors import InputError
from twagents.reader import Verdict
from twagents.reader.readings import reader_of
from twagents.trace.events import Contents, Item, Played, Recall
from twagents.trace.files import Trace, read_trace

MOST_EPISODES = 400
MOST_BYTES = 6_000_000
_KEY = ["game", "mode", "repeat"]


def embedded_episodes(runs: Runs, patterns: Sequence[str]) -> list[dict[str, Any]]:
    """Every game that matches a pattern, then others while there is room, each with all agents."""
    played = runs.played[[*_KEY, "agent", "suite", "status", "cause", "scored", "trace"]]
    games = played.game.unique()
    wanted: set[str] = set()
    for pattern in patterns:
        matching = {game for game in games if game == pattern or fnmatchcase(game, pattern)}
        if not matching:
            raise InputError(f'No game matches "{pattern}". episodes.csv has their names.')
        wanted |= matching
    places = played.groupby(_KEY).indices
    episodes: list[dict[str, Any]] = []
    size = 0
    for key in _by_interest(played, wanted):
        asked = key[0] in wanted
        if not asked and episodes and len(episodes) + len(places[key]) > MOST_EPISODES:
            break
        own = [_entry(runs, row) for row in played.iloc[places[key]].itertuples()]
        size += sum(len(entry["packed"]) for entry in own)
        if not asked and size > MOST_BYTES:
            break
        episodes += own
    order = {name: place for place, name in enumerate(runs.agents)}
    return sorted(episodes, key=lambda at: (at["game"], at["repeat"], order[at["agent"]]))


def _by_interest(played: pd.DataFrame, wanted: set[str]) -> list[tuple]:
    """The suites take turns, and each offers its failures and disagreements first."""
    failed = played.status.isin(["error", "crashed"])
    games = played.assign(failed=failed, won=played.status == "won").groupby(_KEY)
    table = games.agg(suite=("suite", "first"), failed=("failed", "any"), won=("won", "mean"))
    table["agreed"] = table.won.isin([0, 1])
    table["unasked"] = ~table.index.get_level_values("game").isin(wanted)
    table["turn"] = table.groupby(["suite", "failed", "agreed"]).cumcount()
    # Games on which all agree get every fourth turn, so that the sample still shows some.
    table["turn"] *= 1 + 3 * (table.agreed & ~table.failed)
    return list(table.sort_values(["unasked", "turn"], kind="stable").index)


def _entry(runs: Runs, row: Any) -> dict[str, Any]:
    agent = runs.agents[row.agent]
    whole = json.dumps(_episode(read_trace(agent.run.folder / row.trace)))
    return {
        "agent": row.agent,
        "title": agent.title,
        "suite": row.suite,
        "game": row.game,
        "repeat": int(row.repeat),
        "outcome": row.status if row.scored or row.status == "error" else "unscored",
        "cause": row.cause if isinstance(row.cause, str) else "",
        # Prompts repeat much of each other, so this makes a trace many times smaller.
        "packed": base64.b64encode(gzip.compress(whole.encode(), 6, mtime=0)).decode(),
    }


def _episode(trace: Trace) -> dict[str, Any]:
    """The events step by step, with each text marked where it holds the evidence."""
    evidence = trace.start.evidence
    reader = reader_of(trace)
    question = evidence.as_question(trace.start.suite, "", 0) if evidence else None
    kinds = {"evidence": evidence.facts, "outdated": evidence.outdated} if evidence else {}

    def mark(text: str) -> str:
        found = {
            kind: reader.states(question, facts, [Item(text=text)])
            for kind, facts in kinds.items()
            if question
        }
        sure = [kind for kind, match in found.items() if match is Verdict.YES]
        return sure[0] if sure else "unsure" if found.get("evidence") is Verdict.UNKNOWN else ""

    steps: list[dict[str, Any]] = []
    early: list[dict[str, Any]] = []
    for event in trace.events:
        shown = event.model_dump(mode="json")
        if isinstance(event, Played):
            steps.append(
                shown | {"mark": mark(event.observation), "events": [] if steps else early}
            )
            continue
        if isinstance(event, Recall | Contents):
            for item in shown["items"] or []:
                item["mark"] = mark(item["text"])
        (steps[-1]["events"] if steps else early).append(shown)
    return {
        "goal": trace.start.goal,
        "evidence": evidence.model_dump(mode="json") if evidence else None,
        "steps": steps,
        "end": trace.end.model_dump(mode="json") | {"reason": shareable(trace.end.reason)},
    }
