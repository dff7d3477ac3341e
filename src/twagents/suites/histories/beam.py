"""Reads the chats of BEAM as they are published: a folder for each."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, RootModel

from twagents.errors import InputError, at
from twagents.suites.histories.drafting import MOST_LISTED, Citation, Draft, Text
from twagents.suites.histories.messages import role_and_text
from twagents.suites.histories.records import records
from twagents.suites.histories.shapes import refuse_other_suites, validated
from twagents.suites.histories.suite import FoundHistory, HistoryFiles, HistoryOptions, Load
from twagents.suites.paths import by_number, matching_files

_CHATS = ("chat_trunecated.json", "chat.json")
"""BEAM's own evaluation reads the first, so spelt, where a chat has it."""
_QUESTIONS = Path("probing_questions", "probing_questions.json")
_ANSWER = AliasChoices("answer", "ideal_answer", "ideal_response", "ideal_summary")
_Ids = list[int | str | list[int | str]]
"""One question of a 10M chat cites "--"."""


class _Message(BaseModel):
    id: int
    role: str
    content: str
    time_anchor: str | None = None


class _Batch(BaseModel):
    turns: list[list[_Message]]
    time_anchor: str | None = None


class _Question(BaseModel):
    question: Text
    answer: Text = Field("", validation_alias=_ANSWER)
    rubric: list[Text] = []
    source_chat_ids: _Ids | dict[str, _Ids] | None = None


class _Questions(RootModel[dict[str, list[_Question]]]):
    """By ability."""


class Beam(HistoryFiles):
    name = "beam"
    summary = "The chats of BEAM, from your copy of one of its folders, such as chats/100K."

    def find(self, options: HistoryOptions, base: Path) -> Iterator[tuple[Path, Load]]:
        named = base / Path(options.path).expanduser()
        if named.is_dir():
            own = any((named / name).exists() for name in _CHATS)
            files = list(named.glob("*.json" if own else "*/*.json"))
        else:
            patterns = (options.path, f"{options.path}/*.json")
            files = [file for pattern in patterns for file in matching_files(pattern, base)]
        folders = {file.parent for file in files if file.name in _CHATS}
        if not folders:
            if named.is_file():
                with at(named):
                    refuse_other_suites(next((each.value for each in records(named)), None), "beam")
            raise InputError(
                f'beam option path: "{options.path}" holds no chat.json (looked from '
                f"{base.absolute()}). Give one chat's folder, or a folder of them such as "
                "BEAM/chats/100K. For logs of your own, use `suite: histories`."
            )
        for folder in sorted(folders, key=by_number):
            chat = next(folder / name for name in _CHATS if (folder / name).exists())
            yield chat, partial(_load, chat)


def _load(chat: Path) -> FoundHistory:
    draft, unlabelled = Draft(), []
    with at(chat):
        for session, (place, batch) in enumerate(_batches(chat), 1):
            with at(place):
                _add_batch(validated(_Batch, batch, "beam"), f"batch {session}", draft)
        if not draft.steps:
            raise InputError("it has no message.")
    with at(file := chat.parent / _QUESTIONS):
        for record in records(file):
            for ability, questions in validated(_Questions, record.value, "beam").root.items():
                for number, question in enumerate(questions, 1):
                    with at(name := f"{ability}-{number}"):
                        _add_question(question, name, ability, draft)
                    if not (draft.questions[name].evidence or ability == "abstention"):
                        unlabelled.append(name)
        if not draft.questions:
            raise InputError("it has no question.")
    notices = draft.notices()
    if unlabelled:
        notices.append(
            f"{len(unlabelled)} question(s) have no usable evidence, so only a model's answer "
            f"scores them: {', '.join(unlabelled)}."
        )
    return FoundHistory(draft.history(), chat.parent.name, tuple(notices))


def _batches(chat: Path) -> Iterator[tuple[str, Any]]:
    """The 10M chats group their batches, as in {"plan-1": [...]}."""
    for record in records(chat):
        match list(record.value.items()) if isinstance(record.value, dict) else None:
            case [(name, list() as batches)] if name.startswith("plan-"):
                yield from ((name, batch) for batch in batches)
            case _:
                yield record.place, record.value


def _add_batch(batch: _Batch, session: str, draft: Draft) -> None:
    """Only a batch's first message has its date."""
    date = batch.time_anchor
    for message in (message for turn in batch.turns for message in turn):
        date = message.time_anchor or date
        try:
            time = date and datetime.strptime(date, "%B-%d-%Y").date().isoformat()
        except ValueError:
            raise InputError(f'its date {date!r:.60} is not like "March-15-2024".') from None
        name, (role, text) = str(message.id), role_and_text(vars(message))
        draft.add_step(text, f"message {name}", name=name, time=time, role=role, session=session)


def _add_question(question: _Question, name: str, ability: str, draft: Draft) -> None:
    if ability == "abstention":
        draft.add_question(name, [], text=question.question, ability=ability, unanswerable=True)
        return
    ids, outdated = question.source_chat_ids, set()
    if isinstance(ids, dict) and "updated_info" in ids:
        outdated, ids = _ids(ids.get("original_info")), ids["updated_info"]
    cited = _ids(ids)
    known = {number for number in cited | outdated if len(draft.numbers.get(number, ())) == 1}
    # Without a message that is lacking, the rest would earn a yes that it may not deserve.
    has_evidence = 0 < len(cited) <= MOST_LISTED and cited <= known
    rubric = question.rubric
    if ability == "event_ordering" and rubric:  # Its rubric is the events, and their order counts.
        events = " ".join(f"({number}) {event}" for number, event in enumerate(rubric, 1))
        rubric = [f"LLM response should name these, in this order: {events}"]
    draft.add_question(
        name,
        [list(map(Citation, cited))] if has_evidence else [],
        list(map(Citation, known - cited)) if has_evidence else [],
        text=question.question,
        ability=ability,
        answer=question.answer or None,
        rubric=rubric,
    )


def _ids(cited: Any) -> set[str]:
    if isinstance(cited, int | str):
        return {str(cited)}
    return set().union(*map(_ids, cited.values() if isinstance(cited, dict) else cited or ()))
