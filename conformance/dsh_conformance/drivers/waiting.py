"""Waiting for what a legal subject may do a little later."""

import time
from collections.abc import Callable
from typing import TypeVar

from dsh_conformance.harness.harness import Host

T = TypeVar("T")


def poll(condition: Callable[[], T], patience: float) -> T:
    """The condition's first true value, or its last one when the time is up."""
    deadline, pause = time.monotonic() + patience, 0.002
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
    return value


def patience_of(host: Host) -> float:
    return host.timeout / 6
