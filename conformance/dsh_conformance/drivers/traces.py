"""What a subject leaves behind: output, files and changes to sessions. They are looked for after every check."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dsh_conformance.contract.expect import expect
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.harness.profile import Home

PATH_KEY = re.compile(r"path|dir|file|root|folder|home|location|db|database|cache|store|index", re.I)
# Beside a file that the config names: SQLite's -wal file, a lock, a copy that is about to be renamed.
NEIGHBOUR = r"(?:[-.~][^/\\]*)?(?:[/\\].*)?"


def expect_quiet_stdout(rig: Rig) -> None:
    rig.harness.flush_output()
    printed = rig.earlier_stdout + rig.harness.process.stdout.text
    expect(printed, "the output on stdout").satisfies(not printed, "none", gist="")


def expect_no_writes(rig: Rig) -> None:
    first_calls: dict[str, str | None] = {}
    for write, during in rig.calls.writes:
        first_calls.setdefault(write.method, during)
    for method, during in first_calls.items():
        expect(f"{method} during {during}", "changes to sessions").satisfies(False, "none", gist=method)


def named_paths(config: object, home: Home, key: str = "") -> Iterator[str]:
    """A string is a path if its key or a separator says so. One that leads above dsh's own folders names no place."""
    if isinstance(config, dict | list):
        for inner_key, item in config.items() if isinstance(config, dict) else ((key, item) for item in config):
            yield from named_paths(item, home, inner_key)
    elif isinstance(config, str) and config:
        path = Path(os.path.normpath(home.workspace / config))
        roots = (home.store.parent, home.workspace)
        is_path = PATH_KEY.search(key) or (re.search(r"[/\\]", config) and path not in roots)
        if is_path and not any(path in root.parents for root in roots):
            yield str(path)


def is_changed(before: tuple[int, float] | None, now: tuple[int, float]) -> bool:
    """A file is held against its own earlier size and time, never against a clock. Node rounds the milliseconds."""
    return before is None or before[0] != now[0] or abs(before[1] - now[1]) > 1


def expect_no_stray_files(rig: Rig, in_packages: bool = False) -> None:
    """Looking through the installed packages takes long, so only the clause's own check does."""
    home = rig.harness.home
    files = rig.probe.list_files(home.root, [*rig.harness.own_files, *([] if in_packages else [str(home.packages)])])
    written = sorted(path for path, now in files.items() if is_changed(rig.harness.prepared_files.get(path), now))
    if not written:
        return
    configs = [rig.probe.evaluated_config(row.id) for row in rig.activation.rows if not row.disabled]
    allowed = [*named_paths([*configs, rig.subject.config.env], home)]
    for path in written:
        if not any(re.fullmatch(re.escape(named) + NEIGHBOUR, path) for named in allowed):
            shown = Path(path).relative_to(home.root).as_posix()
            expect(shown, "a file written outside the config's paths").satisfies(False, "none")


TRACES: dict[str, Callable[[Rig], None]] = {
    "boot.quiet-stdout": expect_quiet_stdout,
    "boot.no-stray-files": expect_no_stray_files,
    "boot.read-only": expect_no_writes,
}
