"""An SVG badge."""

from dsh_conformance.report import summary
from dsh_conformance.report.record import Record
from dsh_conformance.templating import render_template

COLOURS = {"pass": "#1a7f37", "fail": "#cf222e", "error": "#6e7781"}
QUALIFIED_COLOUR = "#9a6700"


def render(record: Record) -> str:
    # A badge is seen without its report, so it must not promise more than was checked.
    is_qualified = record.verdict == "pass" and summary.reservations(record)
    return render_template(
        "badge.svg",
        label="dsh conformance",
        text=summary.verdict(record).lower(),
        colour=QUALIFIED_COLOUR if is_qualified else COLOURS[record.verdict],
        grounds=summary.grounds(record),
    )
