"""Writes the offline profile that one harness process boots."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dsh_conformance.harness.runtimes import Runtime
from dsh_conformance.harness.stock import STOCK_BUNDLES, silencing_patch, stock_rows
from dsh_conformance.modes import Mode
from dsh_conformance.subject.config import with_addresses
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import EXPRESSION, QUERY_ROW, STORE_ROW, Json, changed, config_of

PROFILE = "conform"
PROBE = "dsh-conform-probe"
COMPANION_ROW = "session-search"
# The least that session search needs, under the stock ids, since subjects patch them.
SMALL_PROFILE = ("session", "system-prompt", "tools", STORE_ROW, QUERY_ROW)


@dataclass(frozen=True)
class Setup:
    """What one boot mounts."""

    runtime: Runtime
    subject: Subject | None
    scratch: Path
    open_at: Mode | None = "never"
    stock_profile: bool = False
    without_query: bool = False
    allow_version: bool = False
    plain_logs: bool = False  # The store's own `compression: none`, which makes each listing a third cheaper.
    store: Path | None = None  # Another harness's store to read, in place of an empty one.
    companion: Path | None = None  # A bundle to install beside the subject, disabled until a check wants it.


@dataclass(frozen=True)
class Home:
    """Where things lie in a harness's throwaway folder."""

    root: Path

    @property
    def profile(self) -> Path:
        return self.root / "home" / ".dsh" / "profiles" / PROFILE

    @property
    def store(self) -> Path:
        return self.root / "home" / ".dsh" / "sessions"

    @property
    def indexes(self) -> Path:
        return self.root / "indexes"

    @property
    def workspace(self) -> Path:
        return self.root / "workspace"

    @property
    def addons(self) -> Path:
        """Where the packed dsh unpacks native code."""
        return self.root / "home" / ".cache" / "pkg"

    @property
    def own_files(self) -> list[str]:
        """How the paths begin at which the gate and the harness write while dsh runs."""
        modules = [
            self.profile.parent / "node_modules",
            self.profile / ".dsh-module-fallback",
            self.profile / "cordis.yml",
        ]
        projections = self.store.with_name("storages") / "session_projcache"
        native = [self.addons, self.root / "tmp" / "node-addon-"]
        return [str(path) for path in (self.store, self.indexes, projections, *modules, *native)]


def small_profile(store: Path) -> list[Json]:
    """Its rows, with the index off as on a stock install."""
    configs = {STORE_ROW: {"root": str(store)}, QUERY_ROW: {"path": ":memory:", "openAt": "never"}}
    rows: list[Json] = [{"id": row_id, "name": f"@deepseek-ai/dsh-{row_id}"} for row_id in SMALL_PROFILE]
    return [row | {"config": configs[row["id"]]} if row["id"] in configs else row for row in rows]


def write_profile(setup: Setup, home: Home, probe_config: Json, ports: Mapping[str, int]) -> None:
    home.workspace.mkdir(parents=True)
    modules = home.profile / "node_modules"
    shutil.copytree(Path(__file__).with_name("probe"), modules / PROBE)
    rows = [{"id": PROBE, "name": PROBE, "config": probe_config}]
    if not setup.stock_profile:
        rows += small_profile(home.store)
    write_json(modules / PROBE / "patch.json", [{"insert": rows}])
    bundles = [*(STOCK_BUNDLES if setup.stock_profile else []), PROBE]

    subject = setup.subject
    installed = {setup.companion.name: setup.companion} if setup.companion else {}
    if subject and subject.folder:
        installed[subject.manifest.name] = subject.folder
    for name, folder in installed.items():
        shutil.copytree(folder, modules / name, symlinks=True)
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
    compression = {"compression": "none"} if setup.plain_logs else {}
    layer = [
        redirected(setup, STORE_ROW, "root", str(setup.store or home.store), compression),
        redirected(setup, QUERY_ROW, "path", ":memory:", {"openAt": setup.open_at or "never"}),
    ]
    if setup.subject:
        if setup.subject.is_stock:
            layer[-1]["config"] |= setup.subject.config.options
        layer += [mounted(setup, row, index, ports) for row in setup.subject.rows if "id" in row]
    if setup.without_query:
        layer.append({"id": QUERY_ROW, "disabled": True})
    if setup.companion:
        layer.append({"id": COMPANION_ROW, "disabled": True})
    if setup.stock_profile:
        layer += silencing_patch(stock_rows(setup.runtime, setup.scratch))
    return layer


def redirected(setup: Setup, stock_row: str, key: str, path: str, changes: Json) -> Json:
    """A stock row with its files in the home. Config that the subject gave it stays, and stays broken without `key`."""
    config = setup.subject.config_given_to(stock_row) if setup.subject else None
    is_whole = config is None or config.get(key) or EXPRESSION in config
    return {"id": stock_row, "config": changed(config or {}, changes | ({key: path} if is_whole else {}))}


def mounted(setup: Setup, row: Json, index: str, ports: Mapping[str, int]) -> Json:
    assert setup.subject
    subject, wanted = setup.subject, row.get("inject") or []
    options = with_addresses(subject.config.options, ports) if subject.is_own(row) else {}
    config = changed(config_of(row), options)
    if "openAt" in config or subject.means_to_replace("sessionQuery"):
        varied = {"openAt": setup.open_at, subject.config.index_key: index}
        config = config | {key: value for key, value in varied.items() if key in config and value}
    inject = wanted | {"conformProbe": None} if isinstance(wanted, dict) else [*wanted, "conformProbe"]
    return {"id": row["id"], "inject": inject} | ({"config": config} if config else {})


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")
