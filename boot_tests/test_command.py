"""What a user sees of dsh-conform check, and what cannot change its verdict."""

import json
import re
import shlex

import jsonschema
import pytest

from dsh_conformance.contract.registry import clauses
from dsh_conformance.harness.locating import find_runtime
from subjects.variants import Variant, mutants
from support import GATE, ROOT, check, only, run

MUTANTS = mutants()


@pytest.fixture
def disabled(tmp_path):
    """The plugin that this gate exists for."""
    return MUTANTS["engine.scan-when-disabled"].build(tmp_path / "my plugin")


def test_the_refusal_as_an_answer_fails_with_its_cause_said_once(disabled, tmp_path):
    gate = check(tmp_path, disabled, "--no-pack", *only("engine.*", "limits.*"))
    assert gate.code == 1, gate
    for told in ("With the index off", "wanted (stored)", 'agent_session_search({"query": "nginx"})', "Usual fix"):
        assert told in gate.text
    assert gate.text.count("search is disabled") == 1
    assert len(gate.clauses("fail")) > 5
    jsonschema.validate(gate.record, json.loads((ROOT / "docs/schemas/record.schema.json").read_text()))


def test_the_replay_command_repeats_a_shrunk_failure(tmp_path):
    subject = MUTANTS["search.generated"].build(tmp_path / "it's a plugin")
    [failure] = check(tmp_path, subject, "--no-pack", "--seed", "7", *only("search.generated", "read.*")).results(
        "fail"
    )
    assert len(failure["corpus"]) <= 2
    program, command, *arguments = shlex.split(failure["replay"])
    assert (program, command) == ("dsh-conform", "check")
    assert check(tmp_path, *arguments).results("fail") == [failure]


def test_a_should_breach_fails_only_under_strict(tmp_path):
    subject = MUTANTS["boot.quiet-stdout"].build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", *only("boot.quiet-stdout"))
    assert (gate.code, gate.clauses("fail")) == (0, {"boot.quiet-stdout"})
    assert "SHOULD boot.quiet-stdout" in gate.text


def test_a_skipped_bundle_gives_one_message_and_the_exemption_loads_it(tmp_path):
    subject = MUTANTS["boot.activates"].build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack")
    assert (gate.code, gate.clauses("fail", "error")) == (1, {"boot.activates"})
    assert gate.text.count("skipped the bundle") == 1
    assert "--allow-version" in gate.text
    assert check(tmp_path, subject, "--no-pack", "--allow-version", *only("engine.scan*")).code == 0


@pytest.mark.parametrize("version", ["0.1.2rc1", "0.2.1rc2"])
def test_a_backend_beside_the_stock_row_is_told_the_fix(version, tmp_path):
    subject = MUTANTS["backend.answers"].build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--dsh", version, "--open-at", "startup")
    assert (gate.code, gate.clauses("fail", "error")) == (1, {"backend.answers"}), gate
    assert "{id: session-query-sqlite, disabled: true}" in gate.results("fail")[0]["message"]


def test_a_pending_row_fails_closed_on_a_harness_that_then_refuses_to_run(tmp_path):
    subject = Variant().build(tmp_path / "subject")
    flags = only("boot.fails-closed", "boot.names-missing-service")
    gate = check(tmp_path, subject, "--no-pack", "--dsh", "0.1.2rc1", "--dsh", "0.1.5rc1", *flags)
    assert (gate.code, len(gate.results("pass"))) == (0, 4), gate


def test_tools_that_exist_only_with_the_index_on_fail(tmp_path):
    edits = [["index.js", "of toolsFor(", "of ctx.sessionQuery.config.openAt === 'never' ? [] : toolsFor("]]
    subject = Variant(edits=edits).build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--timeout", "3", *only("list.order"), "--open-at", "startup")
    assert (gate.code, gate.clauses("fail")) == (1, {"boot.all-tools"}), gate


def test_a_subject_under_no_contract_gets_no_verdict_and_a_hint(tmp_path):
    subject = Variant(edits=[["index.js", "of toolsFor(config ?? {})", "of []"]]).build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--timeout", "3", "--open-at", "never")
    assert (gate.code, gate.record["verdict"]) == (3, "error"), gate
    assert "[any_tool]" in gate.text


def test_clauses_that_do_not_apply_earn_no_pass(tmp_path):
    assert check(tmp_path, *only("backend.titles")).code == 3
    assert check(tmp_path, *only("engine.per-call")).code == 3


