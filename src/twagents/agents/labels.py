"""How a text stands in a prompt: after the number, the date and the role of its step."""

from collections.abc import Iterable, Sequence

from twagents.models.tokens import count_tokens
from twagents.protocols import Recalled, Step, named_steps
from twagents.reader.quotations import Steps


def labelled(item: Recalled) -> str:
    """An item as it stands in a prompt, such as `[step 3] 2024-05-08 user: Hello.`"""
    if not item.steps:
        return f"- {item.text}"
    steps = [str(number) for number in named_steps(item.steps)]
    if len(steps) < len(item.steps):
        steps.insert(1, "...")
    return " ".join(filter(None, [f"[step {', '.join(steps)}]", item.stamp, item.text]))


def in_time_order(items: Iterable[Recalled]) -> str:
    """Items with unknown steps come first, best first."""
    return "\n".join(map(labelled, sorted(items, key=lambda item: item.steps[-1:])))


def cost(item: Recalled) -> int:
    return count_tokens(labelled(item)) + 1


def date_of(time: str) -> str:
    """The day on the clock of whoever wrote the time down."""
    return time[:10]


def as_item(step: Step) -> Recalled:
    """A whole step, with its date and its role."""
    return Recalled(step.as_text(), (step.number,), _stamp([step], step.as_text()))


class Labels:
    """The steps so far, from which the harness labels whatever a memory returns."""

    def __init__(self) -> None:
        self.steps = Steps()
        self._stamped: dict[int, Step] = {}

    @property
    def stamped(self) -> list[Step]:
        """The steps that have a time or a role."""
        return list(self._stamped.values())

    def add(self, step: Step) -> None:
        self.steps.add(step.number, step.as_text())
        if step.time or step.role:
            self._stamped[step.number] = step

    def added_to(self, item: Recalled, most_characters: int) -> Recalled:
        """The item with its stamp and, if it names no steps, those that its start quotes."""
        numbers, text = item.steps, item.text
        if not numbers and self.steps.texts:
            numbers = self.steps.label(text if self.steps.has(text) else text[:most_characters])
        steps = [self._stamped[n] for n in named_steps(numbers) if n in self._stamped]
        return Recalled(text, numbers, _stamp(steps, text))


def _stamp(steps: Sequence[Step], text: str) -> str:
    """Only a quotation has a role: what a memory wrote about a message, nobody said."""
    dates = dict.fromkeys(date_of(step.time) for step in steps if step.time)
    roles = {step.role for step in steps if _quotes(text, step)}
    role = roles.pop() if len(roles) == 1 else None
    return " ".join(filter(None, [", ".join(dates), role and f"{role}:"]))


def _quotes(text: str, step: Step) -> bool:
    return bool(step.role) and all(line in step.observation for line in text.splitlines())
