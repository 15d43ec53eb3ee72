"""Which clauses a run is about, and which modules hold their checks. Standard library only: it runs first."""

import difflib
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dsh_conformance.contract.registry import ANY_CASE, CASES, Clause, clause_of, clauses
from dsh_conformance.errors import UsageError
from dsh_conformance.modes import MODES, Mode

CHECKS = Path(__file__).parent.parent / "checks"
# A worker with fewer checks would not earn its own boot.
LEAST_SHARE = 12


def select(patterns: Sequence[str], cases: Iterable[str] = ()) -> list[Clause]:
    """Of the contract's clauses and the cases with these names."""
    known = clauses() | {f"{CASES}.{name}": clause_of(f"{CASES}.{name}") for name in cases}
    for pattern in patterns:
        if not any(fnmatchcase(clause_id, pattern) for clause_id in known):
            if pattern.startswith(CASES) and len(known) == len(clauses()):
                raise UsageError(f"no clause matches {pattern!r}: the config has no [[case]]")
            areas = {f"{clause.area}.*" for clause in known.values()}
            nearest = difflib.get_close_matches(pattern, [*known, *areas], n=1, cutoff=0)[0]
            raise UsageError(
                f"no clause matches {pattern!r}; did you mean {nearest!r}? `dsh-conform clauses` lists them"
            )
    return matching(known.values(), patterns)


def foresee(patterns: Sequence[str]) -> list[Clause]:
    """All that `select` may give, before the config has been read."""
    may_be_case = [each for each in patterns or ["*"] if f"{CASES}.".startswith(re.split(r"[*?\[]|(?<=\.)", each)[0])]
    return matching(clauses().values(), patterns) + [ANY_CASE] * bool(may_be_case)


def most_lanes(patterns: Sequence[str], open_at: Sequence[Mode]) -> int:
    tasks = [(each.stage, mode) for each in foresee(patterns) for mode in each.modes_among(open_at or MODES) or (None,)]
    return max(len(set(tasks)), len(tasks) // LEAST_SHARE)


def matching(known: Iterable[Clause], patterns: Sequence[str]) -> list[Clause]:
    return [clause for clause in known if any(fnmatchcase(clause.id, each) for each in patterns or ["*"])]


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
