"""Turns the way in which a check went into a result."""

import re
import shutil
import traceback
from dataclasses import dataclass, field, replace
from pathlib import Path

from dsh_conformance.contract.expect import NotApplicable, Violation
from dsh_conformance.contract.registry import Clause
from dsh_conformance.contract.ways import steady, way_of
from dsh_conformance.drivers.activation import gist
from dsh_conformance.drivers.calls import NotRun
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.transcript import Transcript, abridged
from dsh_conformance.errors import GateError
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.report.record import Breach, Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.plan import Lane
from dsh_conformance.run.results import bare_result
from dsh_conformance.subject.case_text import as_toml

LEAST_FREE_BYTES = 2**20
SHOWN_STEPS, SHOWN_FRAMES, SHOWN_LOG_LINES = 12, 6, 8
MOST_BREACHES = 100
FRAME = re.compile(r"\s+at ")
INSTALLED = re.compile(r"file://\S*?/node_modules/")
FOREIGN_FRAME = re.compile(r"node:|/snapshot/|dsh-conform-probe|<anonymous>\)?$|\(index \d+\)")


@dataclass
class Attempt:
    """One run of a check: the breaches that it met, each with what had happened by then, and what ended it."""

    rig: Rig
    breaches: list[tuple[Violation, Transcript]] = field(default_factory=list)
    ending: BaseException | None = None

    def note(self, violation: Violation) -> None:
        if len(self.breaches) == MOST_BREACHES:
            raise violation
        self.breaches.append((violation, replace(self.rig.transcript, steps=list(self.rig.transcript.steps))))

    def end(self, ending: BaseException | None) -> Attempt:
        self.ending = ending
        if isinstance(ending, Violation):
            self.breaches.append((ending, self.rig.transcript))
        return self

    @property
    def is_clean(self) -> bool:
        return self.ending is None and not self.breaches


def judge(clause: Clause, lane: Lane, attempt: Attempt, cleaner: Cleaner) -> Result:
    rig, ending, breaches = attempt.rig, attempt.ending, attempt.breaches
    dsh = rig.setup.runtime.label
    if isinstance(ending, HarnessDown):
        breaches = [crash(ending, rig.transcript), *breaches]
    if breaches and not is_disk_full(rig):
        # Any other exception is the check's own stumble over the wrong answer.
        cut_short = cleaner.line(str(ending)) if isinstance(ending, GateError | NotRun | OSError) else None
        found = evidence(clause, lane, breaches, cleaner) | {"cut_short": cut_short}
        return bare_result(clause, dsh, lane, "fail").model_copy(update=found)
    if attempt.is_clean:
        return bare_result(clause, dsh, lane, "pass")
    if isinstance(ending, NotApplicable) and not breaches:
        return bare_result(clause, dsh, lane, "not-applicable", cleaner.line(str(ending)))
    return bare_result(clause, dsh, lane, "error", cleaner.line(obstacle(ending or breaches[0][0], rig)))


def crash(down: HarnessDown, transcript: Transcript) -> tuple[Violation, Transcript]:
    cause = f"{down}. {gist(down.stderr)}".removesuffix(". ")
    happening = str(down).partition(" during ")[0]
    logged = [line for line in down.stderr.splitlines() if line.strip() and not FRAME.match(line)]
    at_the_end = replace(transcript, error=happening, stack=down.stderr, log=logged[-SHOWN_LOG_LINES:])
    return Violation("the harness", "it to keep running", cause), at_the_end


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


def own_frames(stack: str) -> list[str]:
    frames = [each.strip() for each in stack.splitlines() if FRAME.match(each)]
    return [INSTALLED.sub("", each) for each in frames if not FOREIGN_FRAME.search(each)][:SHOWN_FRAMES]


def evidence(
    clause: Clause, lane: Lane, breaches: list[tuple[Violation, Transcript]], cleaner: Cleaner
) -> dict[str, object]:
    """That of the first breach in full, and each way in which the clause is broken."""
    line = cleaner.line
    ways: dict[str, Breach] = {}
    for each, then in breaches:
        way = way_of(each, lambda text: line(text, 20_000), clause.generated)
        message = f"{line(each.what, 200)}: expected {line(each.expected, 200)}, got {line(each.actual, 400)}"
        message += f". {each.remark}" if each.remark else ""
        ways.setdefault(way, Breach(way=way, message=message, call=then.call and line(then.call, 200)))
    (violation, transcript), first = breaches[0], next(iter(ways.values()))
    error = transcript.error or (violation.actual if violation.actual.startswith("the error ") else None)
    is_off_topic = bool(error) or violation.what.startswith("the shape")
    fix_fits = clause.fix_fits(f"{first.message} openAt {lane.open_at}", is_off_topic)
    return {
        "blame": "subject",
        "message": first.message,
        "corpus": [line(each, 300) for each in transcript.corpus_lines()],
        "steps": [line(each, 200) for each in abridged(transcript.steps, SHOWN_STEPS)],
        "call": first.call,
        "answer": transcript.answer and line(transcript.answer, 1200),
        "expected": line(violation.expected),
        "actual": line(violation.actual, 800),
        "breaches": list(ways.values()),
        "cause": steady(line(error, 400)) if error and not transcript.was_provoked else None,
        "stack": [line(each, 300) for each in own_frames(transcript.stack or "")],
        "log": [line(each, 300) for each in transcript.log],
        "fix": violation.remark or (clause.fix if clause.fix and fix_fits else None),
        "case": [line(each, 5000) for each in as_toml(clause.id.replace(".", "-"), transcript.case)]
        if transcript.case
        else [],
    }
