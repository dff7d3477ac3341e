"""How a memory that has a model read its steps takes a session: whole, with roles and dates."""

from collections.abc import Iterator, Sequence

from twagents.protocols import Step


def is_session(steps: Sequence[Step], *, is_chat: bool) -> bool:
    """Whether a batch is read at once. The steps of a probe or a game are read one by one."""
    return is_chat or steps[0].session is not None


def first_date(steps: Sequence[Step]) -> str:
    return next((step.time[:10] for step in steps if step.time), "")


def with_later_dates(steps: Sequence[Step]) -> Iterator[tuple[Step, str]]:
    """For a prompt that gives the first date in a place of its own."""
    return _with_new_dates(steps, first_date(steps))


def _with_new_dates(steps: Sequence[Step], latest: str = "") -> Iterator[tuple[Step, str]]:
    """Each step with its date, or with "" if that is unknown or the same as before."""
    for step in steps:
        date = step.time[:10] if step.time else latest
        yield step, "" if date == latest else date
        latest = date


def transcript(steps: Sequence[Step]) -> str:
    """The steps as one text. A line gives the date, and another each change of date."""
    lines = []
    for step, date in _with_new_dates(steps):
        if date:
            lines.append(date_line(date))
        lines.append(with_role(step))
    return "\n".join(lines)


def date_line(date: str) -> str:
    return f"(Today is {date}.)"


def with_role(step: Step) -> str:
    return f"{step.role}: {step.as_text()}" if step.role else step.as_text()


def numbers_of(steps: Sequence[Step]) -> tuple[int, ...]:
    return tuple(step.number for step in steps)


def place_of(steps: Sequence[Step]) -> dict[str, int]:
    """Names the steps in a note of the trace."""
    last = {"last_step": steps[-1].number} if len(steps) > 1 else {}
    return {"step": steps[0].number, **last}
