"""Chooses the episodes that a report embeds, and packs them for its trace viewer."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import pandas as pd

from twagents.analysis.escaping import shareable
from twagents.analysis.runs import Runs
from twagents.analysis.wording import counted
from twagents.errors import InputError
from twagents.reader import Reader, Verdict
from twagents.reader.readings import reader_of
from twagents.trace.events import Answer, Asked, Call, Contents, Item, Played, Recall, Remember
from twagents.trace.evidence import Question, Statement
from twagents.trace.files import Trace, read_trace

MOST_EPISODES = 400
MOST_BYTES = 6_000_000
# Of one episode, unless its game is asked for by name:
MOST_QUESTIONS = 80
MOST_STEPS = 200
MOST_ITEMS = 12
MOST_CHARACTERS = 10_000
_KEY = ["game", "mode", "repeat"]

_Page = dict[str, Any]
_Verdicts = dict[tuple[str, int], Any]
"""By question and budget, the row of `Runs.questions`."""


def embedded_episodes(runs: Runs, patterns: Sequence[str]) -> list[dict[str, Any]]:
    """Every game that matches a pattern, then others while there is room, each with all agents."""
    columns = [*_KEY, "base_game", "agent", "suite", "status", "cause", "scored", "trace"]
    played = runs.played[columns]
    games = played.game.unique()
    wanted: set[str] = set()
    for pattern in patterns:
        matching = {game for game in games if game == pattern or fnmatchcase(game, pattern)}
        if not matching:
            raise InputError(f'No game matches "{pattern}". episodes.csv has their names.')
        wanted |= matching
    places = played.groupby(_KEY).indices
    verdicts: dict[tuple, _Verdicts] = defaultdict(dict)
    for row in runs.questions.itertuples():
        own_verdicts = verdicts[row.label, row.game, row.mode, row.repeat]
        own_verdicts[row.question, row.memory_tokens] = row
    episodes: list[dict[str, Any]] = []
    size = 0
    for key in _by_interest(played, wanted):
        asked = key[0] in wanted
        if not asked and episodes and len(episodes) + len(places[key]) > MOST_EPISODES:
            break
        own = [
            _entry(runs, row, verdicts[row.agent, row.base_game, row.mode, row.repeat], asked)
            for row in played.iloc[places[key]].itertuples()
        ]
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


def _entry(runs: Runs, row: Any, verdicts: _Verdicts, whole: bool) -> dict[str, Any]:
    agent = runs.agents[row.agent]
    text = json.dumps(_episode(read_trace(agent.run.folder / row.trace), verdicts, whole))
    return {
        "agent": row.agent,
        "title": agent.title,
        "suite": row.suite,
        "game": row.game,
        "repeat": int(row.repeat),
        "outcome": row.status if row.scored or row.status == "error" else "unscored",
        "cause": row.cause if isinstance(row.cause, str) else "",
        "result": _result(verdicts) if row.status == "finished" else "",
        # Prompts repeat much of each other, so this makes a trace many times smaller.
        "packed": base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode(),
    }


def _result(verdicts: _Verdicts) -> str:
    budget = max((budget for _, budget in verdicts), default=0)
    rows = [row for (_, at), row in verdicts.items() if at == budget and row.has_evidence]
    found = sum(_known(row.recalled) is True for row in rows)
    return f"{found:,} of {len(rows):,} recalled at {budget:,} tokens" if rows else ""


def _episode(trace: Trace, verdicts: _Verdicts, whole: bool) -> dict[str, Any]:
    """A page for each step and each question, with each text marked where it holds evidence."""
    questions = [event.question for event in trace.of(Asked)]
    count = len(questions) if whole else min(len(questions), MOST_QUESTIONS)
    shown = [questions[place * len(questions) // count] for place in range(count)]
    marks, steps = _Marks(trace, shown), trace.of(Played)
    numbers = {step.number for step in steps}
    if questions and not whole and len(steps) > MOST_STEPS:
        numbers &= {*marks.by_step, *(question.after for question in shown)}
    ids = {question.id for question in shown}
    pages: list[_Page] = []
    events: list[_Page] | None = []
    question = None
    for event in trace.events:
        if isinstance(event, Played):
            # What happens before the first step, such as building the memory, is shown with it.
            early = [] if pages else events or []
            question, events = None, early if event.number in numbers else None
            if events is not None:
                page = event.model_dump(mode="json") | {"events": events}
                pages.append(page | {"key": str(event.number), "mark": marks.of_step(event)})
        elif isinstance(event, Asked):
            question, events = event.question, [] if event.question.id in ids else None
            if events is not None:
                pages.append({"key": f"q{question.id}", "events": events} | _question(question))
        elif events is not None and not isinstance(event, Remember):
            dumped = event.model_dump(mode="json")
            if isinstance(event, Answer) and question:
                dumped |= _verdict(verdicts.get((question.id, event.memory_tokens)))
            if isinstance(event, Recall | Contents):
                for item in dumped["items"] or []:
                    item["mark"] = marks.of_text(item["text"], item["steps"], question)
            if questions and not whole:
                _shorten(dumped, event)
            events.append(dumped)
    parts = {"question": (len(shown), len(questions)), "step": (len(numbers), len(steps))}
    evidence = trace.start.evidence
    return {
        "goal": trace.start.goal,
        "evidence": evidence.model_dump(mode="json") if evidence else None,
        "pages": pages,
        "held": [f"{n:,} of {counted(of, noun)}" for noun, (n, of) in parts.items() if n < of],
        "end": trace.end.model_dump(mode="json") | {"reason": shareable(trace.end.reason)},
    }


def _question(question: Question) -> _Page:
    dumped = question.model_dump(
        mode="json", include={"id", "text", "ability", "answer", "outdated", "choices"}
    )
    facts = [statement.model_dump(mode="json") for statement in next(iter(question.evidence), ())]
    return {"question": dumped | {"facts": facts, "other_sets": len(question.evidence[1:])}}


def _verdict(row: Any) -> _Page:
    if row is None or not row.has_evidence:
        return {"verdict": "", "correct": None if row is None else _known(row.correct)}
    verdict = {True: "recalled", False: "not recalled", None: "unknown"}[_known(row.recalled)]
    return {"verdict": verdict, "correct": _known(row.correct)}


def _known(value: Any) -> bool | None:
    return None if pd.isna(value) else bool(value)


def _shorten(dumped: _Page, event: object) -> None:
    """Keeps the first items and those that matter, and both ends of a long prompt."""
    if isinstance(event, Recall | Contents) and (items := dumped["items"]):
        dumped["items"] = [at for place, at in enumerate(items) if place < MOST_ITEMS or at["mark"]]
        dumped["left_out"] = len(items) - len(dumped["items"])
    for message in dumped["messages"] if isinstance(event, Call) else ():
        text, half = message.get("content"), MOST_CHARACTERS // 2
        if isinstance(text, str) and (extra := len(text) - MOST_CHARACTERS) > 0:
            gap = f"\n\n[{counted(extra, 'character')} left out of this report]\n\n"
            message["content"] = text[:half] + gap + text[-half:]


class _Marks:
    """Says whether a text holds `evidence`, an `outdated` statement, or is `unsure`."""

    def __init__(self, trace: Trace, questions: list[Question]) -> None:
        self.by_step = {it.step: "outdated" for each in questions for it in each.outdated}
        self.by_step |= {
            it.step: "evidence" for each in questions for it in next(iter(each.evidence), ())
        }
        self._trace, evidence = trace, trace.start.evidence
        self._probe = evidence.as_question(trace.start.suite, "", 0) if evidence else None
        statements = (*evidence.facts, *evidence.outdated) if evidence else ()
        self._terms = [at.casefold() for it in statements for at in (*it.key, *it.value, it.text)]
        self._read: dict[str, str] = {}

    def of_step(self, step: Played) -> str:
        if self._probe is None:
            return self.by_step.get(step.number, "")
        said = " ".join(step.observation.split())  # A probe's statements have no step numbers.
        kinds = _kinds(self._probe).items()
        return next((kind for kind, own in kinds if _quoted(own, said, [])), "")

    def of_text(self, text: str, steps: list[int], question: Question | None) -> str:
        """Among many questions only quotes are marked: reading each item would take minutes."""
        if self._probe or question is None:
            return self._in_probe(text)
        kinds = _kinds(question).items()
        return next((kind for kind, own in kinds if _quoted(own, text, steps)), "")

    @cached_property
    def _reader(self) -> Reader:
        return reader_of(self._trace)

    def _in_probe(self, text: str) -> str:
        folded = text.casefold()
        if self._probe is None or not any(term in folded for term in self._terms):
            return ""
        if text not in self._read:
            found = {
                kind: self._reader.states(self._probe, own, [Item(text=text)])
                for kind, own in _kinds(self._probe).items()
            }
            unsure = "unsure" if found["evidence"] is Verdict.UNKNOWN else ""
            self._read[text] = next((at for at in found if found[at] is Verdict.YES), unsure)
        return self._read[text]


def _kinds(question: Question) -> dict[str, tuple[Statement, ...]]:
    return {"evidence": sum(question.evidence, ()), "outdated": question.outdated}


def _quoted(statements: Sequence[Statement], text: str, steps: list[int]) -> bool:
    """A statement may be several lines that stand apart in their step."""
    return any(
        (not steps or it.step in steps) and all(line in text for line in it.text.splitlines())
        for it in statements
    )
