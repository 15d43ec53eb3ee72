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
    """With the wiring checks, which run whatever is selected. An area has a module or a folder of its name."""
    modules = {CHECKS / "wiring.py"}
    for clause in selected:
        name = "listing" if clause.area == "list" else clause.area.replace("-", "_")
        folder = CHECKS / name if (CHECKS / name).is_dir() else None
        if clause.generated:  # These are apart, so that other checks need not import Hypothesis.
            modules.add((folder or CHECKS) / "generated.py")
        elif folder:
            modules |= {path for path in folder.glob("[!_]*.py") if path.stem != "generated"}
        else:
            modules.add(CHECKS / f"{name}.py")
    return sorted(modules)
