"""A subject is packed as its author would pack it, and installed as dsh would install it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from dsh_conformance.environment import throwaway
from dsh_conformance.errors import UsageError
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from projects import SIBLING, path_without, pnpm_workspace, recall, run_ok, with_manifest
from support import GATE, check, commit_all, only, run, snapshot

LOADS = only("package.entry-shipped", "package.installable", "boot.activates")
INSTALLERS = pytest.mark.parametrize("installer", ["pnpm", "npm"])
pytestmark = pytest.mark.usefixtures("pnpm")


def having(installer):
    return {"PATH": path_without("pnpm")} if installer == "npm" else {}


def test_a_pnpm_workspace_is_checked_as_pnpm_publishes_it(tmp_path):
    """With publishConfig.main, catalog: and workspace: ranges, devEngines, and a sibling that is not yet published."""
    workspace = pnpm_workspace(tmp_path / "repository", "prepack")
    run_ok(["pnpm", "install"], cwd=workspace)
    folder = workspace / "packages" / "recall"
    with_manifest(folder, scripts={"prepack": "pnpm run build", "build": "node build.js"})
    before = snapshot(workspace)
    gate = check(tmp_path, folder, *LOADS)
    assert (gate.code, len(gate.clauses("pass"))) == (0, 3), gate
    assert snapshot(workspace) == before


def test_what_only_pnpm_can_pack_is_not_judged_without_it(tmp_path):
    folder = pnpm_workspace(tmp_path / "repository") / "packages" / "recall"
    gate = check(tmp_path, folder, *LOADS, env=having("npm"))
    assert (gate.code, "catalog:, and pnpm is not on PATH" in gate.text) == (3, True), gate
    gate = check(tmp_path, folder, "--no-pack", *LOADS)
    assert (gate.code, "dsh-tools@catalog: gets its range only as it is packed" in gate.text) == (2, True), gate
    with pytest.raises(UsageError, match="give a tarball"):
        prepare(str(folder), Config(), tmp_path / "scratch", trusted=False)


def test_a_private_sibling_fails_unless_it_is_bundled(tmp_path):
    root = with_manifest(tmp_path / "repository", workspaces=["packages/*"])
    sibling = with_manifest(root / "packages" / "words", name=SIBLING, version="1.0.0", private=True)
    (sibling / "index.js").touch()
    folder = with_manifest(recall(root / "packages" / "recall", SIBLING), dependencies={SIBLING: "^1.0.0"})
    gate = check(tmp_path, folder, *LOADS)
    assert (gate.code, gate.clauses("fail")) == (1, {"package.installable"}), gate
    assert f"{SIBLING}, a private package" in gate.text

    shutil.copytree(sibling, folder / "node_modules" / SIBLING)
    gate = check(tmp_path, with_manifest(folder, bundleDependencies=[SIBLING]), *LOADS)
    assert gate.code == 0, gate


def test_a_project_that_is_not_installed_is_told_so(tmp_path):
    root = pnpm_workspace(tmp_path / "repository", "prepack")
    gate = check(tmp_path, root / "packages" / "recall", *LOADS)
    assert (gate.code, "Run `pnpm install` first" in gate.text) == (3, True), gate


@INSTALLERS
def test_keys_for_the_author_alone_play_no_part_in_the_install(installer, tmp_path):
    folder = with_manifest(
        recall(tmp_path / "subject", "is-odd"),
        dependencies={"is-odd": "3.0.1"},
        overrides={"is-number": "0.0.404"},
        devEngines={"packageManager": {"name": "pnpm", "onFail": "error"}},
    )
    gate = check(tmp_path, folder, *LOADS, env=having(installer))
    assert gate.code == 0, gate


@INSTALLERS
def test_no_install_script_runs_so_a_plugin_that_needs_one_fails(installer, tmp_path):
    folder = recall(tmp_path / "subject", "./made.js")
    script = {"postinstall": f"touch made.js '{tmp_path}/ran'"}
    with_manifest(folder / "vendor", name="native", version="1.0.0", scripts=script)
    with_manifest(folder, scripts=script, dependencies={"native": "file:./vendor"})
    gate = check(tmp_path, folder, *only("package.no-approval", "boot.activates"), env=having(installer))
    assert (gate.code, gate.clauses("fail")) == (1, {"package.no-approval", "boot.activates"}), gate
    assert "its postinstall script was not run" in gate.text
    assert "the postinstall of native" in gate.text
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("fields", "clause"),
    [
        ({"dependencies": {"helper": "file:./vendor"}}, None),
        ({"dependencies": {"helper": "file:../absent"}}, "package.installable"),
        ({"optionalDependencies": {"helper": "catalog:"}}, "package.installable"),
        ({"dependencies": {"helper": "git+VENDOR"}}, "package.no-approval"),
        ({"scripts": {"install": "echo"}}, "package.no-approval"),
    ],
    ids=str,
)
def test_the_gate_objects_to_what_dsh_refuses_to_install(fields, clause, tmp_path):
    folder = recall(tmp_path / "subject")
    commit_all(vendor := with_manifest(folder / "vendor", name="helper", version="1.0.0"))
    with_manifest(folder, **json.loads(json.dumps(fields).replace("VENDOR", vendor.as_uri())))
    run_ok(["npm", "pack", folder], cwd=tmp_path)
    [tarball] = tmp_path.glob("*.tgz")
    dsh = find_runtime(None, tmp_path).executable
    home = throwaway(tmp_path / "dsh") | dict.fromkeys(("XDG_DATA_HOME", "XDG_CACHE_HOME", "PNPM_HOME"))
    added = run([dsh, "plugin", "--profile", "mine", "add", tarball], cwd=tmp_path, env=home)
    gate = check(tmp_path, tarball, "--strict", *only("package.installable", "package.no-approval"))
    assert (added.returncode, gate.code, gate.clauses("fail")) == ((1, 1, {clause}) if clause else (0, 0, set())), gate


@INSTALLERS
def test_an_npm_workspace_brings_its_unpublished_siblings(installer, tmp_path):
    root = with_manifest(tmp_path / "repository", workspaces=["packages/**"])
    for name, needs in ((SIBLING, {f"{SIBLING}-inner": "^1.0.0"}), (f"{SIBLING}-inner", {})):
        sibling = with_manifest(root / "packages" / name, name=name, version="1.0.0", dependencies=needs)
        (sibling / "index.js").write_text("".join(f"require('{each}')" for each in needs))
    folder = with_manifest(recall(root / "packages" / "recall", SIBLING), dependencies={SIBLING: "^1.0.0"})
    gate = check(tmp_path, folder, *LOADS, env=having(installer))
    assert gate.code == 0, gate


@pytest.mark.parametrize(("manager", "lock"), [("yarn", "yarn.lock"), ("bun", "bun.lock")])
def test_other_package_managers_pack_their_own_projects(manager, lock, tmp_path, other_managers):
    folder = recall(tmp_path / "subject")
    with_manifest(folder, scripts={"prepack": f'echo "$npm_config_user_agent" > {tmp_path}/agent'})
    (folder / lock).write_text('{"lockfileVersion": 1, "workspaces": {"": {}}, "packages": {}}' * (manager == "bun"))
    gate = check(tmp_path, folder, *LOADS)
    assert gate.code == 0, gate
    assert (tmp_path / "agent").read_text().startswith(f"{manager}/")


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_shims_give_the_projects_versions_and_scripts_still_get_no_real_home(manager, tmp_path, mise):
    (home := tmp_path / "home").mkdir()
    env = {"HOME": str(home), "MISE_OFFLINE": "1", "npm_config_cache": str(Path.home() / ".npm")}
    env |= dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "MISE_DATA_DIR"))
    # A copy, so that the Node which the project pins is not the one that PATH leads to anyway.
    (pinned := tmp_path / "node" / "bin").mkdir(parents=True)
    shutil.copy(shutil.which("node"), pinned)
    (pinned / "npm").symlink_to(shutil.which("npm"))
    run_ok([mise, "link", "node@26.0.0", pinned.parent], env=env, cwd=home)
    run_ok([mise, "link", "pnpm@12.0.0", Path(shutil.which("pnpm")).parent], env=env, cwd=home)
    run_ok([mise, "reshim"], env=env, cwd=home)
    tell = f"fs.writeFileSync('{tmp_path}/seen', JSON.stringify([process.execPath, os.homedir()]))"
    folder = with_manifest(recall(tmp_path / "subject", "is-number"), dependencies={"is-number": "7.0.0"})
    with_manifest(folder, scripts={"prepack": f'node -e "{tell}"'}, publishConfig={"types": "lib"})
    (folder / {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml"}[manager]).touch()
    (folder / ".tool-versions").write_text("node 26.0.0\npnpm 12.0.0\n")
    env["PATH"] = os.pathsep.join([str(home / ".local/share/mise/shims"), path_without("pnpm")])
    gate = check(tmp_path, folder, *LOADS, env=env)
    assert gate.code == 0, gate
    node, scripts_home = map(Path, json.loads((tmp_path / "seen").read_text()))
    assert (node.samefile(pinned / "node"), scripts_home == home) == (True, False)


def test_a_pack_script_that_runs_the_gate_is_stopped(tmp_path):
    folder = recall(tmp_path / "subject")
    source = os.environ.get("PYTHONPATH", "")
    with_manifest(folder, scripts={"prepack": f"PYTHONPATH='{source}' '{GATE}' check --jobs 1"})
    gate = check(tmp_path, folder, *LOADS)
    assert (gate.code, "Move the gate to prepublishOnly" in gate.text) == (3, True), gate
