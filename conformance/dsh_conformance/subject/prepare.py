"""Turns what the user named into a Subject."""

import hashlib
import json
import os
import re
from pathlib import Path

from dsh_conformance.environment import passed_on
from dsh_conformance.errors import UsageError
from dsh_conformance.files import read_text
from dsh_conformance.options import CONFIG_NAME, PATCH_FILES
from dsh_conformance.subject.config import Config, load_config
from dsh_conformance.subject.installing import install_dependencies
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, Manifest, read_manifest
from dsh_conformance.subject.model import STOCK, Subject, stock_subject
from dsh_conformance.subject.packing import Packed, Packer, pack_spec
from dsh_conformance.subject.patch import STOCK_ROW_OF, inserted_rows, parse_patch
from dsh_conformance.subject.project import Project, plugins_under
from dsh_conformance.subject.tarball import unpack
from dsh_conformance.subject.toolchain import IN_PACK_SCRIPT, Toolchain
from dsh_conformance.subject.workspace import copy_as_it_is
from dsh_fixtures.values import Json
from dsh_session_search.bundle import write_bundle

LOOKS_LIKE_PATH = re.compile(r"[./\\~]|[A-Za-z]:[/\\]|[^:]*\.(tgz|tar\.gz|tar)$")
ROW_PATCH = "dsh-conform.patch.json"


def config_for(named: str | None, explicit: Path | None) -> Config:
    """Only a folder's config is read unasked: that of a download could name the caller's secrets in pass_env."""
    return load_config(explicit, Path(named) if named and named != STOCK and Path(named).is_dir() else None)


def prepare(named: str | None, config: Config, scratch: Path, *, pack: bool = True, trusted: bool = True) -> Subject:
    """Installs the subject under `scratch`. One that is not `trusted` gets no script run and no link to its source."""
    if named == STOCK:
        return stock_subject(config)
    bundle = scratch / "bundle"
    folder = Path(named).resolve() if named and Path(named).is_dir() else None
    tools = Toolchain(scratch / "tools", (folder or Path.cwd()) if trusted else None, passed_on(config.pass_env))
    packed = uninstallable = None
    if named is None:
        write_bundle(bundle)
        config = config.model_copy(update={"options": {"textTool": True} | config.options})
    elif folder:
        require_one_package(folder, config, named)
        manifest = read_manifest(folder, named)
        require_plugin(folder, manifest, config, named)
        if pack and IN_PACK_SCRIPT in os.environ:
            raise UsageError("a pack script runs the gate, which would run it again. Move the gate to prepublishOnly")
        if pack:
            packed = Packer(Project(folder), tools, scratch, trusted).pack(manifest)
        else:
            require_plain_peers(manifest)
            copy_as_it_is(folder, manifest, bundle, self_contained=not trusted)
    elif Path(named).is_file():
        packed = Packed(Path(named))
    elif LOOKS_LIKE_PATH.match(named) or not pack or not named:
        raise UsageError(f"there is no folder or tarball at {named!r}")
    else:
        packed = Packed(pack_spec(named, tools, scratch, trusted))

    if packed:
        unpack(packed.tarball, bundle)
    manifest = read_manifest(bundle, named or "the reference plugin")
    digest = digest_of(packed.tarball if packed else bundle)
    if packed:
        if named and not folder:
            require_plugin(bundle, manifest, config, named)
        uninstallable = install_dependencies(bundle, manifest, packed, tools, scratch, trusted)
    if config.row:
        manifest = mount_bare_module(bundle, manifest, config)
    patch, problem = read_patch(bundle, manifest)
    subject = Subject(
        manifest=manifest,
        config=config,
        folder=bundle,
        digest=digest,
        patch=patch,
        patch_problem=problem,
        uninstallable=uninstallable,
    )
    if config.options and any(subject.is_own(row) and "id" not in row for row in subject.rows):
        raise UsageError("[options] cannot reach a row that has no id; give the row in the patch an id")
    return subject


def require_one_package(folder: Path, config: Config, shown_as: str) -> None:
    if not config.row and (plugins := plugins_under(folder)):
        names = ", ".join(Path(shown_as, os.path.relpath(plugin, folder)).as_posix() for plugin in plugins)
        raise UsageError(f"{shown_as} is the root of a workspace. Name the plugin to check: {names}")


def require_plain_peers(manifest: Manifest) -> None:
    """dsh would take such a range for one that excludes it."""
    for name, spec in manifest.peer_dependencies.items():
        if HARNESS_PACKAGE.match(name) and spec.startswith("catalog:"):
            raise UsageError(f"the peer {name}@{spec} gets its range only as it is packed. Leave out --no-pack")


def require_plugin(folder: Path, manifest: Manifest, config: Config, shown_as: str) -> None:
    packages = manifest.peer_dependencies | manifest.installed_dependencies
    signs = manifest.dsh or config.row or any(map(HARNESS_PACKAGE.match, packages)) or any(folder.glob(PATCH_FILES))
    if not signs:
        raise UsageError(
            f"{shown_as} is not a dsh plugin: its package.json has no dsh.bundle.patch. "
            f"For a bare module, add a [row] to {CONFIG_NAME}"
        )


def digest_of(artifact: Path) -> str:
    """SHA-256 of a tarball, or of a folder's own files with their names."""
    if artifact.is_file():
        with artifact.open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    lines = []
    for parent, folders, files in os.walk(artifact):
        folders[:] = [name for name in folders if name != "node_modules"]
        paths = (Path(parent, name) for name in files)
        lines += [f"{digest_of(path)} {path.relative_to(artifact).as_posix()}\n" for path in paths if path.is_file()]
    return f"sha256:{hashlib.sha256(os.fsencode(''.join(sorted(lines)))).hexdigest()}"


def mount_bare_module(bundle: Path, manifest: Manifest, config: Config) -> Manifest:
    """Gives the installed copy the patch that its users would write."""
    assert config.row
    shipped, problem = read_patch(bundle, manifest)
    if problem or inserted_rows(shipped):
        raise UsageError(
            "[row] is for a package whose patch inserts no row, or that has none. Remove it from the config"
        )
    patch: list[Json] = [*shipped, {"insert": [{"id": config.row.id, "name": config.row.name or manifest.name}]}]
    if config.row.provides:
        patch.insert(0, {"id": STOCK_ROW_OF[config.row.provides], "disabled": True})
    package = json.loads(read_text(bundle / "package.json")) | {"dsh": {"bundle": {"patch": ROW_PATCH}}}
    for name, content in ((ROW_PATCH, patch), ("package.json", package)):
        (bundle / name).unlink(missing_ok=True)  # It may be a link into the user's folder.
        (bundle / name).write_text(json.dumps(content), encoding="utf-8")
    return Manifest.model_validate(package)


def read_patch(bundle: Path, manifest: Manifest) -> tuple[list[Json], str | None]:
    entries: list[Json] = []
    for name in manifest.patch_files:
        path = (bundle / name.lstrip("/")).resolve()
        if not path.is_relative_to(bundle) or not path.is_file():
            return [], f"the patch file {name} is not in the package"
        try:
            entries += parse_patch(read_text(path))
        except (ValueError, UsageError) as error:
            return [], f"the patch file {name} cannot be loaded: {error}"
    return entries, None
