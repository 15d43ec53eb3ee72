"""An SVG badge."""

from dsh_conformance.report import summary
from dsh_conformance.report.record import Record
from dsh_conformance.templating import render_template

COLOURS = {"pass": "#1a7f37", "fail": "#cf222e", "error": "#6e7781"}
QUALIFIED_COLOUR = "#9a6700"


def render(record: Record) -> str:
    text, colour = summary.VERDICT_LABELS[record.verdict].lower(), COLOURS[record.verdict]
    # A badge is seen without its report, so it must not promise more than was checked.
    known = len({result.clause for result in record.results if result.status == "known"})
    limits = ["partial"] * summary.is_partial(record) + [f"{known} known"] * bool(known)
    if record.verdict == "pass" and limits:
        text, colour = f"pass ({', '.join(limits)})", QUALIFIED_COLOUR
    return render_template("badge.svg", label="dsh conformance", text=text, colour=colour)
