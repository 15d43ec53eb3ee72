"""dsh-conform clauses."""

import argparse
import json
import shutil
import textwrap
from typing import Any

from dsh_conformance.contract.registry import Clause
from dsh_conformance.run.selection import select

# A link must stay whole.
UNBROKEN: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}


def run(options: argparse.Namespace) -> int:
    selected = select([options.id] if options.id else [])
    width = max(shutil.get_terminal_size().columns, 60)
    if options.json:
        described = [describe(clause) for clause in selected]
        print(json.dumps(described[0] if options.id == selected[0].id else described, indent=2))
    elif options.id:
        print("\n\n".join(explain(clause, width) for clause in selected))
    else:
        for clause in selected:
            print(
                textwrap.fill(
                    clause.promise, width, initial_indent=f"{clause.id:32}{clause.level:8}", subsequent_indent=" " * 40
                )
            )
    return 0


def describe(clause: Clause) -> dict[str, object]:
    fields = ("id", "area", "level", "promise", "why", "fix", "source", "contracts", "open_at")
    return {field: getattr(clause, field) for field in fields}


def explain(clause: Clause, width: int) -> str:
    rows = {"Promise": clause.promise, "Why": clause.why, "Usual fix": clause.fix, "Source": clause.source}
    if clause.open_at:
        rows["openAt"] = ", ".join(clause.open_at)
    lines = (
        textwrap.fill(text, width, initial_indent=f"  {label:11}", subsequent_indent=" " * 13, **UNBROKEN)
        for label, text in rows.items()
    )
    return "\n".join([f"{clause.id} ({clause.level})", *lines])
