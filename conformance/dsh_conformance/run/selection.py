"""Which clauses a run is about, and which modules hold their checks. Standard library only: it runs first."""

import difflib
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dsh_conformance.contract.registry import Clause, clauses
from dsh_conformance.errors import UsageError

CHECKS = Path(__file__).parent.parent / "checks"


def select(patterns: Sequence[str]) -> list[Clause]:
    for pattern in patterns:
        if not any(fnmatchcase(clause_id, pattern) for clause_id in clauses()):
            areas = {f"{clause.area}.*" for clause in clauses().values()}
            nearest = difflib.get_close_matches(pattern, [*clauses(), *areas], n=1, cutoff=0)[0]
            raise UsageError(
                f"no clause matches {pattern!r}; did you mean {nearest!r}? `dsh-conform clauses` lists them"
            )
    return [clause for clause in clauses().values() if any(fnmatchcase(clause.id, each) for each in patterns or ["*"])]


def modules_for(selected: Iterable[Clause]) -> list[Path]:
    """With those of the wiring checks, which run whatever is selected."""
    modules = {CHECKS / "boot.py", CHECKS / "storage.py", CHECKS / "backend" / "matching.py"}
    for clause in selected:
        folder = CHECKS / "backend" if clause.area == "backend" else CHECKS
        if clause.generated:
            modules.add(folder / "generated.py")
        elif clause.area == "backend":
            modules |= {path for path in folder.glob("[!_]*.py") if path.stem != "generated"}
        else:
            modules.add(folder / f"{'listing' if clause.area == 'list' else clause.area.replace('-', '_')}.py")
    return sorted(modules)