def test_a_claim_of_fewer_modes_is_honoured_and_said(disabled, tmp_path):
    (disabled / "dsh-conform.toml").write_text('open_at = ["startup"]')
    gate = check(tmp_path, disabled, "--no-pack", "--only", "engine.*")
    assert gate.code == 0, gate
    assert "Held to openAt startup only" in gate.text


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["."], "has no package.json"),
        (["./missing"], "no folder or tarball"),
        (["--only", "engin.*"], "did you mean 'engine.*'"),
        (["--dsh", "./nothing"], "neither a version"),
        (["--update-baseline"], "needs --baseline"),
        (["--baseline", "missing.toml"], "cannot read missing.toml"),
        (["--baseline", "record.json"], "the same file"),
        ([".", "--html", "dsh-conform.toml"], "the same file"),
        (["--timeout", "0"], "not a positive number"),
    ],
)
def test_wrong_usage_exits_2(arguments, told, tmp_path):
    gate = check(tmp_path, *arguments)
    assert (gate.code, gate.record) == (2, None)
    assert told in gate.text


def test_a_gate_key_under_options_gets_a_message(tmp_path):
    subject = Variant(config="[options]\nsettle_seconds = 2").build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--only", "package.manifest")
    assert (gate.code, "settle_seconds is a key of the gate" in gate.stderr) == (0, True), gate


def test_a_package_that_is_no_plugin_gets_one_message(tmp_path):
    (tmp_path / "package.json").write_text('{"name": "left-pad", "version": "1.0.0"}')
    gate = check(tmp_path, ".")
    assert (gate.code, gate.stdout, len(gate.stderr.splitlines())) == (2, "", 1)
    assert "is not a dsh plugin" in gate.stderr


def test_the_users_pytest_settings_change_nothing(disabled, tmp_path):
    dropper = "def pytest_collection_modifyitems(items):\n    items.clear()\n"
    for folder in (tmp_path, disabled):
        for name in ("conftest.py", "dropper.py", "pytest.py"):
            (folder / name).write_text(dropper)
        (folder / "pytest.ini").write_text("[pytest]\naddopts = -k nothing")
    env = {"PYTEST_ADDOPTS": "-k nothing", "PYTEST_PLUGINS": "dropper", "TMPDIR": str(tmp_path), "PYTHONOPTIMIZE": "1"}
    gate = check(tmp_path, disabled, "--no-pack", *only("engine.scan*"), env=env | {"CI": "true"})
    assert (gate.code, gate.clauses("fail")) == (1, {"engine.scan-when-disabled"}), gate


def test_any_dsh_executable_can_be_named(tmp_path):
    gate = check(tmp_path, "--dsh", find_runtime("0.1.5rc1", tmp_path).executable, *only("engine.scan*"))
    assert (gate.code, gate.record["dsh"]) == (0, ["0.1.5rc1"]), gate


def test_an_executable_that_cannot_boot_blames_nobody(tmp_path):
    program = tmp_path / "dsh"
    program.write_text('#!/bin/sh\n[ "$1" = --version ] && echo 9.0.0 && exit\necho unknown option >&2; exit 1\n')
    program.chmod(0o755)
    gate = check(tmp_path, "--dsh", program, *only("engine.*"))
    assert (gate.code, gate.clauses("fail")) == (3, set()), gate
    assert "unknown option" in gate.text


def test_clauses_command():
    listed = {each["id"]: each for each in json.loads(run([GATE, "clauses", "--json"]).stdout)}
    assert list(listed) == list(clauses())
    scan = listed["engine.scan-when-disabled"]
    assert (scan["level"], scan["open_at"], scan["contracts"]) == ("must", ["never"], ["session-tools"])
    assert json.loads(run([GATE, "clauses", scan["id"], "--json"]).stdout) == scan
    assert "SESSION_QUERY_SEARCH_DISABLED" in run([GATE, "clauses", "engine.scan-when-disabled"]).stdout
    assert "storage.lost-server" in run([GATE, "clauses"]).stdout
    assert run([GATE, "clauses", "nothing"]).returncode == 2


def test_the_guides_empty_backend_fails_and_breaks_no_check(tmp_path):
    page = (ROOT / "docs" / "check-a-backend.md").read_text(encoding="utf-8")
    for name, language in (("package.json", "json"), ("cordis.patch.yml", "yaml"), ("index.js", "js")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", page, re.S)[1], encoding="utf-8")
    gate = check(tmp_path, ".", "--no-pack", "--only", "backend.*")
    assert (gate.code, gate.results("error")) == (1, [])
    assert {"backend.words", "backend.pages-concatenate"} <= gate.clauses("fail")
    assert {"backend.answers", "backend.read-session"} <= gate.clauses("pass")
