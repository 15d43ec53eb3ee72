"""What the views show of a record: its findings, its table and its headline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from dsh_conformance.contract.registry import clauses
from dsh_conformance.modes import MODES
from dsh_conformance.report.record import Record, Result, unique

# From the worst to the best.
KINDS = ("fail", "error", "should", "harness", "known", "pass", "n/a")
Kind = Literal["fail", "error", "should", "harness", "known", "pass", "n/a"]
KIND_LABELS = {
    "fail": "FAIL",
    "error": "NOT CHECKED",
    "should": "SHOULD",
    "harness": "HARNESS FAULT",
    "known": "KNOWN",
    "pass": "PASS",
    "n/a": "N/A",
}
COUNT_LABELS = {
    "fail": "failed",
    "error": "not checked",
    "should": "should-breached",
    "harness": "the harness's fault",
    "known": "known",
    "pass": "passed",
    "n/a": "not applicable",
}
VERDICT_LABELS = {"pass": "PASS", "fail": "FAIL", "error": "NO VERDICT"}
NO_MODE = "any mode"
KEEP_IT = "To keep it as a case, add this to dsh-conform.toml:"


def abridged(lines: list[str], most: int = 2) -> list[str]:
    return lines[:most] + [f"and {len(lines) - most} more, in the JSON record"] * (len(lines) > most)


def kind_of(result: Result, strict: bool) -> Kind:
    if result.status == "fail":
        return "harness" if result.blame == "harness" else "fail" if result.counts(strict) else "should"
    return "n/a" if result.status == "not-applicable" else result.status


@dataclass(frozen=True)
class Finding:
    """Results that tell the same story: one clause wherever it failed, and other clauses with the very same message."""

    kind: Kind
    results: list[Result]
    blocked: Sequence[str] = ()  # The clauses that it kept from being checked.

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def label(self) -> str:
        return KIND_LABELS[self.kind]

    @property
    def places(self) -> str:
        results = [result for result in self.results if result.clause == self.first.clause]
        modes = {
            dsh: [r.open_at for r in results if r.dsh == dsh and r.open_at] for dsh in unique(r.dsh for r in results)
        }
        return "; ".join(f"dsh {dsh}" + (f", openAt {', '.join(used)}" if used else "") for dsh, used in modes.items())

    @property
    def evidence(self) -> list[tuple[str, list[str]]]:
        """Labelled lines, in the order in which a reader needs them."""
        first = self.first
        what = first.message.partition(": expected ")[0]
        earlier = first.steps[:-1] if first.steps and first.steps[-1] == first.call else first.steps
        others = unique(result.clause for result in self.results if result.clause != first.clause)
        also = unique(breach.message for breach in first.breaches if breach.message != first.message)
        rows: list[tuple[str, list[str] | list[str | None] | None]] = [
            ("Promise", [first.promise]),
            ("Where", [self.places]),
            ("Corpus", first.corpus),
            ("Steps", earlier),
            ("Call", [first.call]),
            ("Wrong" if first.expected else "Cause", [what if first.expected else first.message]),
            ("Expected", [first.expected]),
            ("Actual", [first.actual]),
            ("Stack", first.stack),
            ("Log", first.log),
            ("Also", abridged(also)),
            ("Cut short", [first.cut_short]),
            ("Known as", [first.reason]),
            ("Usual fix", [first.fix if self.kind != "harness" else None]),
            ("Likewise", [", ".join(others)]),
            ("Blocks", [", ".join(self.blocked)]),
        ]
        told = [(label, [line for line in lines or [] if line]) for label, lines in rows]
        return [(label, lines) for label, lines in told if lines]

    def as_text(self) -> str:
        rows = self.evidence + ([("Repeat it", [self.first.replay])] if self.first.replay else [])
        labelled = [f"{label + ':':11}{line}" for label, lines in rows for line in lines]
        return "\n".join(labelled + ([KEEP_IT, *self.first.case] if self.first.case else []))


def findings(record: Record) -> list[Finding]:
    """The worst first."""
    found: list[Finding] = []
    for result in sorted(
        record.results, key=lambda each: not (each.clause in clauses() and clauses()[each.clause].basic)
    ):
        kind = kind_of(result, record.strict)
        if kind in ("pass", "n/a") or result.blocked_by:
            continue
        alike = (each for each in found if each.kind == kind and is_alike(each.first, result))
        if finding := next(alike, None):
            finding.results.append(result)
        else:
            found.append(Finding(kind, [result], blocked_by(record, result.clause)))
    return sorted(found, key=lambda finding: KINDS.index(finding.kind))


def blocked_by(record: Record, clause_id: str) -> list[str]:
    return unique(result.clause for result in record.results if result.blocked_by == clause_id)


def by_clause(record: Record) -> list[Finding]:
    """Every result, with the modes and versions in which a clause went alike taken together. The worst first."""
    groups: dict[tuple[str, Kind], list[Result]] = {}
    for result in record.results:
        groups.setdefault((result.clause, kind_of(result, record.strict)), []).append(result)
    found = [Finding(kind, results, blocked_by(record, clause_id)) for (clause_id, kind), results in groups.items()]
    return sorted(found, key=lambda finding: KINDS.index(finding.kind))


def is_alike(first: Result, other: Result) -> bool:
    return first.message == other.message or (first.clause == other.clause and first.status != "error")


@dataclass(frozen=True)
class Cell:
    kind: Kind
    text: str


@dataclass(frozen=True)
class Scores:
    columns: list[str]
    rows: dict[str, list[Cell | None]]


def area_of(result: Result) -> str:
    """A backend's inherited reads are scored apart from what it wrote itself."""
    clause = clauses().get(result.clause)
    return result.clause.partition(".")[0] + (" (inherited)" if clause and clause.inherited else "")


