"""Takes an earlier run's reports away before anything else can go wrong. Standard library only: it runs first."""

import argparse
import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from dsh_conformance.options import BASELINE_NAME, CONFIG_NAME, VIEWS


def withdraw_reports(words: Sequence[str]) -> list[Path]:
    """Removes the files that a `check` command is to write, also if the rest of it is wrong. Returns those it found."""
    if words[:1] != ["check"] or {"-h", "--help"} & set(words):
        return []
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for view in VIEWS:
        parser.add_argument(f"--{view}", nargs="?", type=Path)
    reports, others = parser.parse_known_args(words)
    # A file that is also an input is left for the usage error that it earns.
    inputs = {os.path.realpath(word.partition("=")[2] if word.startswith("--") else word) for word in others}
    unasked = (CONFIG_NAME, BASELINE_NAME)
    found = [
        path
        for path in vars(reports).values()
        if path and os.path.isfile(path) and os.path.realpath(path) not in inputs and path.name not in unasked  # noqa: PTH113
    ]
    for path in found:
        try:
            path.resolve().unlink(missing_ok=True)
        except OSError:  # Its folder may be read-only. If the file is too, writing the report will say so.
            with contextlib.suppress(OSError):
                path.write_bytes(b"")
    return found
