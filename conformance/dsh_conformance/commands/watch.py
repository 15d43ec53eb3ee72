"""dsh-conform check --watch."""

import argparse
import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import watchfiles

from dsh_conformance.commands.head_start import HeadStart
from dsh_conformance.commands.progress import announce
from dsh_conformance.errors import GateError, NoVerdict, UsageError
from dsh_conformance.options import VIEWS
from dsh_conformance.report.record import Record, Result
from dsh_conformance.report.text import complaint, inert
from dsh_conformance.run.gate import Follower
from dsh_conformance.run.pool import Worker
from dsh_conformance.stale_reports import withdraw
from dsh_conformance.subject.project import Project

NO_CLUTTER = watchfiles.DefaultFilter()
Prepare = Callable[[argparse.Namespace], AbstractContextManager[tuple[Path, Sequence[Worker]]]]
Check = Callable[[argparse.Namespace, Path, Sequence[Worker], Follower], Record]


class Saves:
    """Notices a save, and ends the workers of the run that it outdates."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.happened = threading.Event()
        self.outdated: Sequence[Worker] = ()
        self._folders = Project(Path(options.subject).resolve()).build_order()
        self._inputs = {path.resolve() for path in (options.config, options.baseline) if path}
        self._reports = {path.resolve() for view in VIEWS if (path := getattr(options, view))}

    @contextlib.contextmanager
    def noticed(self) -> Iterator[None]:
        begun, over = threading.Event(), threading.Event()

        def notice() -> None:
            # An editor may save by renaming, which a watch on the file itself would not survive.
            places = {*self._folders, *(path.parent for path in self._inputs if not self._within(path))}
            for changes in watchfiles.watch(
                *places, watch_filter=self._is_input, stop_event=over, step=20, rust_timeout=20, yield_on_timeout=True
            ):
                begun.set()
                if changes:
                    self.happened.set()
                    for worker in self.outdated:
                        worker.kill()

        thread = threading.Thread(target=notice, daemon=True)
        thread.start()
        while not begun.wait(0.05):
            if not thread.is_alive():
                raise NoVerdict(f"cannot watch {self._folders[-1]}")
        try:
            yield
        finally:
            over.set()
            thread.join()

    def is_clutter(self, path: Path) -> bool:
        """A report, or a file such as an editor keeps beside the one that is open."""
        is_report = path in self._reports or any(part.startswith(".staging-") for part in path.parts)
        return is_report or not NO_CLUTTER(watchfiles.Change.modified, path.name)

    def _is_input(self, change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        if self.is_clutter(path) or path.is_dir():
            return False
        return path in self._inputs or any(NO_CLUTTER(change, each) for each in self._within(path))

    def _within(self, path: Path) -> list[str]:
        """Relative to the package, or to one of the workspace that it needs."""
        return [str(path.relative_to(folder)) for folder in self._folders if path.is_relative_to(folder)]


def watch(options: argparse.Namespace, ready_workers: Prepare, check: Check) -> int:
    """Until it is interrupted. The exit code is that of the last run."""
    if not (options.subject and Path(options.subject).is_dir()):
        raise UsageError("--watch needs a folder as its subject")
    if options.update_baseline:
        raise UsageError("--watch cannot go with --update-baseline: each save would excuse what it breaks")
    saves, failed, exit_code = Saves(options), set[str](), NoVerdict.exit_code

    def tell(result: Result) -> None:
        if result.clause in failed and not saves.happened.is_set():
            outcome = "fixed" if result.status == "pass" else result.message
            announce(inert(f"{result.clause} ({result.place}): {outcome}"))

    with contextlib.suppress(KeyboardInterrupt), saves.noticed():
        saves.happened.set()
        while True:
            with ready_workers(options) as (scratch, workers):  # Before the save, so that the run need not wait.
                head_start = HeadStart(options, scratch, workers)
                if not saves.happened.is_set():
                    head_start.take(saves.is_clutter)
                saves.happened.wait()
                saves.happened.clear()
                saves.outdated, exit_code = workers, NoVerdict.exit_code
                options.withdrawn = withdraw(path for view in VIEWS if (path := getattr(options, view)))
                follower = Follower(failed, tell, saves.happened.is_set, head_start.installed())
                try:
                    record = check(options, scratch, workers, follower)
                except GateError as error:
                    exit_code = error.exit_code
                    announce(complaint(error))
                else:
                    if record.was_interrupted:
                        break
                    if saves.happened.is_set():
                        continue
                    exit_code = record.exit_code
                    failed = {
                        each.clause for each in record.results if each.status == "fail" and each.blame == "subject"
                    }
                saves.outdated = ()
            announce("Waiting for a save. Ctrl-C ends it.")
    return exit_code
