"""Markdown for a pull request or a step summary. Foreign text stands only in code, where nothing is markup."""

import re

from dsh_conformance.report import summary
from dsh_conformance.report.record import Record

# A pull request comment holds 65,536 characters.
MOST_CHARACTERS = 55_000


def ticks_around(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def inline(text: str) -> str:
    ticks = ticks_around(text, 1)
    return f"{ticks} {text} {ticks}"


def block(text: str) -> str:
    ticks = ticks_around(text, 3)
    return f"{ticks}text\n{text}\n{ticks}"


def render(record: Record) -> str:
    parts = [f"## {summary.verdict(record)}: {inline(summary.title(record))}"]
    parts.append(f"dsh {', '.join(record.dsh) or 'not started'}: {summary.tally(record)}.")
    parts += [block("\n".join(summary.grounds(record)))] if summary.grounds(record) else []
    if record.results:
        table = summary.table(record)
        lines = [["area", *table.columns], ["---", *["---:"] * len(table.columns)]]
        lines += [[area, *map(cell_text, cells)] for area, cells in table.rows.items()]
        parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    for heading, messages in (("No verdict", record.errors), ("Stale baseline", record.stale)):
        parts += [f"### {heading}", block("\n".join(messages))] if messages else []
    findings = summary.findings(record)
    for number, finding in enumerate(findings):
        if sum(map(len, parts)) > MOST_CHARACTERS:
            parts.append(f"{len(findings) - number} more findings are in the JSON and HTML reports.")
            break
        opened = " open" if finding.kind == "fail" and number < 3 else ""
        heading = f"<summary>{finding.label} <code>{finding.first.clause}</code></summary>"
        parts += [f"<details{opened}>{heading}", block(finding.as_text()), "</details>"]
    return "\n\n".join(parts) + "\n"


def cell_text(cell: summary.Cell | None) -> str:
    return "" if cell is None else f"**{cell.text}**" if cell.kind in ("fail", "error") else cell.text
