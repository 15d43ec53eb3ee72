"""A process that does what the gate asks for, one request at a time."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from typing import TextIO

from dsh_conformance.run.checking import Checker, Checks
from dsh_conformance.run.messages import Briefing, Message, Request
lazy from dsh_conformance.run.collecting import with_checks


class Desk:
    def __init__(self) -> None:
        self._checker: Checker | None = None

    def answer(self, line: str, checks: Checks | None) -> Message | None:
        """A briefing gets no answer, and only a check needs `checks`."""
        request = Request.model_validate_json(line)
        if request.briefing:
            self._take(request.briefing)
        if self._checker and request.survey:
            return self._checker.survey(request.survey)
        if self._checker and checks and request.check:
            return self._checker.check(request.check, checks)
        return None

    def close(self) -> None:
        if self._checker:
            self._checker.close()

    def _take(self, briefing: Briefing) -> None:
        if self._checker is None or self._checker.context != briefing.context:
            self.close()
            self._checker = Checker(briefing.context)
        self._checker.boot_ahead(briefing)


@contextlib.contextmanager
def private_streams() -> Iterator[tuple[TextIO, TextIO]]:
    """Stdin, and a stdout that no stray print can reach."""
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answers, open(0, encoding="utf-8", closefd=False) as lines:
        os.dup2(2, 1)
        yield lines, answers


def main() -> int:
    """Its arguments are the patterns of `--only`."""
    with private_streams() as (lines, answers):
        return serve(lines, answers)


def serve(lines: TextIO, answers: TextIO) -> int:
    desk = Desk()
    desk.answer(lines.readline() or "{}", None)  # Before pytest is imported, so that a harness boots meanwhile.

    def loop(checks: Checks) -> None:
        # Hypothesis asks for a full collection, which need not go through all that has been imported.
        gc.freeze()
        gc.enable()
        for line in lines:
            if answer := desk.answer(line, checks):
                print(answer.model_dump_json(), file=answers, flush=True)

    return with_checks(sys.argv[1:], loop)
