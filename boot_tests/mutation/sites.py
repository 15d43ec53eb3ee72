"""The places in the gate's source at which a check can find fault."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import dsh_conformance
from dsh_conformance.contract.expect import expect

PACKAGE = Path(dsh_conformance.__file__).parent
VERBS = {name for name, _ in inspect.getmembers(expect, inspect.isfunction) if not name.startswith("_")}


class Site(NamedTuple):
    """A call, known by where it ends: Python versions disagree on where a call of several lines begins."""

    file: str
    line: int
    column: int


def name_of(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def sites_in(sources: dict[str, str]) -> dict[Site, str]:
    """Each with its code. A function that returns a Violation is a site wherever it is called."""
    nodes = [(file, node) for file, source in sources.items() for node in ast.walk(ast.parse(source))]
    functions = [node for _, node in nodes if isinstance(node, ast.FunctionDef) and node.returns]
    makers = {"Violation", *(each.name for each in functions if ast.unparse(each.returns) == "Violation")}
    calls = [(file, node) for file, node in nodes if isinstance(node, ast.Call) and name_of(node) in VERBS | makers]
    # An `expect(...)` with no verb can never fire, and must not go unnoticed for that.
    statements = [(file, node.value) for file, node in nodes if isinstance(node, ast.Expr)]
    calls += [(file, node) for file, node in statements if isinstance(node, ast.Call) and name_of(node) == "expect"]
    return {Site(file, call.end_lineno, call.end_col_offset): ast.unparse(call) for file, call in calls}


@cache
def sites() -> dict[Site, str]:
    paths = [path for folder in ("checks", "drivers") for path in (PACKAGE / folder).rglob("*.py")]
    return sites_in({path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in paths})


def calls_under_way(frame: FrameType | None) -> Iterator[Site]:
    """Those in the gate's own code, from the innermost."""
    while frame:
        path = Path(frame.f_code.co_filename)
        if path.is_relative_to(PACKAGE):
            _, line, _, column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
            yield Site(path.relative_to(PACKAGE).as_posix(), line, column)
        frame = frame.f_back
