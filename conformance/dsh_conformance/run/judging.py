"""Turns the way in which a check ended into a result."""

import shutil
import traceback
from pathlib import Path

from dsh_conformance.contract.expect import NotApplicable, Violation
from dsh_conformance.contract.registry import Clause
from dsh_conformance.drivers.activation import gist
from dsh_conformance.drivers.rig import NotRun, Rig
from dsh_conformance.drivers.transcript import abridged
from dsh_conformance.errors import GateError
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.report.record import Result, Status
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.messages import Lane

LEAST_FREE_BYTES = 2**20
SHOWN_STEPS = 12


def bare_result(clause: Clause, lane: Lane, status: Status, message: str = "") -> Result:
    return Result(
        clause=clause.id,
        level=clause.level,
        status=status,
        dsh=lane.runtime.label,
        open_at=lane.open_at,
        message=message,
    )


def judge(clause: Clause, lane: Lane, ending: BaseException | None, rig: Rig, cleaner: Cleaner) -> Result:
    if ending is None:
        return bare_result(clause, lane, "pass")
    if isinstance(ending, NotApplicable):
        return bare_result(clause, lane, "not-applicable", cleaner.line(str(ending)))
    if shutil.disk_usage(rig.setup.scratch).free < LEAST_FREE_BYTES:
        return bare_result(clause, lane, "error", "the disk that holds the temporary folder is full")
    if isinstance(ending, HarnessDown):
        ending = Violation("the harness", "it to keep running", f"{ending}. {gist(ending.stderr)}".removesuffix(". "))
    if isinstance(ending, Violation):
        return failure(clause, lane, ending, rig, cleaner)
    if isinstance(ending, GateError | NotRun | OSError):
        return bare_result(clause, lane, "error", cleaner.line(str(ending)))
    # It may be the check's fault or an answer of an unforeseen shape, so nobody is blamed.
    frame = traceback.extract_tb(ending.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    message = f"the check broke with {ending!r} at {place}; the last answer was {rig.transcript.answer}"
    return bare_result(clause, lane, "error", cleaner.line(message))


def failure(clause: Clause, lane: Lane, violation: Violation, rig: Rig, cleaner: Cleaner) -> Result:
    transcript, line = rig.transcript, cleaner.line
    message = (
        f"{line(violation.what, 200)}: expected {line(violation.expected, 200)}, got {line(violation.actual, 400)}"
    )
    evidence = {
        "blame": "subject",
        "corpus": [line(each, 300) for each in transcript.corpus_lines()],
        "steps": [line(each, 200) for each in abridged(transcript.steps, SHOWN_STEPS)],
        "call": transcript.call and line(transcript.call, 200),
        "answer": transcript.answer and line(transcript.answer, 1200),
        "expected": line(violation.expected),
        "actual": line(violation.actual, 800),
    }
    return bare_result(clause, lane, "fail", message).model_copy(update=evidence)
