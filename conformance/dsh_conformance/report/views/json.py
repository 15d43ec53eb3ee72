"""The record itself."""

from dsh_conformance.report.record import Record


def render(record: Record) -> str:
    return record.model_dump_json(indent=2) + "\n"
