"""Finds a dsh executable: the pinned wheel, another version in the user's cache, or a path."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from packaging.version import InvalidVersion, Version
from pydantic import BaseModel

from dsh_conformance.environment import host_programs, throwaway
from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.scratch import OWNER

WHEEL = "deepseek-harness-runtime-bin"
CACHE_VARIABLE = "DSH_CONFORM_CACHE"
COMMAND_TIMEOUT_SECONDS = 60


class Runtime(BaseModel, frozen=True):
    label: str
    executable: Path

    def output_of(self, *arguments: str, folder: Path) -> str:
        """Runs a dsh command that mounts nothing."""
        command = [str(self.executable), *arguments]
        environment = host_programs() | throwaway(folder)
        try:
            finished = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=COMMAND_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoVerdict(f"cannot run {self.executable}: {error}") from error
        if finished.returncode:
            raise NoVerdict(f"`{' '.join(command)}` failed ({finished.returncode}): {finished.stderr.strip()[-500:]}")
        return finished.stdout


def find_runtime(wanted: str | None, scratch: Path, report: Callable[[str], None] = lambda _: None) -> Runtime:
    pinned = importlib.metadata.distribution(WHEEL)
    try:
        version = str(Version(wanted or pinned.version))
    except InvalidVersion:
        return runtime_at(wanted or "", scratch)
    site = Path(str(pinned.locate_file(""))) if version == pinned.version else cached(version, scratch, report)
    found = (site / "deepseek_harness_runtime" / "runtime").glob("deepseek-harness-sdk-runtime-*")
    # The helpers beside the executable have its name and a suffix.
    executable = min(found, key=lambda path: len(path.name), default=None)
    if executable is None:
        raise NoVerdict(f"{WHEEL} {version} in {site} holds no dsh executable")
    return Runtime(label=version, executable=executable)


def runtime_at(path: str, scratch: Path) -> Runtime:
    executable = shutil.which(path) or shutil.which(str(Path(path).absolute()))
    if executable is None:
        raise UsageError(f"--dsh {path}: neither a version such as 0.1.5rc1 nor an executable")
    runtime = Runtime(label=path, executable=Path(executable).absolute())
    answer = runtime.output_of("--version", folder=scratch / "version").strip()
    try:
        return Runtime(label=str(Version(answer)), executable=runtime.executable)
    except InvalidVersion as error:
        raise NoVerdict(f"{path} is not dsh: its --version is {answer[:80]!r}") from error


def cached(version: str, scratch: Path, report: Callable[[str], None]) -> Path:
    """Installs a version once. Only a finished install gets the final name, so an interrupted one is never used."""
    from filelock import FileLock
    from platformdirs import user_cache_path

    cache = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("dsh-conform")).absolute() / "runtimes"
    folder, partial = cache / version, cache / f"{version}.partial"
    if folder.is_dir():
        return folder
    report(f"Installing harness {version} (about 100 MB, once)")
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f"{version}.lock"):
        if not folder.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
            install(version, partial, scratch)
            partial.rename(folder)
    return folder


def install(version: str, target: Path, scratch: Path) -> None:
    # The caller's environment and pip settings choose the index; wheels only, so that no code of it runs.
    pip = [sys.executable, "-P", "-m", "pip", "install", "--quiet", "--no-input", "--no-deps", "--only-binary", ":all:"]
    environment = os.environ | {OWNER: str(scratch), "TMPDIR": str(scratch), "PIP_USER": "0"}
    finished = subprocess.run(
        [*pip, "--target", str(target), f"{WHEEL}=={version}"],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if finished.returncode:
        shutil.rmtree(target, ignore_errors=True)
        cause = [line for line in finished.stderr.splitlines() if line.startswith("ERROR")] or [finished.stderr[-500:]]
        raise NoVerdict("\n".join([f"pip could not install harness {version}:", *cause]))
