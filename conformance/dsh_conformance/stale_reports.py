"""Takes an earlier run's reports away before anything else can go wrong. Standard library only: it runs first."""

import argparse
import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from dsh_conformance.options import BASELINE_NAME, CONFIG_NAME, VIEWS
from dsh_conformance.streams import is_stream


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
    return withdraw(path for path in vars(reports).values() if path and os.path.realpath(path) not in inputs)


def is_named_like_input(path: Path) -> bool:
    """As after `--json plugin.tgz`, where the flag was taken for a switch."""
    return path.name in (CONFIG_NAME, BASELINE_NAME, "package.json") or path.name.endswith((".tgz", ".tar.gz", ".tar"))


def withdraw(paths: Iterable[Path]) -> list[Path]:
    files = (path for path in paths if os.path.isfile(path))  # noqa: PTH113
    found = [path for path in files if not (is_stream(path) or is_named_like_input(path))]
    for path in found:
        try:
            path.resolve().unlink(missing_ok=True)
        except OSError:  # Its folder may be read-only. If the file is too, writing the report will say so.
            with contextlib.suppress(OSError):
                path.write_bytes(b"")
    return found
