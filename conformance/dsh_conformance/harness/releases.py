"""Gets a harness release into the user's cache: its wheel, or where that has no dsh, its npm package."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from packaging.specifiers import SpecifierSet
from packaging.version import Version
lazy from filelock import FileLock

from dsh_conformance.environment import cache_folder
from dsh_conformance.errors import NoVerdict
from dsh_conformance.scratch import OWNER
from dsh_conformance.subject.installing import pnpm_install
from dsh_conformance.subject.project import raw_manifest
from dsh_conformance.subject.toolchain import Toolchain

WHEEL = "deepseek-harness-runtime-bin"
NPM_PACKAGE = "@deepseek-ai/dsh"
NPM_ENTRY = f"node_modules/{NPM_PACKAGE}/lib/bin.js"
# As the harness's repository has it. Its npm package names no engine.
NODE = SpecifierSet(">=22.19,!=23.*")
PRERELEASES = {"a": "alpha", "b": "beta", "rc": "rc"}


def executable_in(site: Path) -> Path | None:
    found = (site / "deepseek_harness_runtime" / "runtime").glob("deepseek-harness-sdk-runtime-*")
    # The helpers beside the executable have its name and a suffix.
    return min(found, key=lambda path: len(path.name), default=None)


def cached(version: str, scratch: Path, report: Callable[[str], None]) -> Path:
    """Installs a version once. Only a finished install gets the final name, so an interrupted one is never used."""
    cache = cache_folder() / "runtimes"
    folder, partial = cache / version, cache / f"{version}.partial"
    if folder.is_dir():
        return folder
    report(f"Installing harness {version} (about 100 MB, once)")
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f"{version}.lock"):
        if not folder.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
            try:
                install_wheel(version, partial, scratch)
                if not executable_in(partial):
                    shutil.rmtree(partial, ignore_errors=True)
                    install_from_npm(version, partial, scratch)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


def install_wheel(version: str, target: Path, scratch: Path) -> None:
    """Installs nothing if the index has other versions and not this one."""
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
    if finished.returncode and not re.search(r"from versions: \d", finished.stderr):
        cause = [line for line in finished.stderr.splitlines() if line.startswith("ERROR")] or [finished.stderr[-500:]]
        raise NoVerdict("\n".join([f"pip could not install harness {version}:", *cause]))


def npm_spelling(version: str) -> str:
    parsed = Version(version)
    return parsed.base_version + (f"-{PRERELEASES[parsed.pre[0]]}.{parsed.pre[1]}" if parsed.pre else "")


def install_from_npm(version: str, target: Path, scratch: Path) -> None:
    """With pnpm, which dsh needs anyway. npm takes many minutes to settle the harness's peers."""
    tools, wanted = Toolchain(Path(mkdtemp(dir=scratch)), Path.cwd()), npm_spelling(version)
    lacking = f"could not install harness {version}: it has no wheel with dsh, and"
    spec = f"{NPM_PACKAGE}@{wanted}"
    try:
        published = tools.run("npm", "view", spec, "version", cwd=scratch, purpose=f"look up {spec}")
    except NoVerdict as error:
        if "404" not in str(error):
            raise NoVerdict(f"{lacking} {error}") from error
        published = ""
    if not published:
        raise NoVerdict(f"{lacking} npm has no {spec}")
    suitable_node(version, scratch)
    try:
        # Its parts depend on each other by ranges, which later releases satisfy too.
        settings = {"resolutionMode": "time-based", "minimumReleaseAge": 0}
        pnpm_install(target, {"dependencies": {NPM_PACKAGE: wanted}}, settings, tools, "install it from npm")
    except NoVerdict as error:
        missing = re.search(r"No matching version found for\W+(@\S+)", str(error))
        raise NoVerdict(f"{lacking} {f'npm lacks its part {missing[1]}' if missing else error}") from error
    modules = target / "node_modules"
    for name, needed in raw_manifest(modules / NPM_PACKAGE).get("dependencies", {}).items():
        if needed.endswith(wanted) and (found := raw_manifest(modules / name).get("version")) != wanted:
            raise NoVerdict(f"{lacking} npm gives it the {name} of another release, {found}")


def suitable_node(version: str, scratch: Path) -> Path:
    tools = Toolchain(Path(mkdtemp(dir=scratch)), Path.cwd())
    node = tools.find("node")
    found = (
        tools.run("node", "--version", cwd=scratch, purpose="tell its version").partition("-")[0] if node else "none"
    )
    if not node or found not in NODE:
        raise NoVerdict(f"harness {version} comes from npm and needs Node 22.19, or 24 or later; PATH has {found}")
    return Path(node)
