"""The bar that counts games built or episodes played."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn

Item = TypeVar("Item")


@contextmanager
def progress_bar(console: Console, *more: ProgressColumn, disable: bool) -> Iterator[Progress]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), *more)
    with Progress(*columns, console=console, disable=disable) as bar:
        yield bar
        bar.refresh()  # In a notebook, Rich does not draw the last state by itself.


def tracked(items: Sequence[Item], description: str, show: bool) -> Iterator[Item]:
    """Yields the items, and counts them in a bar on standard error."""
    with progress_bar(Console(stderr=True), disable=not show) as bar:
        yield from bar.track(items, description=description)
