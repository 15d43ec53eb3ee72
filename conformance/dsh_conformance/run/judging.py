"""Turns the way in which a check ended into a result."""

import shutil
import traceback
from pathlib import Path

from dsh_conformance.contract.expect import NotApplicable, Violation
from dsh_conformance.contract.registry import Clause
from dsh_conformance.drivers.activation import gist
from dsh_conformance.drivers.calls import NotRun
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.transcript import abridged
from dsh_conformance.errors import GateError
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.report.record import Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.plan import Lane
from dsh_conformance.run.results import bare_result

LEAST_FREE_BYTES = 2**20
SHOWN_STEPS = 12


def judge(clause: Clause, lane: Lane, ending: BaseException | None, rig: Rig, cleaner: Cleaner) -> Result:
    dsh = rig.setup.runtime.label
    if ending is None:
        return bare_result(clause, dsh, lane, "pass")
    if isinstance(ending, NotApplicable):
        return bare_result(clause, dsh, lane, "not-applicable", cleaner.line(str(ending)))
    if isinstance(ending, HarnessDown):
        ending = Violation("the harness", "it to keep running", f"{ending}. {gist(ending.stderr)}".removesuffix(". "))
    if isinstance(ending, Violation) and not is_disk_full(rig):
        return failure(clause, lane, ending, rig, cleaner)
    return bare_result(clause, dsh, lane, "error", cleaner.line(obstacle(ending, rig)))


def obstacle(error: BaseException, rig: Rig) -> str:
    """Why the gate could not check."""
    if is_disk_full(rig):
        return "the disk that holds the temporary folder is full"
    if isinstance(error, GateError | NotRun | OSError | HarnessDown | Violation):
        return str(error)
    # It may be the check's fault or an answer of an unforeseen shape, so nobody is blamed.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"the check broke with {error!r} at {place}; the last answer was {rig.transcript.answer}"


def is_disk_full(rig: Rig) -> bool:
    return shutil.disk_usage(rig.setup.scratch).free < LEAST_FREE_BYTES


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
    return bare_result(clause, rig.setup.runtime.label, lane, "fail", message).model_copy(update=evidence)
