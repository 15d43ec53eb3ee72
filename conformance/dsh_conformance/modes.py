"""The values of the index's `openAt`."""

from typing import Literal, get_args

Mode = Literal["never", "first-search", "startup"]
MODES: tuple[Mode, ...] = get_args(Mode)
