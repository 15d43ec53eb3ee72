"""The clauses, read from clauses/*.toml. Standard library only, so that `dsh-conform clauses` starts at once."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from dsh_conformance.contract.contracts import CONTRACTS
from dsh_conformance.modes import MODES, ContractName, Mode

AREAS = (
    *("package", "boot", "engine", "search", "limits", "list", "read", "turn", "cost"),
    *("text-tool", "any-tool", "backend", "storage"),
)
Level = Literal["must", "should"]
# Each stage has a harness of its own: the least that the subject needs, a shipped one, one with no sessionQuery, none.
Stage = Literal["main", "turn", "no-service", "package"]

STAYS_UP = "boot.stays-up"
CASES = "case"


class Clause(NamedTuple):
    id: str
    level: Level
    promise: str
    why: str
    fix: str
    source: str
    needs: list[str]  # It applies to each role that has all these traits; see contracts.py.
    only_should_for: Sequence[ContractName] = ()  # The contracts under which a must is a should.
    stage: Stage = "main"
    modes: Literal["all", "scan", "index", "first-search", "startup", "each-engine", "once"] = "all"
    basic: bool = False  # Where one error ends many checks, it is shown under this clause.
    fits: str | None = None  # A pattern for the failures that `fix` is about. Default: wrong answers, and no errors.
    wiring: bool = False  # If it fails, no other check would mean anything.
    watches: bool = False  # It is about traces, which are looked for after every other check too.
    disruptive: bool = False  # It restarts a service, which a faulty subject may not survive, so it runs last.
    inherited: bool = False  # It checks a read that a backend may inherit from the harness.
    generated: bool = False
    opening: bool = False  # When the index opens may make a difference to it.
    cost: int = 1  # Roughly its time, in ordinary checks. A boot takes four. Only the sharing out of lanes uses it.

    @property
    def area(self) -> str:
        return self.id.partition(".")[0]

    @property
    def contracts(self) -> list[ContractName]:
        """Those under which it may apply. None for a clause about every subject."""
        possible = [name for name, contract in CONTRACTS.items() if set(self.needs) <= contract.possible_traits]
        return possible if self.needs else []

    @property
    def is_about_opening(self) -> bool:
        """Whether a default run checks it under `startup` too."""
        return self.opening or self.wiring or self.watches or self.basic or self.modes == "startup"

    def fix_fits(self, failure: str, is_error: bool) -> bool:
        return not is_error if self.fits is None else bool(re.search(self.fits, failure, re.I))

    def level_under(self, contract: ContractName) -> Level:
        return "should" if contract in self.only_should_for else self.level

    @property
    def open_at(self) -> list[Mode]:
        return self.modes_among(MODES)

    def modes_among(self, claimed: Sequence[Mode]) -> list[Mode]:
        """The modes in which it is checked. None where the mode plays no part."""
        if self.stage in ("package", "no-service") or self.modes == "once":
            return []
        scan: list[Mode] = [mode for mode in claimed if mode == "never"]
        index: list[Mode] = [mode for mode in claimed if mode != "never"]
        groups = {"all": list(claimed), "scan": scan, "index": index, "each-engine": scan + index[:1]}
        return groups.get(self.modes, [mode for mode in claimed if mode == self.modes])


@cache
def clauses() -> dict[str, Clause]:
    found: dict[str, Clause] = {}
    for area in AREAS:
        tables = tomllib.loads((Path(__file__).with_name("clauses") / f"{area}.toml").read_text(encoding="utf-8"))
        defaults = tables.pop("defaults")
        found |= {f"{area}.{name}": Clause(f"{area}.{name}", **defaults | table) for name, table in tables.items()}
    return found


# Stands for each case that a subject's config brings.
ANY_CASE = Clause(
    f"{CASES}.*",
    "must",
    promise="The subject answers as its own case of this name says.",
    why="",
    fix="",
    source="",
    needs=["reads-store"],
    modes="each-engine",
)


def clause_of(clause_id: str) -> Clause:
    return ANY_CASE._replace(id=clause_id) if clause_id.startswith(f"{CASES}.") else clauses()[clause_id]


def place_in_contract(clause_id: str) -> tuple[int, str]:
    """For sorting. Cases come last."""
    return places().get(clause_id, len(places())), clause_id


@cache
def places() -> dict[str, int]:
    return {clause_id: place for place, clause_id in enumerate(clauses())}
