"""The oracle for sessionQuery's filters."""

from typing import Any

from dsh_conformance.contract.oracle import is_substring
from dsh_fixtures.corpus import Session
from dsh_fixtures.logs import EventFacts
from dsh_fixtures.values import Json

Filter = Json


def one_of(kind: str, *values: object) -> Filter:
    return {"kind": kind, "values": list(values)}


def between(kind: str, first: int | None, last: int | None) -> Filter:
    return {"kind": kind} | {key: bound for key, bound in (("from", first), ("to", last)) if bound is not None}


def admits(rule: Filter, value: Any) -> bool:
    if "values" in rule:
        return value in rule["values"]
    return bool(rule.get("from", value) <= value <= rule.get("to", value))


def session_passes(session: Session, filters: list[Filter]) -> bool:
    fields: dict[str, list[Any]] = {
        "id": [session.name],
        "cwd": [session.cwd],
        "created-at": [session.created_at],
        "parent": [session.parent],
        "availability": ["live"] * session.live + ["persisted"] * session.stored,
    }
    return all(any(admits(rule, value) for value in fields[rule["kind"]]) for rule in filters)


def event_passes(event: EventFacts, filters: list[Filter]) -> bool:
    return all(
        is_substring(rule["text"], event.text) if rule["kind"] == "text" else admits(rule, getattr(event, rule["kind"]))
        for rule in filters
    )
