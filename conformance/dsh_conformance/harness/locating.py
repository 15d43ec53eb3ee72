"""Finds a dsh executable: the pinned wheel, another version in the user's cache, or a path."""

import importlib.metadata
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from packaging.version import InvalidVersion, Version

from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.harness.releases import NPM_ENTRY, WHEEL, cached, executable_in, suitable_node
from dsh_conformance.harness.runtime import Runtime


def find_runtime(wanted: str | None, scratch: Path, report: Callable[[str], None] = lambda _: None) -> Runtime:
    pinned = importlib.metadata.distribution(WHEEL)
    try:
        version = str(Version(wanted or pinned.version))
    except InvalidVersion:
        return runtime_at(wanted or "", scratch)
    site = Path(str(pinned.locate_file(""))) if version == pinned.version else cached(version, scratch, report)
    if executable := executable_in(site):
        return Runtime(label=version, executable=executable)
    if not (site / NPM_ENTRY).is_file():
        raise NoVerdict(f"harness {version} in {site} holds no dsh executable")
    return drivable(Runtime(label=version, executable=site / NPM_ENTRY, node=suitable_node(version, scratch)), scratch)


def runtime_at(path: str, scratch: Path) -> Runtime:
    executable = shutil.which(path) or shutil.which(str(Path(path).absolute()))
    if executable is None:
        raise UsageError(f"--dsh {path}: neither a version such as 0.1.5rc1 nor an executable")
    with Path(executable).open("rb") as file:
        is_node_script = re.match(rb"#!.*\bnode\b", file.readline(200))
    node = suitable_node(path, scratch) if is_node_script else None
    runtime = Runtime(label=path, executable=Path(executable).absolute(), node=node)
    answer = runtime.output_of("--version", folder=scratch / "version").strip()
    try:
        runtime = runtime.model_copy(update={"label": str(Version(answer))})
    except InvalidVersion as error:
        raise NoVerdict(f"{path} is not dsh: its --version is {answer[:80]!r}") from error
    return drivable(runtime, scratch)


def drivable(runtime: Runtime, scratch: Path) -> Runtime:
    """npm has releases from before the sdk profile. They also lack the services that the probe stands on."""
    try:
        if runtime.node:
            runtime.output_of("--profile", "sdk", "--dump-config", folder=Path(mkdtemp(dir=scratch)))
    except NoVerdict as error:
        if 'profile "sdk" does not exist' not in str(error):
            raise
        raise NoVerdict(f"harness {runtime.label} is too old for the gate, which checks 0.1.2rc1 and later") from error
    return runtime
