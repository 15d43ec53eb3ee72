"""Lets an installed subject follow edits to its code, which need no new packing."""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from dsh_conformance.subject.installing import PATH_SPEC
from dsh_conformance.subject.manifest import CODE_AND_DOCS, read_manifest
from dsh_conformance.subject.packing import PACK_SCRIPTS
from dsh_conformance.subject.project import PNPM_WORKSPACE, Project
from dsh_conformance.subject.workspace import NOT_COPIED, packages_in

# Above a package, only these have a say in what is packed.
SETTINGS = ("package.json", PNPM_WORKSPACE, ".npmignore", ".gitignore", ".npmrc", ".yarnrc.yml")
# What `tsc --watch` writes at each save, besides code.
EDITABLE = (*CODE_AND_DOCS, ".tsbuildinfo")


class Entry(NamedTuple):
    mode: int
    size: int
    written_at: int
    changed_at: int


def is_packed_plainly(project: Project) -> bool:
    """Whether each file of the tarball is the folder's file of that name, and lands nowhere else."""
    manifests = [read_manifest(folder, folder.name) for folder in project.build_order()]
    own = manifests[-1]
    return not (
        any(name in manifest.scripts for manifest in manifests for name in PACK_SCRIPTS)
        or (isinstance(own.publish_config, dict) and "directory" in own.publish_config)
        or own.fetched_dependencies != own.installed_dependencies
        or any(map(PATH_SPEC.fullmatch, own.installed_dependencies.values()))
    )


class Snapshot:
    """All in a project that has a say in how its package is installed, as it is now."""

    def __init__(self, project: Project, is_clutter: Callable[[Path], bool]) -> None:
        self._project, self._is_clutter = project, is_clutter
        self._packages = project.build_order()
        self._entries = self._look()

    def is_current(self) -> bool:
        return self._look() == self._entries

    def carry_edits_to(self, bundle: Path) -> list[str] | None:
        """Returns the names of the files that it has brought up to date. None: the subject must be installed anew."""
        folder, before, now = self._project.folder, self._entries, self._look()
        edited = [path for path in now if now[path] != before.get(path)]
        if modes_of(now) != modes_of(before) or not all(map(self._is_own_code, edited)):
            return None
        names = [name for path in edited if os.path.lexists(bundle / (name := str(path.relative_to(folder))))]
        if any(os.path.realpath(bundle / name) != str(bundle / name) for name in names):
            return None  # A copy through a link could land in the user's folder.
        for name in names:
            shutil.copyfile(folder / name, bundle / name)
        return names

    def _is_own_code(self, path: Path) -> bool:
        """Not that of a package which lies inside this one. `.pnpmfile.cjs` is code too, and changes the packing."""
        package = max(filter(path.is_relative_to, self._packages), default=None)
        is_code = path.name.endswith(EDITABLE) and not path.name.startswith(".")
        return package == self._project.folder and is_code and stat.S_ISREG(self._entries[path].mode)

    def _look(self) -> dict[Path, Entry]:
        project = self._project
        paths = [path for each in project.ancestors for name in SETTINGS if (path := each / name).exists()]
        for each in (project.folder, *project.folder.parents):  # What --no-pack links to.
            paths += packages_in(each / "node_modules")
        for folder in self._packages:
            for parent, folders, files in os.walk(folder):
                folders[:] = [name for name in folders if Path(parent) != folder or name not in NOT_COPIED]
                links = [name for name in folders if Path(parent, name).is_symlink()]
                paths += [path for name in files + links if not self._is_clutter(path := Path(parent, name))]
        return {path: entry_of(path) for path in paths}


def entry_of(path: Path) -> Entry:
    stats = path.lstat()
    return Entry(stats.st_mode, stats.st_size, stats.st_mtime_ns, stats.st_ctime_ns)


def modes_of(entries: dict[Path, Entry]) -> dict[Path, int]:
    return {path: entry.mode for path, entry in entries.items()}
