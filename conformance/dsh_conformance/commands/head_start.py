"""What --watch does before a save: it installs the subject as it is, and boots dsh as far as the subject's code."""

import argparse
import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from dsh_conformance.errors import GateError
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.options import Extent, Mounting, part_of
from dsh_conformance.run.briefing import Briefer
from dsh_conformance.run.gate import Installed
from dsh_conformance.run.pool import Worker
from dsh_conformance.run.selection import select
from dsh_conformance.subject.editing import Snapshot, is_packed_plainly
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.prepare import config_for, prepare
from dsh_conformance.subject.project import Project
from dsh_conformance.subject.workspace import is_windows


class HeadStart:
    """Whatever goes wrong here is left for the run to meet and report."""

    def __init__(self, options: argparse.Namespace, scratch: Path, workers: Sequence[Worker]) -> None:
        self._options, self._scratch, self._workers = options, scratch, workers
        self._taken: tuple[Snapshot, Subject] | None = None

    def take(self, is_clutter: Callable[[Path], bool]) -> None:
        options, project = self._options, Project(Path(self._options.subject).resolve())
        with contextlib.suppress(GateError, OSError):
            for worker in self._workers:
                worker.get_ready()
            # On Windows, --no-pack copies the dependencies, so an edit to one would be missed.
            can_follow = not is_windows() if options.no_pack else is_packed_plainly(project)
            if options.container or not can_follow:
                return
            snapshot, config = Snapshot(project, is_clutter), config_for(options.subject, options.config)
            selected = select(options.only, [case.name for case in config.case])
            subject = prepare(options.subject, config, self._scratch / "ahead", pack=not options.no_pack)
            if snapshot.is_current():  # Else a build may have been half done as it was packed.
                briefer = Briefer(part_of(options, Mounting), part_of(options, Extent), selected, self._scratch)
                briefer.brief(self._workers, subject, find_runtime(next(iter(options.dsh), None), self._scratch))
                self._taken = snapshot, subject

    def installed(self) -> Installed | None:
        """The subject as it has been saved, if the head start is still of use."""
        if self._taken is None:
            return None
        snapshot, subject = self._taken
        with contextlib.suppress(GateError, OSError):
            if subject.folder and (edited := snapshot.carry_edits_to(subject.folder)) is not None:
                return Installed(subject.model_copy(update={"digest": None}) if edited else subject, edited)
        return None
