"""Copies of the user's folder, so that the original stays as it was."""

import importlib
import os
import shutil
import subprocess
from collections import ChainMap
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from dsh_conformance.environment import host_programs
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, Manifest
from dsh_conformance.subject.project import NEEDED_TO_RUN, needs_of

NOT_COPIED = (".git", "node_modules")
DEEPEST_NESTING = 12  # Versions that need each other in turn would nest for ever.


def copy_sources(source: Path, target: Path) -> list[Path]:
    """Copies all but version control and installed packages. Returns the node_modules folders that it left out."""
    left_out: list[Path] = []

    def ignore(parent: str, names: list[str]) -> list[str]:
        left_out.extend(Path(parent, name) for name in names if name == "node_modules")
        # The target may lie inside the source, and sockets cannot be copied.
        paths = [Path(parent, name) for name in names]
        return [path.name for path in paths if path.name in NOT_COPIED or path in target.parents or path.is_socket()]

    shutil.copytree(source, target, symlinks=True, ignore=ignore)
    return left_out


def copy_for_building(root: Path, target: Path) -> None:
    """What is installed is linked, and a link to a package of the same workspace leads to its copy."""
    for installed in copy_sources(root, target):
        # Entry by entry, so that a build's caches land in the copy.
        for entry in (
            *packages_in(installed),
            *installed.glob(".bin"),
            *installed.glob(".pnpm"),
            *installed.glob(".yarn-state.yml"),
        ):
            source = entry.resolve()
            if source.is_relative_to(root) and "node_modules" not in source.relative_to(root).parts:
                source = target / source.relative_to(root)  # A package of the same monorepo.
            if source.exists():
                link(source, target / entry.relative_to(root))
    if (root / ".git").exists() and shutil.which("git"):
        # A repository of its own, so that a script can ask for the commit, and cannot change the user's hooks.
        quietly = partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True, env=host_programs())
        if quietly(["git", "clone", "--shared", "--no-checkout", root, target.with_name("history")]).returncode == 0:
            (target.with_name("history") / ".git").rename(target / ".git")
            quietly(["git", "-C", target, "reset", "--quiet"])


def packages_in(node_modules: Path) -> list[Path]:
    return [*node_modules.glob("[!.@]*"), *node_modules.glob("@*/*")]


def copy_as_it_is(folder: Path, manifest: Manifest, target: Path, self_contained: bool) -> None:
    """Copies a package with what is installed for it. Harness packages are left to the harness."""
    copy_sources(folder, target)
    local = folder / "node_modules"
    names = {path.relative_to(local).as_posix() for path in packages_in(local)}
    found = resolved(folder, sorted(names | set(manifest.installed_dependencies)))
    if self_contained or is_windows():  # Each harness gets a copy of `target`, and a copy follows junctions.
        copy_with_dependencies(found, target)
    else:
        for name, package in found.items():
            link(package, target / "node_modules" / name)


def resolved(importer: Path, names: Iterable[str]) -> dict[str, Path]:
    """Where Node finds these packages from the folder `importer`."""
    found = {}
    for name in names:
        candidates = (ancestor / "node_modules" / name for ancestor in (importer, *importer.parents))
        package = next((candidate for candidate in candidates if candidate.is_dir()), None)
        if package and not HARNESS_PACKAGE.match(name) and ".." not in name and not Path(name).anchor:
            found[name] = package.resolve()
    return found


def copy_with_dependencies(packages: dict[str, Path], target: Path) -> None:
    """pnpm keeps a package's dependencies beside it and not in it, so a copy of its folder alone could not load."""
    top = dict(packages)
    waiting = [(package, target / "node_modules" / name, ChainMap(top)) for name, package in packages.items()]
    for package, copy, visible in waiting:
        copy_sources(package, copy)
        inner = visible.new_child()
        for name, needed in resolved(package, needs_of(package, *NEEDED_TO_RUN)).items():
            if name not in inner:
                top[name] = needed
                waiting.append((needed, target / "node_modules" / name, ChainMap(top)))
            elif inner[name] != needed and len(inner.maps) < DEEPEST_NESTING:
                inner[name] = needed
                waiting.append((needed, copy / "node_modules" / name, inner))


def is_windows() -> bool:
    return os.name == "nt"


def link(source: Path, target: Path) -> None:
    """A link and not a copy, since Node looks for a package's dependencies from where it really lies."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        shutil.copy(source, target)
    elif is_windows():  # Only administrators may make symbolic links. pnpm makes junctions too.
        importlib.import_module("_winapi").CreateJunction(str(source.resolve()), str(target))
    else:
        target.symlink_to(source.resolve())
