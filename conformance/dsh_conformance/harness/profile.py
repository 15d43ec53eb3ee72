"""Writes the offline profile that one harness process boots."""

import contextlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dsh_conformance.environment import HOME
from dsh_conformance.harness.runtime import Runtime
from dsh_conformance.harness.shipped import SHIPPED, shipped_rows, silencing_patch
from dsh_conformance.modes import Mode, Profile
from dsh_conformance.subject.config import with_addresses
from dsh_conformance.subject.manifest import CODE_AND_DOCS
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import EXPRESSION, QUERY_ROW, STORE_ROW, changed, config_of
from dsh_fixtures.values import Json

PROFILE = "conform"
PROBE = "dsh-conform-probe"
COMPANION_ROW = "session-search"
# The least that session search needs, under the stock ids, since subjects patch them.
SEARCH_ROWS = ("session", "system-prompt", "tools", STORE_ROW, QUERY_ROW)
# What it takes to make an agent that calls the tools. It has no model.
CALLER_ROWS = ("llm", "agent", "session-projection", "agent-loop")


@dataclass(frozen=True)
class Setup:
    """What one boot mounts."""

    runtime: Runtime
    subject: Subject | None
    scratch: Path
    open_at: Mode | None = "never"  # None: as the subject's patch has it.
    profile: Profile = "small"
    without_row: str | None = None
    sidelined_store: str | None = None  # The subject's row whose sessionPersistence gives way to the stock one.
    allow_version: bool = False
    store: Path | None = None  # Another harness's store to read, in place of an empty one.
    companion: Path | None = None  # A bundle to install beside the subject, disabled until a check wants it.


@dataclass(frozen=True)
class Home:
    """Where things lie in a harness's throwaway folder."""

    root: Path

    @property
    def profile(self) -> Path:
        return self.root / HOME / ".dsh" / "profiles" / PROFILE

    @property
    def packages(self) -> Path:
        return self.profile / "node_modules"

    @property
    def store(self) -> Path:
        return self.root / HOME / ".dsh" / "sessions"

    @property
    def indexes(self) -> Path:
        return self.root / HOME / "indexes"

    @property
    def workspace(self) -> Path:
        """The working directory of dsh, and of the calling agent."""
        return self.root / "code" / "project"

    @property
    def other_workspaces(self) -> dict[str, Path]:
        names = {"sibling": "project-old", "shorter": "proj", "namesake": "fork/project", "unrelated": "garden"}
        names |= {"parent": "", "han": "项目", "other-han": "文档"}
        return {role: self.workspace.parent / name for role, name in names.items()}

    @property
    def addons(self) -> Path:
        """Where the packed dsh unpacks native code."""
        return self.root / HOME / ".cache" / "pkg"

    @property
    def hold_marker(self) -> Path:
        return self.root / "held"

    def files(self) -> dict[str, tuple[int, float]]:
        """As the probe lists them. Only for a home in which no subject has run yet."""
        paths = (os.path.join(parent, name) for parent, _, names in os.walk(self.root) for name in names)  # noqa: PTH118
        return {path: size_and_time(path) for path in paths}

    @property
    def own_files(self) -> list[str]:
        """How the paths begin at which the gate and the harness write while dsh runs."""
        modules = [
            self.profile.parent / "node_modules",
            self.profile / ".dsh-module-fallback",
            self.profile / "cordis.yml",
        ]
        kept = [self.store.with_name(name) for name in ("storages", ".credentials.yaml")]  # By stock services.
        native = [self.addons, self.root / "tmp" / "node-addon-"]
        spilled = self.root / "tmp" / "dsh-spill"
        return [str(path) for path in (self.store, self.indexes, spilled, *kept, *modules, *native)]


def size_and_time(path: str) -> tuple[int, float]:
    stats = os.lstat(path)
    return stats.st_size, stats.st_mtime_ns / 1e6


def small_profile(store: Path, row_ids: tuple[str, ...] = SEARCH_ROWS) -> list[Json]:
    """Its rows, with the index off as on a stock install."""
    configs = {STORE_ROW: {"root": str(store)}, QUERY_ROW: {"path": ":memory:", "openAt": "never"}}
    rows: list[Json] = [{"id": row_id, "name": f"@deepseek-ai/dsh-{row_id}"} for row_id in row_ids]
    return [row | {"config": configs[row["id"]]} if row["id"] in configs else row for row in rows]


def link_or_copy(dependencies: str, source: str, target: str) -> None:
    """Copying the code of 300 dependencies takes three boots' time. Files that they may write to are never shared."""
    if source.startswith(dependencies + os.sep) and source.endswith(CODE_AND_DOCS):
        with contextlib.suppress(OSError):  # Not every file system has hard links.
            return os.link(source, target)
    shutil.copy2(source, target)
    return None


