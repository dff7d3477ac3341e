"""The bar that counts games built or episodes played."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn


@contextmanager
def progress_bar(console: Console, *more: ProgressColumn, disable: bool) -> Iterator[Progress]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), *more)
    with Progress(*columns, console=console, disable=disable) as bar:
        yield bar
        bar.refresh()  # In a notebook, Rich does not draw the last state by itself.
