"""One page that needs no other file and no network."""

from dsh_conformance.contract.registry import clauses
from dsh_conformance.report import summary
from dsh_conformance.report.record import Record
from dsh_conformance.templating import render_template


def render(record: Record) -> str:
    rows = [summary.Finding(summary.kind_of(result, record.strict), [result]) for result in record.results]
    rows.sort(key=lambda row: summary.KINDS.index(row.kind))
    return render_template("report.html", record=record, summary=summary, rows=rows, clauses=clauses())
