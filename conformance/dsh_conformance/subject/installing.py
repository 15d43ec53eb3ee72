"""Installs an unpacked subject's dependencies as dsh does: with pnpm, hoisted, with no peers and no scripts."""

import json
import re
from pathlib import Path

from dsh_conformance.environment import cache_folder
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, LOCAL_PROTOCOLS, Manifest
from dsh_conformance.subject.packing import Packed, without_scripts
from dsh_conformance.subject.project import PNPM_WORKSPACE
from dsh_conformance.subject.toolchain import Toolchain
from dsh_conformance.subject.workspace import packages_in
from dsh_fixtures.values import Json

PATH_SPEC = re.compile(r"file:(.*)|((?:\.\.?|~)?/.*)")
NPM_FLAGS = ("--legacy-peer-deps", "--install-links", "--allow-git=all", "--no-package-lock", "--no-audit", "--no-fund")


def install_dependencies(
    bundle: Path, manifest: Manifest, packed: Packed, tools: Toolchain, scratch: Path, trusted: bool
) -> list[str]:
    """Returns why a user's install would fail, if it would. Harness packages are left to the harness."""
    shipped = {path.relative_to(bundle / "node_modules").as_posix() for path in packages_in(bundle / "node_modules")}
    problems = [f"{name}, a private package of the workspace" for name in packed.private]
    local = {name: f"file:{tarball}" for name, tarball in packed.siblings.items()}
    wanted: dict[str, str] = {}
    for name, spec in manifest.installed_dependencies.items():
        if name in shipped or spec.startswith("link:"):
            continue
        path = (bundle / (found[1] or found[2] or "")).resolve() if (found := PATH_SPEC.fullmatch(spec)) else None
        if spec.startswith(LOCAL_PROTOCOLS) or (path and not (path.is_relative_to(bundle) and path.exists())):
            problems.append(f"{name}@{spec}, which only the author's project has")
            wanted |= {name: local[name]} if name in local else {}
        elif not HARNESS_PACKAGE.match(name):
            wanted[name] = local.get(name) or (f"file:{path}" if path else spec)
    if wanted:
        # A project of its own: the subject's overrides, engines and settings play no part in a user's install.
        optional = {name: spec for name, spec in wanted.items() if name in manifest.optional_dependencies}
        required = {name: spec for name, spec in wanted.items() if name not in optional}
        installed = scratch / "installed"
        install(installed, {"dependencies": required, "optionalDependencies": optional}, local, tools, trusted)
        for package in packages_in(installed / "node_modules"):
            if not (target := bundle / package.relative_to(installed)).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                package.rename(target)
    return problems


def install(folder: Path, needs: Json, overrides: dict[str, str], tools: Toolchain, trusted: bool) -> None:
    purpose = "install the subject's dependencies"
    if tools.find("pnpm"):
        pnpm_install(folder, needs, {"autoInstallPeers": False, "overrides": overrides}, tools, purpose)
        return
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps(needs | {"overrides": overrides}), encoding="utf-8")
    flags = ["--ignore-scripts"] if trusted else without_scripts(tools, folder)
    tools.run("npm", "install", *NPM_FLAGS, *flags, cwd=folder, purpose=purpose)


def pnpm_install(folder: Path, needs: Json, settings: Json, tools: Toolchain, purpose: str) -> None:
    """Fills a new folder. Left to itself, pnpm would start a store beside a folder that is not on the home's disk."""
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps(needs), encoding="utf-8")
    workspace = {"packages": ["."], "nodeLinker": "hoisted"} | settings
    (folder / PNPM_WORKSPACE).write_text(json.dumps(workspace, ensure_ascii=False), encoding="utf-8")
    flags = ("--ignore-scripts", "--no-frozen-lockfile", "--store-dir", str(cache_folder() / "pnpm"))
    tools.run("pnpm", "install", *flags, cwd=folder, purpose=purpose)
