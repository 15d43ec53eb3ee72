"""Servers and --container, on a real engine."""

import shutil
import subprocess

import pytest

from dsh_conformance.contract.registry import clauses
from engine import PYTHON_IMAGE
from subjects.variants import Variant, mutants
from support import check, only, run, wait_until

pytestmark = pytest.mark.xdist_group("engine")


@pytest.fixture
def storage(tmp_path, redis_client):
    folder = Variant("storage").build(tmp_path / "subject")
    shutil.copytree(redis_client, folder / "node_modules")
    return folder


def test_a_storage_subject_passes_against_a_containerised_database(storage, engine, tmp_path):
    gate = check(tmp_path, storage, "--no-pack", "--strict", "--open-at", "never", program=engine.gate, env=engine.env)
    assert gate.code == 0, gate
    of_files = {"storage.failed-write", "storage.short-write"}
    assert gate.clauses("pass") >= {key for key in clauses() if key.startswith("storage.")} - of_files, gate
    assert engine.containers() == []


def test_bench_starts_the_server_of_a_store(storage, engine):
    finished = run([*engine.gate, "bench", storage, "--no-pack", "--sizes", "6", "--runs", "1"], env=engine.env)
    assert (finished.returncode, "B÷A" in finished.stdout, "wrong" in finished.stdout) == (0, True, False), finished
    assert engine.containers() == []


def test_the_gate_needs_no_image_but_those_that_it_is_given(storage, engine, tmp_path):
    """The engine can pull none, and testcontainers would by default start its Ryuk."""
    flags = [storage, "--no-pack", *only("storage.answers"), "--container", PYTHON_IMAGE]
    gate = check(tmp_path, *flags, program=engine.gate, env=engine.env | {"TESTCONTAINERS_RYUK_DISABLED": None})
    assert gate.code == 0, gate


def test_a_running_server_can_be_named_and_used_twice(storage, engine, tmp_path):
    (storage / "dsh-conform.toml").write_text(
        'servers.db.address = "127.0.0.1:6390"\noptions = {host = "{db.host}", port = "{db.port}"}'
    )
    flags = [storage, "--no-pack", *only("storage.revision", "storage.lost-server")]
    assert "does not answer" in check(tmp_path, *flags, program=engine.gate).text
    with subprocess.Popen(
        [*engine.enter, "redis-server", "--port", "6390", "--bind", "127.0.0.1", "--save", ""], stdout=subprocess.PIPE
    ) as server:
        try:
            next(line for line in server.stdout if b"Ready" in line)
            assert [check(tmp_path, *flags, program=engine.gate).code for _ in range(2)] == [0, 0]
        finally:
            server.terminate()


@pytest.mark.parametrize("flags", [[], ["--container"]], ids=["server", "container"])
def test_no_engine_gives_no_verdict(flags, tmp_path):
    subject = Variant("storage").build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", *flags, env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert (gate.code, "running Docker or Podman engine" in gate.text) == (3, True), gate


def test_verdicts_are_the_same_in_a_container(engine, tmp_path):
    faults = (
        mutants()["search.snippet"].and_also(mutants()["boot.clean-dispose"]).and_also(mutants()["boot.quiet-stdout"])
    )
    flags = [faults.build(tmp_path / "subject"), "--no-pack", "--timeout", "12"]
    flags += only("boot.*", "engine.*", "search.snippet", "search.old-logs", "turn.model-sees-session")
    outside = check(tmp_path, *flags)
    inside = check(tmp_path, *flags, "--container", PYTHON_IMAGE, program=engine.gate, env=engine.env)
    assert outside.clauses("fail") == {"search.snippet", "boot.clean-dispose", "boot.quiet-stdout"}
    assert [(r["clause"], r["status"]) for r in inside.results()] == [
        (r["clause"], r["status"]) for r in outside.results()
    ], inside
    assert engine.containers() == []


def test_a_container_has_no_network_and_no_file_of_the_user(engine, tmp_path):
    (private := tmp_path / "private.txt").write_text("mine")
    look = f"[fs.existsSync({str(private)!r}), Object.keys(os.networkInterfaces())]"
    tell = f"console.error(JSON.stringify({look})); globalThis.process.exit(4)"
    imports = "import fs from 'node:fs'; import os from 'node:os'"
    subject = Variant(
        edits=[["sessions.js", "const matching", f"{tell}; const matching"], ["sessions.js", "", imports]]
    )
    flags = [subject.build(tmp_path / "subject"), "--no-pack", *only("list.order"), "--container", PYTHON_IMAGE]
    gate = check(tmp_path, *flags, program=engine.gate, env=engine.env)
    assert gate.code == 1, gate
    assert "exited with code 4" in gate.results("fail")[0]["actual"]
    assert '[false,["lo"]]' in gate.results("fail")[0]["actual"]


def test_a_contained_subject_reaches_its_declared_server(storage, engine, tmp_path):
    chosen = "flush-live", "two-processes", "outage", "lost-server"
    flags = [storage, "--no-pack", *only(*(f"storage.{name}" for name in chosen)), "--container", PYTHON_IMAGE]
    gate = check(tmp_path, *flags, program=engine.gate, env=engine.env)
    assert (gate.code, len(gate.results("pass"))) == (0, len(chosen)), gate


def test_no_package_script_of_a_contained_subject_runs_here(engine, npm, tmp_path):
    script = f'"scripts": {{"prepare": "touch {tmp_path}/ran", "postinstall": "touch {tmp_path}/ran"}}, "main"'
    folder = Variant(edits=[["package.json", '"main"', script]]).build(tmp_path / "subject")
    flags = [*only("package.manifest"), "--container", PYTHON_IMAGE]
    assert check(tmp_path, folder, *flags, program=engine.gate, env=engine.env).code == 2
    run(["tar", "czf", "subject.tgz", "subject"], cwd=tmp_path)
    assert check(tmp_path, "subject.tgz", *flags, program=engine.gate, env=engine.env).code == 0
    assert not (tmp_path / "ran").exists()


def test_a_killed_gate_leaves_no_container(engine, tmp_path):
    command = [
        "env",
        *(f"{key}={value}" for key, value in engine.env.items()),
        *engine.gate,
        "check",
        "--container",
        PYTHON_IMAGE,
    ]
    with subprocess.Popen([*command, "--jobs", "1"], stdout=subprocess.DEVNULL) as gate:
        wait_until(engine.containers)
        gate.kill()
    assert wait_until(lambda: engine.containers() == [])
