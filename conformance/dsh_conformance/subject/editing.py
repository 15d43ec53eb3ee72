"""Lets an installed subject follow edits to its code, which need no new packing."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from dsh_conformance.subject.installing import PATH_SPEC
from dsh_conformance.subject.manifest import CODE_AND_DOCS, read_manifest
from dsh_conformance.subject.packing import PACK_SCRIPTS
from dsh_conformance.subject.project import PNPM_WORKSPACE, Project

# Above a package, only these have a say in what is packed.
SETTINGS = ("package.json", PNPM_WORKSPACE, ".npmignore", ".gitignore", ".npmrc", ".yarnrc.yml")
# What `tsc --watch` writes at each save, besides code.
EDITABLE = (*CODE_AND_DOCS, ".tsbuildinfo")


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
    """The files of a project that `is_input` accepts, as they are now."""

    def __init__(self, project: Project, is_input: Callable[[Path], bool]) -> None:
        self._project, self._is_input = project, is_input
        self._files = self._look()

    def carry_edits_to(self, bundle: Path) -> list[str] | None:
        """Returns the names of the files that it has brought up to date. None: the subject must be installed anew."""
        folder, now = self._project.folder, self._look()
        edited = [path for path in now if now[path] != self._files.get(path)]
        if now.keys() != self._files.keys() or not all(map(self._is_own_code, edited)):
            return None
        names = [name for path in edited if os.path.lexists(bundle / (name := str(path.relative_to(folder))))]
        if any(path.resolve() != path for path in (*edited, *(bundle / name for name in names))):
            return None  # A copy through a link could land in the user's folder.
        for name in names:
            shutil.copyfile(folder / name, bundle / name)
        return names

    def _is_own_code(self, path: Path) -> bool:
        """Not that of a package which lies inside this one. `.pnpmfile.cjs` is code too, and changes the packing."""
        folders = self._project.build_order()
        is_own = max(filter(path.is_relative_to, folders), default=None) == self._project.folder
        return is_own and path.name.endswith(EDITABLE) and not path.name.startswith(".")

    def _look(self) -> dict[Path, tuple[int, ...]]:
        paths = [path for each in self._project.ancestors for name in SETTINGS if (path := each / name).exists()]
        for folder in self._project.build_order():
            for parent, folders, files in os.walk(folder):
                folders[:] = [name for name in folders if self._is_input(Path(parent, name))]
                paths += filter(self._is_input, (Path(parent, name) for name in files))
        return {path: ((stats := path.lstat()).st_size, stats.st_mtime_ns, stats.st_ctime_ns) for path in paths}
