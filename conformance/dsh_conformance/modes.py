"""The ways in which a harness is booted and a tool is asked. Standard library only."""

from collections.abc import Sequence
from typing import Literal, get_args

# The values of the index's `openAt`.
Mode = Literal["never", "first-search", "startup"]
MODES: tuple[Mode, ...] = get_args(Mode)

# From the least to the most services: the gate's few rows, and the harness's `sdk` and `web` profiles.
Profile = Literal["small", "stock", "web"]

ContractName = Literal["session-tools", "text-tool", "any-tool", "backend", "storage"]
Scope = Literal["all", "workspace", "session"]
Matching = Literal["words", "substring", "keywords", "ranked"]


def mode_to_survey(modes: Sequence[Mode]) -> Mode | None:
    """With the index on if that is among them: most tools work there, and its lane is the longest."""
    return min(modes, key="never".__eq__, default=None)
