"""The record in a terminal."""

from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from dsh_conformance.report import summary
from dsh_conformance.report.record import Record
from dsh_conformance.report.text import inert

STYLES = {
    "fail": "red",
    "error": "magenta",
    "should": "yellow",
    "harness": "cyan",
    "known": "blue",
    "pass": "green",
    "n/a": "dim",
}


class Terminal(Console):
    def __init__(self) -> None:
        super().__init__(highlight=False)

    def on_broken_pipe(self) -> None:
        """rich would exit with 1, which blames the subject."""
        raise BrokenPipeError


def plain(text: str, style: str = "") -> Text:
    """Never parsed as markup."""
    return Text(inert(text), style=style, overflow="fold")


def print_record(record: Record, console: Console) -> None:
    # Foreign text stands inside a frame, so no line of the output can begin with `::`, as a workflow command does.
    for finding in summary.findings(record):
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold", no_wrap=True)
        grid.add_column(overflow="fold")
        for label, lines in finding.evidence:
            grid.add_row(label, plain("\n".join(lines)))
        heading = plain(f"{finding.label} {finding.first.clause} ({finding.first.level})", "bold")
        console.print(Panel(grid, title=heading, title_align="left", border_style=STYLES[finding.kind]))
        if finding.first.case:  # Outside the frame, so that it can be copied. Each line begins with TOML's own syntax.
            console.print(plain("\n".join([f"  {summary.KEEP_IT}", "", *finding.first.case, ""])), soft_wrap=True)
        if finding.first.replay:
            console.print(plain(f"  Repeat it: {finding.first.replay}\n"), soft_wrap=True)
    for heading_text, style, messages in (
        ("Stale baseline", "red", record.stale),
        ("No verdict", "magenta", record.errors),
    ):
        if messages:
            console.print(Panel(plain("\n".join(messages)), title=heading_text, title_align="left", border_style=style))
    if record.results:
        console.print(scores(record))
    for ground in summary.grounds(record):
        console.print(plain(ground, "dim"), soft_wrap=True)
    for kind in ("should", "fail"):  # The worst last, where the eye is.
        for row in (row for row in summary.by_clause(record) if row.kind == kind):
            line = Text.assemble(plain(f"{row.label:6} ", STYLES[row.kind]), plain(f"{row.first.clause}: ", "bold"))
            console.print(line + plain(row.first.message), no_wrap=True, overflow="ellipsis")
    on = f" on dsh {', '.join(record.dsh)}" if record.dsh else ""
    verdict = plain(summary.verdict(record), f"bold {STYLES[record.verdict]}")
    console.print(
        Text.assemble(verdict, plain(f" {summary.title(record)}{on}: {summary.tally(record)}")), soft_wrap=True
    )


def scores(record: Record) -> Table:
    scored = summary.table(record)
    table = Table("area", box=box.ROUNDED)
    for column in scored.columns:
        table.add_column(plain(column), justify="right")
    for area, cells in scored.rows.items():
        table.add_row(area, *(plain(cell.text, STYLES[cell.kind]) if cell else "" for cell in cells))
    return table
