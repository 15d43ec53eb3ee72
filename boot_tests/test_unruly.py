"""Subjects that hang, crash, flood or litter get a bounded run and a true verdict."""

import pytest

from dsh_conformance.scratch import owned_by
from subjects.variants import Variant
from support import check, only

AROUND_IT = only("search.substring", "list.order", "read.summary")
SPAWN = "process.getBuiltinModule('child_process').spawn"


def misbehaving(code, when="definition.name === 'agent_session_list'"):
    """Runs `code` at the start of the chosen calls."""
    call = "run(ctx.sessionQuery,"
    return Variant(edits=[["index.js", call, f"({when} ? (() => {{ {code} }})() : undefined) ?? {call}"]])


def gate_on(variant, tmp_path, *flags, timeout=3, **options):
    (temporary := tmp_path / "tmp").mkdir()
    subject = variant.build(tmp_path / "subject")
    env = {"TMPDIR": str(temporary)} | options.pop("env", {})
    gate = check(tmp_path, subject, "--no-pack", "--timeout", timeout, *flags, env=env, **options)
    assert (owned_by(temporary), list(temporary.iterdir())) == ([], [])
    return gate


@pytest.mark.parametrize(
    ("code", "told", "timeout"),
    [
        ("return new Promise(() => {})", "gave no answer for 3 s", 3),
        ("for (;;);", "gave no answer for 3 s", 3),
        ("process.exit(0)", "exited with code 0", 3),
        ("process.kill(process.pid, 'SIGKILL')", "ended by signal 9", 3),
        ("setTimeout(() => { throw new Error('too late') }); return new Promise(() => {})", "too late", 6),
        ("for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 26, 1))", "GiB of memory", 60),
        ("return { sessions: [], filler: 'x'.repeat(1e8) }", "more than 32 MiB", 60),
    ],
    ids=["hangs", "spins", "exits", "is-killed", "throws-late", "eats-memory", "returns-100MB"],
)
def test_a_call_that_brings_the_harness_down(code, told, timeout, tmp_path):
    gate = gate_on(misbehaving(code), tmp_path, *AROUND_IT, timeout=timeout)
    assert gate.code == 1, gate
    assert gate.clauses("fail") == {"list.order", "boot.stays-up"}
    assert gate.clauses("pass") == {"search.substring", "read.summary"}
    [crash] = gate.results(clause="boot.stays-up")
    assert told in crash["message"]
    assert crash["call"].startswith("agent_session_list(")
    assert "--only list.order" in crash["replay"]


@pytest.mark.parametrize("code", ["await new Promise(() => {})", "process.exit(0)"], ids=["hangs", "exits"])
def test_trouble_in_apply_is_one_failure(code, tmp_path):
    edit = ["index.js", "function apply(ctx, config) {", f"async function apply(ctx, config) {{ {code};"]
    gate = gate_on(Variant(edits=[edit]), tmp_path, *only("search.*"))
    assert (gate.code, gate.clauses("fail", "error", "pass")) == (1, {"boot.activates"}), gate
    assert "during activation" in gate.text


def test_a_crash_during_a_should_check_fails_the_run(tmp_path):
    gate = gate_on(misbehaving("process.exit(0)", when="true"), tmp_path, *only("search.long-query"))
    assert (gate.code, gate.clauses("fail", level="must")) == (1, {"boot.stays-up"}), gate


def test_a_throw_after_the_last_answer_still_fails_the_run(tmp_path):
    gate = gate_on(
        misbehaving("setTimeout(() => { throw new Error('too late') }, 30)"), tmp_path, *only("boot.stays-up")
    )
    assert gate.code == 1, gate
    assert "too late" in gate.text


def test_hanging_on_every_call_costs_a_few_timeouts(tmp_path):
    subject = misbehaving("return new Promise(() => {})", when="true")
    gate = gate_on(subject, tmp_path, "--open-at", "never", "--jobs", "1")
    hangs = [result for result in gate.results("fail") if result["clause"] != "boot.stays-up"]
    assert gate.code == 1
    assert 1 <= len(hangs) <= 5, gate
    assert len(gate.results("error")) > 50
    assert "package.manifest" in gate.clauses("pass")


@pytest.mark.parametrize(
    "code",
    [
        "const loop = {}; loop.sessions = [loop]; return loop",
        "return { sessions: [{ sessionId: 'half \\ud83d' }], total: 1 }",
    ],
    ids=["cyclic", "lone-surrogate"],
)
def test_data_that_json_or_utf8_cannot_hold(code, tmp_path):
    views = [word for view in ("junit", "html", "markdown") for word in (f"--{view}", f"report.{view}")]
    gate = gate_on(misbehaving(code), tmp_path, *AROUND_IT, *views)
    assert (gate.code, gate.clauses("fail", "error")) == (1, {"list.order"}), gate


def test_floods_and_half_lines_disturb_nothing(tmp_path):
    code = "for (const stream of [process.stdout, process.stderr]) stream.write('{\"id\": 5, ' + 'x'.repeat(2e7))"
    gate = gate_on(misbehaving(code), tmp_path, *AROUND_IT, "--only", "boot.quiet-stdout", timeout=30)
    assert (gate.code, gate.clauses("fail", "error")) == (0, {"boot.quiet-stdout"}), gate
    assert (tmp_path / "record.json").stat().st_size < 20_000


def test_children_are_ended_even_if_they_detach(tmp_path):
    code = f"{SPAWN}('sh', ['-c', 'sleep 300 &'], {{ detached: true, stdio: 'inherit' }}).unref()"
    gate = gate_on(misbehaving(code), tmp_path, *only("boot.clean-dispose"))
    assert "sleep 300" in gate.results("fail")[0]["actual"], gate


def test_the_subject_sees_only_what_is_passed_on_and_reports_mask_it(tmp_path):
    telling = misbehaving(
        "throw new Error(JSON.stringify([Object.keys(process.env).join(' '), process.env.DB_PASSWORD]))"
    )
    subject = telling.and_also(Variant(config='pass_env = ["DB_PASSWORD"]'))
    views = [word for view in ("junit", "html", "markdown", "baseline") for word in (f"--{view}", f"report.{view}")]
    env = {"DB_PASSWORD": 'pass"word-4711', "CALLER_TOKEN": "hunter2"}
    gate = gate_on(subject, tmp_path, *only("list.order"), *views, "--update-baseline", "--annotate", env=env)
    reports = [gate.stdout, gate.stderr, *(path.read_text(encoding="utf-8") for path in tmp_path.glob("re*.*"))]
    assert len(reports) == 7
    assert [text for text in reports if "word-4711" in text or "CALLER_TOKEN" in text] == []
    assert "DB_PASSWORD" in gate.results()[0]["actual"]
    assert "***" in gate.results()[0]["actual"]
