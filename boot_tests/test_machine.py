"""Whatever the machine does: no orphan, no leftover, no traceback, and no pass that was not earned."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dsh_conformance.scratch import owned_by
from subjects.variants import Variant, mutants
from support import GATE, check, heed_interrupts, only, run, snapshot, wait_until

QUICK = only("engine.scan*")


def in_namespace(kind, preparation):
    return ["unshare", kind, "sh", "-c", f'{preparation} && exec "$@"', "sh", GATE]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_an_ended_gate_leaves_nothing(ending, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    code = f"process.getBuiltinModule('fs').writeFileSync({str(tmp_path / 'spinning')!r}, ''); for (;;);"
    spins = ["index.js", "apply(ctx, config) {", f"apply(ctx, config) {{ {code}"]
    subject = Variant(edits=[spins]).build(tmp_path / "subject")
    (record := tmp_path / "record.json").write_text('{"verdict": "pass"}')
    command = [GATE, "check", subject, "--no-pack", "--json", record, "--open-at", "never"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, preexec_fn=heed_interrupts
    ) as gate:
        wait_until((tmp_path / "spinning").exists)
        gate.send_signal(ending)
        output = gate.communicate(timeout=30)[0].decode()
    wait_until(lambda: not owned_by(temporary) and not any(temporary.iterdir()), 20)
    assert "Traceback" not in output
    assert gate.returncode == (-ending if ending == signal.SIGKILL else 3)
    assert json.loads(record.read_text())["verdict"] == "error"


@pytest.mark.parametrize("size", ["4k", "160k", "420k"])
def test_a_full_temporary_disk_gives_no_verdict(size, tmp_path, linux_root):
    (temporary := tmp_path / "tmp").mkdir()
    program = in_namespace("--mount", f"mount -t tmpfs -o size={size} none '{temporary}'")
    gate = check(tmp_path, *only("limits.*", "cost.*", mode="startup"), program=program, env={"TMPDIR": str(temporary)})
    assert gate.code == 3, gate
    assert re.search("disk .* is full|No space left", gate.text), gate


@pytest.mark.parametrize(
    "mounting",
    ["mount -o remount,ro reports", "! cat /dev/zero 2>/dev/null >reports/filler"],
    ids=["read-only", "full"],
)
def test_a_report_or_baseline_that_cannot_be_written_stays_whole(mounting, tmp_path, linux_root):
    (tmp_path / "reports").mkdir()
    subject = mutants()["engine.scan-when-disabled"].build(tmp_path / "subject")
    prepare = f"mount -t tmpfs -o size=64k none reports && echo '# mine' >reports/known.toml && {mounting}"
    script = f'{prepare} && "$@"; code=$?; cat reports/known.toml; ls -A reports; exit $code'
    program = ["unshare", "--mount", "sh", "-c", script, "sh", GATE]
    flags = ["--baseline", "reports/known.toml", "--update-baseline", "--html", "reports/page.html"]
    gate = check(tmp_path, subject, "--no-pack", *QUICK, *flags, program=program)
    assert gate.code == 3, gate
    assert re.search(r"# mine\n(filler\n)?known.toml\n$", gate.stdout), gate
    assert "cannot write" in gate.text


def test_without_npm_only_packing_is_refused(tmp_path):
    subject = Variant().build(tmp_path / "subject")
    gate = check(tmp_path, subject, *QUICK, env={"PATH": str(tmp_path)})
    assert (gate.code, "--no-pack" in gate.text) == (3, True), gate
    assert check(tmp_path, subject, "--no-pack", *QUICK, env={"PATH": str(tmp_path)}).code == 0


def test_a_run_sends_nothing_beyond_loopback(tmp_path, linux_root):
    """The namespace has no route, and the kernel counts each attempt to use one."""
    script = 'ip link set lo up && "$@"; code=$?; cat /proc/net/snmp /proc/net/snmp6 >counters; exit $code'
    program = ["unshare", "--net", "sh", "-c", script, "sh"]

    def unroutable():
        text = (tmp_path / "counters").read_text()
        names, values = (line.split() for line in text.splitlines() if line.startswith("Ip:"))
        return int(values[names.index("OutNoRoutes")]) + sum(map(int, re.findall(r"Ip6OutNoRoutes\s+(\d+)", text)))

    gate = check(tmp_path, *only("turn.*", "boot.*", "engine.*", "package.*"), program=[*program, GATE])
    assert (gate.code, unroutable()) == (0, 0), gate
    # The counter can move: with loopback down to one address, another one of its range has no route.
    control = (
        "ip route del local 127.0.0.0/8 table local; "
        + f"{sys.executable} -c \"import socket; socket.socket().connect_ex(('127.0.0.2', 9))\""
    )
    run([*program, "sh", "-c", control], cwd=tmp_path)
    assert unroutable() > 0


def test_without_a_network_an_install_gives_no_verdict(tmp_path, linux_root, npm):
    program = in_namespace("--net", "ip link set lo up")
    nowhere = "http://127.0.0.1:9"
    env = {"DSH_CONFORM_CACHE": str(tmp_path / "cache"), "PIP_RETRIES": "0", "PIP_INDEX_URL": nowhere}
    env |= {"npm_config_registry": nowhere, "npm_config_fetch_retries": "0"}
    for arguments, told in ((["--dsh", "0.1.5rc1"], "pip could not install"), (["some-plugin"], "npm could not pack")):
        gate = check(tmp_path, *arguments, program=program, env=env)
        assert (gate.code, told in gate.text) == (3, True), gate


def test_an_unknown_version_gives_no_verdict(tmp_path, npm):
    gate = check(tmp_path, "--dsh", "9.9.9", env={"DSH_CONFORM_CACHE": str(tmp_path / "cache")})
    assert (gate.code, "no wheel with dsh, and npm has no @deepseek-ai/dsh@9.9.9" in gate.text) == (3, True), gate


def test_a_version_that_only_npm_has_is_installed_where_node_allows(tmp_path, pnpm):
    """This one is older than what the gate drives, which only the harness itself can say."""
    env = {"DSH_CONFORM_CACHE": str(tmp_path / "cache")}
    runtime = tmp_path / "cache" / "runtimes" / "0.1.0rc8"
    gate = check(tmp_path, "--dsh", "0.1.0-rc.8", *QUICK, env=env)
    assert gate.code == 3, gate
    assert gate.record["errors"] == ["harness 0.1.0rc8 is too old for the gate, which checks 0.1.2rc1 and later"]
    assert (
        json.loads((runtime / "node_modules/@deepseek-ai/dsh-tools/package.json").read_text())["version"]
        == "0.1.0-rc.8"
    )
    shutil.rmtree(tmp_path / "cache")


def test_a_dsh_that_crashes_gets_one_line_and_no_stack(tmp_path, npm):
    (script := tmp_path / "dsh").write_text("#!/usr/bin/env node\nthrow new Error('a part is missing')")
    script.chmod(0o755)
    gate = check(tmp_path, "--dsh", script)
    [told] = gate.record["errors"]
    assert (gate.code, told.endswith("`dsh --version` exits with 1: Error: a part is missing")) == (3, True), gate


def test_a_harness_that_runs_on_the_users_node_gives_a_verdict(tmp_path, npm):
    """The npm packages are those inside a wheel, which spares the test their download."""
    modules = tmp_path / "cache" / "runtimes" / "0.1.5rc1" / "node_modules"
    extract = f"""import fs from 'node:fs'
        function copy(from, to) {{
          if (fs.statSync(from).isFile()) return fs.writeFileSync(to, fs.readFileSync(from))
          fs.mkdirSync(to, {{ recursive: true }})
          for (const name of fs.readdirSync(from)) copy(from + '/' + name, to + '/' + name)
        }}
        if (!fs.existsSync('{modules}')) copy(process.argv[1].replace(/[^/]*$/, 'node_modules'), '{modules}')"""
    extractor = Variant(edits=[["index.js", "", extract]]).build(tmp_path / "extractor")
    extracted = check(tmp_path, extractor, "--no-pack", "--dsh=0.1.5rc1", "--timeout=200", *only("boot.activates"))
    assert extracted.code == 0, extracted

    env = {"DSH_CONFORM_CACHE": str(tmp_path / "cache")}
    (entry := modules / "@deepseek-ai/dsh/lib/bin.js").chmod(0o755)
    entry.write_bytes(b"#!/usr/bin/env node\n" + entry.read_bytes())  # The wheel's build strips it.
    for dsh in ("0.1.5rc1", entry):
        gate = check(tmp_path, "--dsh", dsh, "--strict", *only("engine.scan*", "boot.no-stray-files"), env=env)
        assert (gate.code, gate.record["dsh"]) == (0, ["0.1.5rc1"]), gate
    shutil.rmtree(tmp_path / "cache")


def test_two_gates_install_one_version_once_over_an_interrupted_install(tmp_path):
    cache = tmp_path / "cache"
    (cache / "runtimes" / "0.1.2rc1.partial" / "deepseek_harness_runtime").mkdir(parents=True)
    folders = [tmp_path / name for name in ("a", "b")]
    for folder in folders:
        folder.mkdir()
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(
            lambda at: check(at, "--dsh", "0.1.2rc1", *QUICK, env={"DSH_CONFORM_CACHE": str(cache)}), folders
        )
    assert (first.code, first.record) == (0, second.record), (first, second)
    assert [path.name for path in (cache / "runtimes").iterdir() if path.is_dir()] == ["0.1.2rc1"]
    shutil.rmtree(cache)


def test_spaces_cjk_and_an_ascii_locale(tmp_path):
    (folder := tmp_path / "我的 项目 (1)").mkdir()
    subject = mutants()["search.cjk"].build(folder / "插件 a")
    env = {
        "LANG": "C",
        "LC_ALL": "C",
        "PYTHONIOENCODING": "ascii",
        "TMPDIR": str(folder),
        "HOME": str(folder),
    }
    before = snapshot(folder)
    gate = check(
        folder, subject, "--no-pack", "--strict", *only("search.cjk", "search.summary", mode="startup"), env=env
    )
    assert (gate.code, gate.clauses("fail", "error"), gate.clauses("pass")) == (
        1,
        {"search.cjk"},
        {"search.summary"},
    ), gate
    assert set(snapshot(folder)) - set(before) == {Path("record.json")}


def test_a_user_who_is_not_root(tmp_path, linux_root):
    # It may read everywhere, since this checkout and its Python may lie in root's home. It may write only as itself.
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    tmp_path.chmod(0o777)
    program = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *reading, GATE]
    gate = check(
        tmp_path,
        *only("engine.scan*", "turn.offers-tools"),
        program=program,
        env={"HOME": "/nonexistent", "TMPDIR": None},
    )
    assert gate.code == 0, gate
    assert (tmp_path / "record.json").stat().st_uid == 65534


def test_a_loaded_cpu_changes_no_result(tmp_path):
    flags = only("boot.*", "cost.cancel", "search.concurrent", "search.generated")
    calm = check(tmp_path, *flags)
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        assert (calm.code, check(tmp_path, *flags).record) == (0, calm.record)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
