"""Known failures. A baseline can only shrink by itself: an entry that no longer fails is a failure."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from packaging.version import Version
from pydantic import AfterValidator, Field

from dsh_conformance.contract.registry import STAYS_UP, clause_of, clauses
from dsh_conformance.errors import UsageError
from dsh_conformance.files import TomlTable, read_text, read_toml
from dsh_conformance.modes import Mode
from dsh_conformance.report.record import Record, Result
from dsh_conformance.report.text import Cleaner
lazy from dsh_conformance.report.baseline_text import BaselineText

HEADING = "# Known failures for dsh-conform. An entry that no longer fails makes the run fail.\n"
FORMAT = 2
Key = tuple[str, str, str | None]


class Known(TomlTable):
    """One clause that is known to fail on one harness version, in one mode."""

    clause: str
    dsh: Annotated[str, AfterValidator(lambda version: str(Version(version)))]
    open_at: Mode | None = None
    """Left out for a clause in which the mode plays no part."""
    reason: Annotated[str, Field(pattern=r"\S")]
    ways: list[str] | None = None
    """The ways in which it fails, as --update-baseline names them. Left out, as in format 1, it may fail in any."""
    examples: str | None = None
    """For a generated clause: the seed that showed the failure. A pass on other examples does not outdate the entry."""

    @property
    def key(self) -> Key:
        is_modeless = self.clause in clauses() and clauses()[self.clause].modes == "once"
        return (self.clause, self.dsh, None if is_modeless else self.open_at)


class Baseline(TomlTable):
    """The failures that dsh-conform check --baseline lets pass."""

    version: Literal[1, 2] = 1
    """The format of this file."""
    subject: str | None = None
    """The package that the entries are about. A run on another is refused."""
    known: list[Known] = []


def load(path: Path, may_be_missing: bool = False) -> Baseline:
    return Baseline() if may_be_missing and not path.exists() else read_toml(path, Baseline)


def require_same_subject(baseline: Baseline, record: Record, path: Path) -> None:
    if record.results and baseline.subject not in (None, record.subject.name):
        raise UsageError(
            f"{path} is the baseline of {baseline.subject}, and this run checked {record.subject.name}. "
            "--no-baseline leaves it out"
        )


def key_of(result: Result) -> Key:
    # Two executables of one version are told apart by a suffix, and share their entries.
    return (result.clause, result.dsh.partition("#")[0], result.open_at)


def examples_of(record: Record) -> str:
    return f"seed {record.seed}{', thorough' * record.thorough}"


def is_excusable(result: Result) -> bool:
    """After a failed wiring check or a crash, other checks never ran, or showed nothing."""
    is_fundamental = clause_of(result.clause).wiring or result.clause == STAYS_UP
    return result.status == "fail" and result.blame == "subject" and not is_fundamental


def is_complete(record: Record) -> bool:
    stopped = (result for result in record.results if result.status == "fail" and result.blame == "subject")
    return not record.has_gaps and all(map(is_excusable, stopped))


@dataclass(frozen=True)
class Coverage:
    """A run says nothing about entries for the versions, modes and clauses that its flags left out."""

    record: Record
    selected: Collection[str]
    narrowed: bool
    existing: Collection[str]  # The clauses of the contract, and the cases of the config.

    def staleness(self, entry: Known) -> str | None:
        """Why the entry no longer holds, if this run shows so."""
        results = [result for result in self.record.results if key_of(result) == entry.key]
        if entry.clause not in self.existing:
            return "there is no such clause"
        if any(is_excusable(result) or result.status == "error" for result in results):
            return None
        if clause_of(entry.clause).generated and (entry.examples or "seed 0") != examples_of(self.record):
            return None
        if clause_of(entry.clause).watches and self.record.only:  # A check that was left out may leave the trace.
            return None
        if results:
            return {"pass": "it passes now", "not-applicable": "it does not apply"}.get(
                results[0].status, "it cannot be excused"
            )
        in_mode = not self.narrowed or entry.key[2] in (None, *self.record.open_at)
        if entry.open_at == "startup" and self.record.brief_startup:
            return None
        is_covered = entry.dsh in self.record.dsh and entry.clause in self.selected and in_mode
        return "no such check ran" if is_covered and is_complete(self.record) else None


def held_against(result: Result, entry: Known, cleaner: Cleaner) -> Result:
    new = [breach for breach in result.breaches if entry.ways is not None and breach.way not in entry.ways]
    if not new:
        return result.model_copy(update={"status": "known", "reason": cleaner.line(entry.reason)})
    if new[0] is not result.breaches[0]:  # The evidence is about a way that is known.
        blank = dict.fromkeys(("corpus", "steps", "answer", "expected", "actual", "cause", "fix"))
        result = result.model_copy(
            update=blank | {"message": new[0].message, "call": new[0].call, "stack": [], "log": []}
        )
    return result.model_copy(update={"reason": cleaner.line(f"in another way than now: {entry.reason}")})


def applied(baseline: Baseline, coverage: Coverage, cleaner: Cleaner) -> Record:
    # A default run leaves most of `startup` out, so its baseline speaks for that mode too.
    entries: dict[Key, Known]
    entries = {(each.clause, each.dsh, "startup"): each for each in baseline.known if each.open_at == "first-search"}
    entries |= {entry.key: entry for entry in baseline.known}
    results = [
        held_against(result, entries[key_of(result)], cleaner)
        if is_excusable(result) and key_of(result) in entries
        else result
        for result in coverage.record.results
    ]
    stale = [
        cleaner.line(f"{' '.join(filter(None, entry.key))}: {why}. Remove the entry, or run --update-baseline.")
        for entry in baseline.known
        if (why := coverage.staleness(entry))
    ]
    loose = sum(result.status == "known" and entries[key_of(result)].ways is None for result in results)
    return coverage.record.model_copy(update={"results": results, "stale": stale, "loose_entries": loose}).decided()


def updated_text(path: Path, baseline: Baseline, coverage: Coverage) -> str:
    """The file without its stale entries, and with this run's failures. All else stays as it was written."""
    record = coverage.record
    text = BaselineText(
        read_text(path) if path.exists() else f'{HEADING}version = 0\nsubject = "{record.subject.name}"\n'
    )
    text.set_version(FORMAT)
    failures: dict[Key, list[Result]] = {}
    for result in filter(is_excusable, record.results):
        failures.setdefault(key_of(result), []).append(result)
    for position, entry in reversed(list(enumerate(baseline.known))):
        if coverage.staleness(entry):
            text.remove(position)
        elif entry.key in failures:
            text.change(position, ways_seen(failures[entry.key], record, entry))
    listed = {entry.key for entry in baseline.known}
    for key, results in failures.items():
        if key not in listed and results[0].counts(record.strict):
            fields = zip(("clause", "dsh", "open_at", "reason"), (*key, results[0].message), strict=True)
            text.add({name: value for name, value in fields if value} | ways_seen(results, record, None))
    return text.dumps()


def ways_seen(results: list[Result], record: Record, entry: Known | None) -> dict[str, object]:
    """Other examples, and the checks that `--only` left out, may show other ways. Those are kept."""
    clause = clause_of(results[0].clause)
    is_partial = clause.generated or (clause.watches and record.only)
    kept = entry.ways or [] if entry and is_partial else []
    ways = sorted({*kept, *(breach.way for result in results for breach in result.breaches)})
    return {"ways": ways} | ({"examples": examples_of(record)} if clause.generated else {})
