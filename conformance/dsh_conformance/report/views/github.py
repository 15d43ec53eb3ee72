"""Annotations for GitHub Actions: one workflow command for each finding."""

from dsh_conformance.report import summary
from dsh_conformance.report.record import Record
from dsh_conformance.report.text import inert

COMMANDS = {"fail": "error", "error": "error", "should": "warning"}


def command(name: str, title: str, message: str) -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(
            f"%{ord(character):02X}" if character in "%\r\n" + also else character for character in inert(text)
        )

    return f"::{name} title={escaped(title, ':,')}::{escaped(message)}\n"


def render(record: Record) -> str:
    lines = [command("error", "No verdict", message) for message in record.errors]
    lines += [command("error", "Stale baseline", message) for message in record.stale]
    for finding in summary.findings(record):
        lines.append(
            command(COMMANDS.get(finding.kind, "notice"), f"{finding.label} {finding.first.clause}", finding.as_text())
        )
    if grounds := summary.grounds(record):
        lines.append(command("notice", summary.verdict(record), "\n".join(grounds)))
    return "".join(lines)
