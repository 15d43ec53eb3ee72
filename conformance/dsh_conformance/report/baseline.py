"""Known failures. A baseline can only shrink by itself: an entry that no longer fails is a failure."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from packaging.version import Version
from pydantic import AfterValidator, Field

from dsh_conformance.contract.registry import STAYS_UP, clauses
from dsh_conformance.errors import UsageError
from dsh_conformance.files import TomlTable, read_text, read_toml
from dsh_conformance.modes import Mode
from dsh_conformance.report.record import Record, Result
from dsh_conformance.report.text import Cleaner

HEADING = "# Known failures for dsh-conform. An entry that no longer fails makes the run fail.\nversion = 1\n"


class Known(TomlTable):
    """One clause that is known to fail on one harness version, in one mode."""

    clause: str
    dsh: Annotated[str, AfterValidator(lambda version: str(Version(version)))]
    open_at: Mode | None = None
    """Left out for a clause in which the mode plays no part."""
    reason: Annotated[str, Field(pattern=r"\S")]

    @property
    def key(self) -> tuple[str, str, str | None]:
        return (self.clause, self.dsh, self.open_at)


class Baseline(TomlTable):
    """The failures that dsh-conform check --baseline lets pass."""

    version: Literal[1] = 1
    """The format of this file."""
    subject: str | None = None
    """The package that the entries are about. A run on another is refused."""
    known: list[Known] = []


def load(path: Path, may_be_missing: bool = False) -> Baseline:
    return Baseline() if may_be_missing and not path.exists() else read_toml(path, Baseline)


def require_same_subject(baseline: Baseline, record: Record, path: Path) -> None:
    if record.results and baseline.subject not in (None, record.subject.name):
        raise UsageError(f"{path} is the baseline of {baseline.subject}, and this run checked {record.subject.name}")


def key_of(result: Result) -> tuple[str, str, str | None]:
    # Two executables of one version are told apart by a suffix, and share their entries.
    return (result.clause, result.dsh.partition("#")[0], result.open_at)


def is_excusable(result: Result) -> bool:
    """After a failed wiring check or a crash, other checks never ran, or showed nothing."""
    is_fundamental = clauses()[result.clause].wiring or result.clause == STAYS_UP
    return result.status == "fail" and result.blame == "subject" and not is_fundamental


def is_complete(record: Record) -> bool:
    stopped = (result for result in record.results if result.status == "fail" and result.blame == "subject")
    return not record.errors and all(map(is_excusable, stopped)) and all(r.status != "error" for r in record.results)


@dataclass(frozen=True)
class Coverage:
    """A run says nothing about entries for the versions, modes and clauses that its flags left out."""

    record: Record
    selected: Collection[str]
    narrowed: bool

    def staleness(self, entry: Known) -> str | None:
        """Why the entry no longer holds, if this run shows so."""
        results = [result for result in self.record.results if key_of(result) == entry.key]
        if entry.clause not in clauses():
            return "there is no such clause"
        if any(is_excusable(result) or result.status == "error" for result in results):
            return None
        if results:
            return {"pass": "it passes now", "not-applicable": "it does not apply"}.get(
                results[0].status, "it cannot be excused"
            )
        in_mode = not self.narrowed or entry.open_at in (None, *self.record.open_at)
        is_covered = entry.dsh in self.record.dsh and entry.clause in self.selected and in_mode
        return "no such check ran" if is_covered and is_complete(self.record) else None


def applied(baseline: Baseline, coverage: Coverage, cleaner: Cleaner) -> Record:
    reasons = {entry.key: cleaner.line(entry.reason) for entry in baseline.known}
    results = [
        result.model_copy(update={"status": "known", "reason": reasons[key_of(result)]})
        if is_excusable(result) and key_of(result) in reasons
        else result
        for result in coverage.record.results
    ]
    stale = [
        cleaner.line(f"{' '.join(filter(None, entry.key))}: {why}. Remove the entry, or run --update-baseline.")
        for entry in baseline.known
        if (why := coverage.staleness(entry))
    ]
    return coverage.record.model_copy(update={"results": results, "stale": stale}).decided()


def updated_text(path: Path, baseline: Baseline, coverage: Coverage) -> str:
    """The file without its stale entries and with the new failures. All else stays as it was written."""
    import tomlkit  # Late: only an update needs it.

    document = tomlkit.parse(
        read_text(path) if path.exists() else f'{HEADING}subject = "{coverage.record.subject.name}"\n'
    )
    entries = document.setdefault("known", tomlkit.aot())
    for position in reversed(range(len(baseline.known))):
        if coverage.staleness(baseline.known[position]):
            del entries[position]
    listed = {entry.key for entry in baseline.known}
    for result in coverage.record.results:
        if is_excusable(result) and result.counts(coverage.record.strict) and key_of(result) not in listed:
            listed.add(key_of(result))
            fields = zip(("clause", "dsh", "open_at", "reason"), (*key_of(result), result.message), strict=True)
            entries.append({name: value for name, value in fields if value})
    if not entries:
        del document["known"]
    return tomlkit.dumps(document)
