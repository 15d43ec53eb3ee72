"""Writes what a generated check did as a `[[case]]` that can be pasted."""

import json
from dataclasses import astuple, fields

from dsh_conformance.subject.cases import ENTRY_KINDS, CaseSession
from dsh_fixtures.corpus import Entry, Session
from dsh_fixtures.values import Json


def entry_table(entry: Entry) -> Json:
    [key] = [key for key, kind in ENTRY_KINDS.items() if isinstance(entry, kind)]
    pairs = zip(fields(entry), astuple(entry), strict=True)
    return {
        field.name if number else key: value for number, (field, value) in enumerate(pairs) if value != field.default
    }


def session_table(session: Session) -> CaseSession:
    return CaseSession(
        name=session.name,
        entries=[entry_table(entry) for entry in session.entries],
        live=session.live,
        stored=True if session.live and session.stored else None,
        cwd=None if session.cwd == Session.cwd else session.cwd or "",
    )


def inline(value: object) -> str:
    """On one line, with an escape for each character that a terminal would not show."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {inline(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08X}" for each in text)


def as_toml(name: str, case: Json) -> list[str]:
    lines = ["[[case]]"]
    for key, value in ({"name": name} | case).items():
        if key in ("sessions", "steps"):
            lines += [f"{key} = [", *(f"  {inline(item)}," for item in value), "]"] if value else []
        elif key == "arguments" and "null" in json.dumps(value):  # TOML has no null.
            lines.append(f"{key} = {inline(json.dumps(value, ensure_ascii=False))}")
        else:
            lines.append(f"{key} = {inline(value)}")
    return lines
