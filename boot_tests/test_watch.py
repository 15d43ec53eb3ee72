"""dsh-conform check --watch."""

import contextlib
import glob
import json
import os
import shutil
import signal
import subprocess

import psutil

from dsh_conformance.cli import build_parser
from dsh_conformance.commands.watch import Saves
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.scratch import owned_by
from subjects.variants import HERE, Variant, edit
from support import GATE, check, heed_interrupts, only, wait_until

LIMIT, IGNORED = "Math.min(Math.max(top_k, 1), 50)", "Infinity"
WAITING = "Waiting for a save"


class Watch:
    def __init__(self, gate, output, temporary):
        self.gate, self._output, self._temporary = gate, output, temporary

    def after_runs(self, count):
        wait_until(lambda: self._output.read_text().count(WAITING) == count or self.gate.poll() is not None)
        return self._output.read_text().split(WAITING)[count - 1]

    def await_head_start(self):
        wait_until(lambda: any(os.path.getsize(self._temporary / marker) for marker in self._markers()))  # noqa: PTH202

    def harnesses(self):
        """Those that have been booted ahead."""
        return [process for marker in self._markers() for process in owned_by((self._temporary / marker).parent)]

    def _markers(self):
        return glob.glob("*/h*/held", root_dir=self._temporary)  # noqa: PTH207


@contextlib.contextmanager
def watching(subject, *flags, path=os.environ["PATH"]):
    (temporary := subject.with_name("tmp")).mkdir()
    output = subject.with_name("output.txt")
    command = ["env", f"TMPDIR={temporary}", f"PATH={path}", GATE, "check", "--watch", *flags]
    with output.open("w") as file:
        gate = subprocess.Popen(command, cwd=subject, stdout=file, stderr=file, preexec_fn=heed_interrupts)
    try:
        yield Watch(gate, output, temporary)
        gate.send_signal(signal.SIGINT)
        gate.wait(60)
    finally:
        gate.kill()
    assert (owned_by(temporary), list(temporary.iterdir())) == ([], [])


def test_watch_checks_again_at_each_save_and_leaves_nothing_behind(tmp_path):
    subject = Variant("recall", edits=[["index.js", LIMIT, IGNORED]]).build(tmp_path / "subject")
    report = subject / "report.json"
    with watching(subject, "--no-pack", "--json", report.name, *only("any-tool.finds", "limits.*")) as watch:
        assert "FAIL   limits.search-limit" in watch.after_runs(1)
        edit(subject, "index.js", IGNORED, LIMIT)
        assert "limits.search-limit (0.2.1rc2 never): fixed" in watch.after_runs(2)
        assert json.loads(report.read_text())["verdict"] == "pass"

        edit(subject, "dsh-conform.toml", "", "oops")
        assert ("is not valid TOML" in watch.after_runs(3), report.exists()) == (True, False)
        edit(subject, "dsh-conform.toml", "oops", "")
        assert "PASS" in watch.after_runs(4)
    assert watch.gate.returncode == 0


def test_an_edit_is_checked_without_packing_and_a_change_to_the_package_is_not(npm, tmp_path):
    subject, packings = Variant("recall").build(tmp_path / "subject"), tmp_path / "packings"
    edit(tmp_path, "bin/npm", "", f'#!/bin/sh\necho >> "{packings}"\nexec "{shutil.which("npm")}" "$@"')
    (tmp_path / "bin" / "npm").chmod(0o755)
    report = tmp_path / "report.json"
    flags = [*only("limits.search-limit", "boot.no-stray-files", mode=None), "--jobs=2", "--json", report]
    with watching(subject, *flags, path=f"{tmp_path / 'bin'}:{os.environ['PATH']}") as watch:
        assert "PASS" in watch.after_runs(1)
        watch.await_head_start()
        edit(subject, "index.js", LIMIT, IGNORED)
        watch.after_runs(2)
        results = json.loads(report.read_text())["results"]
        assert [(each["clause"], each["open_at"]) for each in results if each["status"] != "pass"] == [
            ("limits.search-limit", mode) for mode in ("never", "first-search")
        ]
        watch.await_head_start()
        # For the first run, and before each of two saves.
        assert len(packings.read_text().splitlines()) == 3

        edit(subject, ".npmignore", "", "cordis.patch.yml")
        assert "cordis.patch.yml is not in the package" in " ".join(watch.after_runs(3).replace("│", "").split())


def test_a_boot_that_was_not_held_is_not_used(tmp_path):
    dsh, loaded = find_runtime(None, tmp_path).executable, tmp_path / "loaded"
    edit(tmp_path, "launcher", "", f'#!/bin/sh\nNODE_OPTIONS= exec "{dsh}" "$@"')
    (tmp_path / "launcher").chmod(0o755)
    noting = f"process.getBuiltinModule('fs').appendFileSync({json.dumps(str(loaded))}, '.')"
    subject = Variant("recall", edits=[["index.js", "", noting]]).build(tmp_path / "subject")
    with watching(subject, "--no-pack", "--dsh", tmp_path / "launcher", *only("limits.search-limit")) as watch:
        assert "PASS" in watch.after_runs(1)
        wait_until(lambda: loaded.read_text() == "..")
        edit(subject, "index.js", LIMIT, IGNORED)
        assert "FAIL   limits.search-limit" in watch.after_runs(2)


def test_a_held_boot_that_has_died_is_not_held_against_the_subject(tmp_path):
    subject, report = Variant("recall").build(tmp_path / "subject"), tmp_path / "report.json"
    with watching(subject, "--no-pack", "--json", report, *only("limits.search-limit")) as watch:
        watch.after_runs(1)
        watch.await_head_start()
        (held,) = watch.harnesses()
        held.kill()
        wait_until(lambda: held.status() == psutil.STATUS_ZOMBIE and held.num_threads() == 1)
        edit(subject, "index.js", "", "// saved")
        watch.after_runs(2)
        record = json.loads(report.read_text())
    assert (record["verdict"], record["subject"]["profile"]) == ("pass", "small")


def test_watch_needs_a_folder_and_writes_no_baseline(tmp_path):
    assert "needs a folder" in check(tmp_path, "stock", "--watch").text
    assert "cannot go with" in check(tmp_path, HERE / "recall", "--watch", "--baseline", "b", "--update-baseline").text


def test_watch_notices_a_save_in_a_package_that_the_plugin_needs(tmp_path):
    needs = ["package.json", '"type": "module",', '"type": "module", "dependencies": { "helper": "workspace:*" },']
    subject = Variant("recall", edits=[needs]).build(tmp_path / "plugin")
    edit(tmp_path, "pnpm-workspace.yaml", "", "packages: ['*']")
    edit(tmp_path, "helper/package.json", "", '{"name": "helper"}')
    saves = Saves(build_parser().parse_args(["check", str(subject)]))
    with saves.noticed():
        edit(tmp_path, "helper/index.js", "", "export {}")
        assert saves.happened.wait(60)
