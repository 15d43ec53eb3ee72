"""One page that needs no other file and no network."""

from dsh_conformance.contract.registry import clause_of
from dsh_conformance.report import summary
from dsh_conformance.report.record import Record
from dsh_conformance.templating import render_template


def render(record: Record) -> str:
    return render_template(
        "report.html", record=record, summary=summary, rows=summary.by_clause(record), clause_of=clause_of
    )
