"""A boot that is begun ahead of need shows the subject nothing that another boot would not."""

import contextlib
import json

import pytest

from dsh_conformance.drivers.booting import boot
from dsh_conformance.harness.harness import Harness, Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from subjects.variants import Variant, edit
from support import VERSIONS, check, only, wait_until

TELLS_WHAT_IT_SEES = """
import { Worker } from 'node:worker_threads'
const inThread = await new Promise((done) => new Worker('', { eval: true }).on('exit', done))
const own = Object.keys(process.env).filter((name) => name.startsWith('DSH_CONFORM'))
console.log(JSON.stringify({ code: 'first', options: process.env.NODE_OPTIONS, own, inThread }))
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_a_held_boot_loads_the_subject_as_it_is_at_the_start(version, tmp_path):
    folder = Variant("recall", edits=[["index.js", "", TELLS_WHAT_IT_SEES]]).build(tmp_path / "subject")
    with scratch_folder() as scratch:
        subject = prepare(str(folder), Config(env={"NODE_OPTIONS": "--no-warnings"}), scratch, pack=False)
        with contextlib.closing(Harness(Setup(find_runtime(version, scratch), subject, scratch), Host())) as harness:
            harness.hold()
            wait_until(lambda: harness.is_waiting)
            edit(subject.folder, "index.js", "'first'", "'second'")
            harness.take_edits(["index.js"])
            assert boot(harness).problem is None
            seen = json.loads(harness.process.stdout.text)
    assert seen == {"code": "second", "options": "--no-warnings", "own": ["DSH_CONFORM_OWNER"], "inThread": 0}


def test_a_profile_that_cannot_be_written_ends_no_worker(tmp_path):
    unusable = ["cordis.patch.yml", "name: example-recall", "name: example-recall\n      inject: true"]
    folder = Variant("recall", edits=[unusable]).build(tmp_path / "subject")
    gate = check(tmp_path, folder, "--no-pack", *only("any-tool.finds", "package.manifest"))
    assert (gate.code != 0, "package.manifest" in gate.clauses("pass")) == (True, True), gate
