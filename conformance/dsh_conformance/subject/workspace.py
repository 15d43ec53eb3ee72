"""Copies of the user's folder, so that the original stays as it was."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from dsh_conformance.environment import host_programs
from dsh_conformance.files import read_text
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, Manifest

NOT_COPIED = (".git", "node_modules")


def workspace_root(folder: Path) -> Path:
    """The monorepo that `folder` belongs to, or `folder` itself."""
    for ancestor in (folder, *folder.parents):
        manifest = ancestor / "package.json"
        if (ancestor / "pnpm-workspace.yaml").exists() or (
            manifest.is_file() and '"workspaces"' in read_text(manifest)
        ):
            return ancestor
        if (ancestor / ".git").exists():
            return ancestor
    return folder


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


def copy_for_building(folder: Path, target: Path) -> Path:
    """Copies the whole repository, since a build may reach beyond its package. Returns the copy of `folder`."""
    root = workspace_root(folder)
    for installed in copy_sources(root, target):
        # Entry by entry, so that a build's caches land in the copy.
        for entry in (*packages_in(installed), *installed.glob(".bin"), *installed.glob(".pnpm")):
            source = entry.resolve()
            if source.is_relative_to(root) and "node_modules" not in source.relative_to(root).parts:
                source = target / source.relative_to(root)  # A package of the same monorepo.
            if source.exists():
                borrow(source, target / entry.relative_to(root))
    if (root / ".git").exists() and shutil.which("git"):
        # A repository of its own, so that a script can ask for the commit, and cannot change the user's hooks.
        quietly = partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True, env=host_programs())
        if quietly(["git", "clone", "--shared", "--no-checkout", root, target.with_name("history")]).returncode == 0:
            (target.with_name("history") / ".git").rename(target / ".git")
            quietly(["git", "-C", target, "reset", "--quiet"])
    return target / folder.relative_to(root)


def packages_in(node_modules: Path) -> list[Path]:
    return [*node_modules.glob("[!.@]*"), *node_modules.glob("@*/*")]


def copy_as_it_is(folder: Path, manifest: Manifest, target: Path, self_contained: bool) -> None:
    """Copies a package with what is installed for it. Harness packages are left to the harness."""
    copy_sources(folder, target)
    local = folder / "node_modules"
    names = {path.relative_to(local).as_posix() for path in packages_in(local)}
    for name in names | set(manifest.installed_dependencies):
        candidates = (ancestor / "node_modules" / name for ancestor in (folder, *folder.parents))
        found = next((candidate for candidate in candidates if candidate.is_dir()), None)
        if found and not HARNESS_PACKAGE.match(name) and ".." not in name:
            borrow(found, target / "node_modules" / name, self_contained)


def borrow(source: Path, target: Path, copy: bool = False) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_file():
        shutil.copy(source, target)
    elif copy or os.name == "nt":  # Windows lets only administrators make links.
        shutil.copytree(source, target, symlinks=True)
    else:
        target.symlink_to(source.resolve())
