"""A progress bar on stderr, where that is a terminal."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

lazy from rich import progress
lazy from rich.console import Console


def announce(message: str) -> None:
    print(message, file=sys.stderr)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int, str], None]]:
    """Yields a function that takes the steps just planned, the steps just finished, and what is going on."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return

    activity = progress.TextColumn("{task.description}", markup=False)
    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        activity,
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task, lock, total = bar.add_task("starting", total=None), threading.Lock(), 0

        def update(planned: int, finished: int, doing: str) -> None:
            nonlocal total
            with lock:
                total += planned
                bar.update(task, total=total or None, advance=finished, description=doing or None)

        yield update