def table(record: Record) -> Scores:
    """Areas against modes; or against harness versions, where there are several."""

    def column_of(result: Result) -> str:
        return result.dsh if len(record.dsh) > 1 else result.open_at or NO_MODE

    used = {column_of(result) for result in record.results}
    columns = [column for column in (*record.dsh, *MODES, NO_MODE) if column in used]
    rows = {}
    for area in unique(map(area_of, record.results)):
        results = [result for result in record.results if area_of(result) == area]
        rows[area] = [
            cell([result for result in results if column_of(result) == each], record.strict) for each in columns
        ]
    return Scores(columns, rows)


def cell(results: list[Result], strict: bool) -> Cell | None:
    kinds = [kind_of(result, strict) for result in results]
    if not kinds:
        return None
    worst = min(kinds, key=KINDS.index)
    score = f"{kinds.count('pass')}/{len(kinds) - kinds.count('n/a')}"
    return Cell(
        worst, "n/a" if worst == "n/a" else score if worst == "pass" else f"{score}, {kinds.count(worst)} {worst}"
    )


def title(record: Record) -> str:
    return " ".join(filter(None, [record.subject.name, record.subject.version]))


def tally(record: Record) -> str:
    counts: Counter[str] = Counter(kind_of(result, record.strict) for result in record.results)
    stale = [f"{len(record.stale)} stale in the baseline"] if record.stale else []
    return (
        ", ".join([f"{counts[kind]} {COUNT_LABELS[kind]}" for kind in KINDS if counts[kind]] + stale)
        or "nothing checked"
    )


def has_all_modes(record: Record) -> bool:
    return len(record.open_at) in (0, len(MODES))


def reservations(record: Record) -> list[str]:
    """In a word or two each, what keeps a pass from meaning the whole contract, with no help."""
    known = sum(result.status == "known" for result in record.results)
    unchecked = len(record.subject.unchecked_tools)
    told = {
        "partial": bool(record.only) or not has_all_modes(record),
        "version exempt": record.allow_version,
        f"{known} known": bool(known),
        f"{unchecked} tool{'s' * (unchecked > 1)} unchecked": bool(unchecked),
    }
    return [words for words, holds in told.items() if holds]


def verdict(record: Record) -> str:
    reserved = reservations(record) if record.verdict == "pass" else []
    return VERDICT_LABELS[record.verdict] + (f" ({', '.join(reserved)})" if reserved else "")


def grounds(record: Record) -> list[str]:
    """What the verdict rests on, and how the run falls short of the whole contract."""
    subject, modes = record.subject, ", ".join(record.open_at)
    known = unique(result.clause for result in record.results if result.status == "known")
    searched = [
        f"{each.tool} (scope {each.scope}, matching {each.matching}{', no known limit' * (not each.limit_argument)})"
        for each in subject.search_tools
    ]
    told = {
        f"Checked as {', '.join(subject.contracts)}, on the {subject.profile} profile.": subject.contracts,
        f"Searched with {', '.join(searched)}.": searched,
        f"Tools checked: {', '.join(subject.checked_tools)}.": subject.checked_tools,
        f"Tools that no clause called: {', '.join(subject.unchecked_tools)}.": subject.unchecked_tools,
        f"Held to openAt {modes} only{', which its own patch sets' * subject.sets_open_at}.": not has_all_modes(record),
        "Under startup, only the opening of the index was checked. --thorough checks all.": record.brief_startup,
        f"Only the clauses {', '.join(record.only)} were checked.": record.only,
        "Loaded with --allow-version: dsh skips a bundle whose peer range excludes it.": record.allow_version,
        f"Known failures, which the baseline excuses: {', '.join(known)}.": known,
        "Some baseline entries excuse any failure of their clause. Run --update-baseline once.": record.loose_entries,
        "Should-breaches fail only under --strict.": any(
            kind_of(result, record.strict) == "should" for result in record.results
        ),
    }
    return [line for line, holds in told.items() if holds]
