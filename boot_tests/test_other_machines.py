"""What macOS, Windows and other installs would do, brought about on this machine."""

import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from packaging.specifiers import SpecifierSet

from dsh_conformance.drivers import traces
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import releases
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.process import started_by
from dsh_conformance.subject import workspace
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from projects import pnpm_workspace, recall, run_ok, with_manifest
from subjects.variants import Variant
from support import check, only

EXAMPLES = """
import sys
from types import SimpleNamespace
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.subject.model import stock_subject
from dsh_fixtures import strategies

for module in sys.argv[1:]:
    __import__(module)

rig = SimpleNamespace(setup=SimpleNamespace(open_at="never"), subject=stock_subject())

@Explorer(rig, 0, thorough=True).examples(4)
def show(data):
    print(ascii([corpus := data.draw(strategies.corpora()), data.draw(strategies.queries(corpus))]))
"""


@pytest.mark.parametrize("method", ["environ", "cmdline", "memory_info", "children", "kill"])
def test_a_system_error_from_psutil_ends_no_run(method, mount, monkeypatch):
    def fail(*_, **__):
        raise SystemError("returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, method, fail)
    harness = mount().rig.harness
    assert harness.probe.tools()
    assert str(harness.setup.runtime.executable) not in started_by(harness.process.pid, harness.home.root)
    harness.close()
    assert (harness.process.exit_code(), harness.home.root.exists()) == (-9, False)


@pytest.fixture
def windows(monkeypatch):
    """It refuses symbolic links. A junction, here, is one all the same."""

    def refuse(*_, **__):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(workspace, "is_windows", lambda: True)
    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(CreateJunction=os.symlink))


def test_on_windows_a_pack_script_imports_what_pnpm_installed(tmp_path, pnpm, windows):
    root = pnpm_workspace(tmp_path / "repository", "prepack")
    run_ok(["pnpm", "install"], cwd=root)
    subject = prepare(str(root / "packages" / "recall"), Config(), tmp_path / "scratch")
    assert (subject.folder / "lib" / "index.js").is_file()


@pytest.mark.parametrize("place", ["windows", "container"])
def test_a_copy_of_what_pnpm_installed_loads_each_package_with_its_own_dependencies(place, tmp_path, pnpm, request):
    folder = with_manifest(recall(tmp_path / "subject"), dependencies={"is-odd": "3.0.1", "is-number": "7.0.0"})
    run_ok(["pnpm", "install", "--config.auto-install-peers=false"], cwd=folder)
    if place == "windows":
        request.getfixturevalue("windows")
    bundle = prepare(str(folder), Config(), tmp_path / "scratch", pack=False, trusted=place == "windows").folder
    assert [path for path in bundle.rglob("*") if path.is_symlink()] == []
    version = "at => require(require.resolve('is-number/package.json', {paths: [at]})).version"
    seen = f"['.', 'node_modules/is-odd'].map({version}).join()"
    assert run_ok(["node", "-p", seen], cwd=bundle).strip() == "7.0.0,6.0.0"


def test_a_clock_that_lags_behind_the_disks_accuses_nobody(mount, monkeypatch):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() - 30)
    rig = mount().rig
    assert str(rig.harness.home.profile / "package.json") in rig.probe.list_files(rig.harness.home.root)
    traces.expect_no_stray_files(rig, in_packages=True)


def test_a_stray_file_is_seen_whatever_time_it_has(tmp_path):
    write = "fs.writeFileSync(process.env.HOME + '/.stray', ''); fs.utimesSync(process.env.HOME + '/.stray', 1, 1)"
    folder = Variant(edits=[["index.js", "", f"import fs from 'node:fs'; {write}"]]).build(tmp_path / "subject")
    gate = check(tmp_path, folder, "--no-pack", "--strict", *only("boot.no-stray-files"))
    assert (gate.code, ".stray" in gate.text) == (1, True), gate


def test_a_seed_gives_the_same_examples_whichever_modules_are_loaded(tmp_path):
    (tmp_path / "examples.py").write_text(EXAMPLES)
    (tmp_path / "literals.py").write_text(f"NUMBERS = {list(range(300))}\nWORDS = ['one', 'other']")
    alone, beside = (run_ok([sys.executable, "examples.py", *more], cwd=tmp_path) for more in ([], ["literals"]))
    assert (len(alone.splitlines()), alone) == (80, beside)


@pytest.mark.parametrize(("wheel", "npm"), [("0.1.5rc2", "0.1.5-rc.2"), ("0.1.2a3", "0.1.2-alpha.3"), ("1.0.0",) * 2])
def test_a_version_as_npm_spells_it(wheel, npm):
    assert releases.npm_spelling(wheel) == npm


def test_a_node_that_is_too_old_is_named_before_anything_is_installed(tmp_path, npm, monkeypatch):
    monkeypatch.setattr(releases, "NODE", SpecifierSet(">=999"))
    monkeypatch.setenv("DSH_CONFORM_CACHE", str(tmp_path / "cache"))
    with pytest.raises(NoVerdict, match=r"^harness 0.1.0rc8 comes from npm and needs Node .*; PATH has v[\d.]+$"):
        find_runtime("0.1.0-rc.8", tmp_path)
    assert [path for path in (tmp_path / "cache").glob("*/*") if path.is_dir()] == []