def write_profile(setup: Setup, home: Home, probe_config: Json, ports: Mapping[str, int], shares_code: bool) -> None:
    for workspace in (home.workspace, *home.other_workspaces.values()):
        workspace.mkdir(parents=True, exist_ok=True)
    if setup.store:  # A subject may look for the files where a stock install has them.
        home.store.parent.mkdir(parents=True)
        with contextlib.suppress(OSError):  # Windows lets only administrators make links.
            home.store.symlink_to(setup.store)
    modules = home.packages
    shutil.copytree(Path(__file__).with_name("inside"), modules / PROBE)
    shipped = SHIPPED.get(setup.profile)
    rows = [] if shipped else small_profile(home.store, SEARCH_ROWS + CALLER_ROWS)
    rows.append({"id": PROBE, "name": PROBE, "config": probe_config})  # Last, since a held boot stops at it.
    write_json(modules / PROBE / "patch.json", [{"insert": rows}])
    bundles = [*(shipped.bundles if shipped else ()), PROBE]

    subject = setup.subject
    installed = {setup.companion.name: setup.companion} if setup.companion else {}
    if subject and subject.folder:
        installed[subject.manifest.name] = subject.folder
    for name, folder in installed.items():
        copy = partial(link_or_copy, str(folder / "node_modules")) if shares_code else shutil.copy2
        shutil.copytree(folder, modules / name, symlinks=True, copy_function=copy)
        bundles.append(name)
    write_json(home.profile / "package.json", {"name": PROFILE, "dsh": {"profile": {"bundles": bundles}}})
    write_json(home.profile / "cordis.patch.yml", last_layer(setup, home, ports))
    if subject and setup.allow_version:
        version = setup.runtime.output_of("--version", folder=home.root).strip()
        exemption = {f"{subject.manifest.name}@{subject.manifest.version}": [version]}
        write_json(home.profile / "compatibility.json", exemption)


def last_layer(setup: Setup, home: Home, ports: Mapping[str, int]) -> list[Json]:
    """Applied after the subject's patch, so the subject cannot undo it."""
    index = str(home.indexes / "boot" / "index")
    keeps_own_mode = setup.open_at is None and setup.subject and setup.subject.sets_open_at
    layer = [
        redirected(setup, STORE_ROW, "root", str(setup.store or home.store), {}),
        redirected(
            setup, QUERY_ROW, "path", ":memory:", {} if keeps_own_mode else {"openAt": setup.open_at or "never"}
        ),
    ]
    if setup.subject:
        if setup.subject.is_stock:
            layer[-1]["config"] |= setup.subject.config.options
        layer += [mounted(setup, row, index, ports) for row in setup.subject.rows if "id" in row]
    if setup.sidelined_store:  # The row stays on, since it may register tools too.
        layer.append({"id": setup.sidelined_store, "isolate": {"sessionPersistence": True}})
        layer.append({"id": STORE_ROW, "disabled": False})
    if setup.without_row:
        layer.append({"id": setup.without_row, "disabled": True})
    if setup.companion:
        layer.append({"id": COMPANION_ROW, "disabled": True})
    if setup.profile in SHIPPED:
        layer += silencing_patch(shipped_rows(setup.runtime, setup.scratch, setup.profile))
    return layer


def redirected(setup: Setup, stock_row: str, key: str, path: str, changes: Json) -> Json:
    """A stock row with its files in the home. Config that the subject gave it stays, and stays broken without `key`."""
    config = setup.subject.config_given_to(stock_row) if setup.subject else None
    is_whole = config is None or config.get(key) or EXPRESSION in config
    return {"id": stock_row, "config": changed(config or {}, changes | ({key: path} if is_whole else {}))}


def mounted(setup: Setup, row: Json, index: str, ports: Mapping[str, int]) -> Json:
    assert setup.subject
    subject, wanted = setup.subject, row.get("inject") or []
    if row.get("group"):  # Its config is its rows, which are mounted one by one.
        return {"id": row["id"]}
    options = with_addresses(subject.config.options, ports) if subject.is_own(row) else {}
    config = changed(config_of(row), options)
    if subject.means_to_replace("sessionQuery"):
        varied = {"openAt": setup.open_at, subject.config.index_key: index}
        config = config | {key: value for key, value in varied.items() if key in config and value}
    inject = wanted | {"conformProbe": None} if isinstance(wanted, dict) else [*wanted, "conformProbe"]
    return {"id": row["id"], "inject": inject} | ({"config": config} if config else {})


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")
