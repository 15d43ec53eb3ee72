"""The author's project around a package: its package manager, its workspace, and the packages beside it."""

import glob
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from dsh_conformance.errors import UsageError
from dsh_conformance.files import read_text
from dsh_conformance.options import CONFIG_NAME, PATCH_FILES
from dsh_fixtures.values import Json

PNPM_WORKSPACE = "pnpm-workspace.yaml"
SIGNS = {
    PNPM_WORKSPACE: "pnpm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
NEEDED_TO_RUN = ("peerDependencies", "dependencies", "optionalDependencies")
PINNED = re.compile(r"(npm|pnpm|yarn|bun)(?:@[\^~]?(\d[\w.-]*)?.*)?")


@dataclass(frozen=True)
class Manager:
    name: str = "npm"
    version: str | None = None


@dataclass(frozen=True)
class Project:
    folder: Path  # Of one package, resolved.

    @cached_property
    def ancestors(self) -> list[Path]:
        """From the package up to the root of its repository, or else of its workspace."""
        above = [self.folder, *self.folder.parents]
        top = next((each for each in above if (each / ".git").exists()), None)
        top = top or next((each for each in above if patterns_of(each) is not None), self.folder)
        return above[: above.index(top) + 1]

    @property
    def repository(self) -> Path:
        return self.ancestors[-1]

    @cached_property
    def root(self) -> Path:
        """Where the author installs: the workspace that the package is a member of, or the package."""
        return next((each for each in self.ancestors if self.folder in members_of(each)), self.folder)

    @cached_property
    def manager(self) -> Manager:
        folders = list(dict.fromkeys([self.root, self.folder]))
        for manifest in map(raw_manifest, folders):
            match manifest:
                case {"packageManager": str(text)} if pinned := PINNED.fullmatch(text):
                    return Manager(pinned[1], pinned[2])
                case {"devEngines": {"packageManager": {"name": _} as engine}} | {
                    "devEngines": {"packageManager": [{"name": _} as engine, *_]}
                } if pinned := PINNED.fullmatch(f"{engine['name']}@{engine.get('version')}"):
                    return Manager(pinned[1], pinned[2])
        found = (name for each in folders for sign, name in SIGNS.items() if (each / sign).exists())
        return Manager(next(found, "npm"))

    @cached_property
    def _members(self) -> dict[str, Path]:
        return {str(raw_manifest(member).get("name")): member for member in members_of(self.root)}

    def siblings(self, folder: Path, wanted: dict[str, str]) -> dict[str, Path]:
        """Those of a member's dependencies that are members too, by the name under which it imports them."""
        found = {}
        for name, spec in wanted.items():
            links = (each / "node_modules" / name for each in (folder, self.root))
            installed = next((link.resolve() for link in links if link.exists()), None)
            is_local = spec.startswith("workspace:") or (not installed and self.manager.name != "pnpm")
            if installed and installed in self._members.values():
                found[name] = installed
            elif is_local and name in self._members:
                found[name] = self._members[name]
        return found

    def build_order(self) -> list[Path]:
        """The package last, after each member that it needs for running or for building."""
        order: list[Path] = []

        def visit(folder: Path, path: tuple[Path, ...]) -> None:
            if folder not in order and folder not in path:
                for sibling in self.siblings(folder, needs_of(folder, "devDependencies", *NEEDED_TO_RUN)).values():
                    visit(sibling, (*path, folder))
                order.append(folder)

        visit(self.folder, ())
        return order


def raw_manifest(folder: Path) -> Json:
    """Of any package. One that cannot be read says nothing here; its package manager will speak up."""
    try:
        manifest = json.loads(read_text(folder / "package.json"))
    except ValueError, UsageError:
        return {}
    return manifest if isinstance(manifest, dict) else {}


def needs_of(folder: Path, *kinds: str) -> dict[str, str]:
    tables = [table for table in map(raw_manifest(folder).get, kinds) if isinstance(table, dict)]
    return {name: str(spec) for table in tables for name, spec in table.items()}


def patterns_of(folder: Path) -> list[str] | None:
    """The globs of a workspace's members. None for a folder that is no workspace's root."""
    listed = raw_manifest(folder).get("workspaces")
    if (folder / PNPM_WORKSPACE).is_file():
        try:
            listed = YAML(typ="safe", pure=True).load(read_text(folder / PNPM_WORKSPACE)) or {}
        except YAMLError as error:
            raise UsageError(f"{folder / PNPM_WORKSPACE} is not valid YAML: {error}") from error
    listed = listed.get("packages") or [] if isinstance(listed, dict) else listed
    return [str(pattern) for pattern in listed] if isinstance(listed, list) else None


def members_of(root: Path) -> list[Path]:
    members: set[Path] = set()
    for pattern in patterns_of(root) or ():
        found = {path.resolve() for path in matching(root, pattern.removeprefix("!").split("/"))}
        members = members - found if pattern.startswith("!") else members | found
    return sorted(member for member in members if member.is_relative_to(root) and (member / "package.json").is_file())


def matching(folder: Path, parts: list[str]) -> list[Path]:
    """Unlike the library's `**`, this stays out of node_modules and of links, where a search need never end."""
    if not parts:
        return [folder]
    names = glob.glob(parts[0] or ".", root_dir=folder)  # noqa: PTH207
    inner = [folder / name for name in names if name != "node_modules" and (folder / name).is_dir()]
    if parts[0] != "**":
        return [path for each in inner for path in matching(each, parts[1:])]
    deeper = [path for each in inner if not each.is_symlink() for path in matching(each, parts)]
    return [*matching(folder, parts[1:]), *deeper]


def is_marked_as_plugin(folder: Path) -> bool:
    return bool(raw_manifest(folder).get("dsh") or (folder / CONFIG_NAME).exists() or any(folder.glob(PATCH_FILES)))


def plugins_under(root: Path) -> list[Path]:
    """The plugins among the members of a workspace whose root is not one itself."""
    return [] if is_marked_as_plugin(root) else list(filter(is_marked_as_plugin, members_of(root)))
