"""dsh-conform try, and the notices that it shares with check."""

import os

import pytest

from subjects.variants import HERE, Variant
from support import GATE, Run, check, run

START = "    const hits = []"


def try_in(folder, *words):
    finished = run([GATE, "try", "--no-pack", *words], cwd=folder, env={"COLUMNS": "200"})
    assert "Traceback" not in finished.stderr, finished.stderr
    return Run(finished.returncode, finished.stdout, finished.stderr, None)


def test_with_no_call_it_shows_the_tools_and_the_sessions():
    tried = try_in(HERE / "recall")
    assert tried.code == 0, tried
    for told in ("recall_open: Read the end", "top_k?: integer", 'certificate (stored): said "The nginx'):
        assert told in tried.text


def test_a_call_shows_the_text_the_log_and_the_service_calls(tmp_path):
    logs = ["index.js", START, f"    console.error('asked for\\n::error::', q, '\\x1b[2J')\n{START}"]
    tried = try_in(tmp_path, Variant("recall", edits=[logs]).build(tmp_path / "subject"), "recall", '{"q": "certbot"}')
    assert tried.code == 0, tried
    for told in ("What the model sees", '"certbot renew"', "::error:: certbot", "1 × sessionQuery.listSessions"):
        assert told in tried.text
    assert "\x1b" not in tried.stdout
    assert [line for line in tried.stdout.splitlines() if line.startswith("::")] == []


def test_a_session_goes_by_its_name_and_a_case_brings_its_own(tmp_path):
    case = '[[case]]\nname = "mine"\nsearch = "x"\nsessions = [{ name = "own", says = "my own words" }]'
    subject = Variant("recall", config=case).build(tmp_path / "subject")
    assert "my own words" in try_in(subject, "--case", "mine", "recall_open", '{"id": "{own}"}').text


@pytest.mark.parametrize(
    ("code", "told"), [("null.q", "example-recall/index.js:"), ("process.exit(7)", "exited with code 7")]
)
def test_a_call_that_fails_exits_1_with_its_cause(code, told, tmp_path):
    subject = Variant("recall", edits=[["index.js", START, f"    ;{code}\n{START}"]]).build(tmp_path / "subject")
    tried = try_in(subject, "recall", '{"q": "nginx"}')
    assert (tried.code, told in tried.text) == (1, True), tried


def test_a_backend_is_asked_by_method(tmp_path):
    tried = try_in(tmp_path, HERE / "backend", "searchSessions", '{"query": "certbot"}')
    assert (tried.code, '"id": "certificate"' in tried.text) == (0, True), tried
    bare = try_in(tmp_path, "stock", "searchSessions")
    assert (bare.code, "The answer" in bare.text) == (1, True), bare


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["recal"], "did you mean 'recall'"),
        (["recall", "{q: 1}"], "must be JSON"),
        ([".", "recall", "nginx"], "must be JSON"),
        (["{}"], "give [SUBJECT] [TOOL [JSON]]"),
        (["--case", "mine"], "has no case 'mine'"),
    ],
)
def test_wrong_usage_of_try_exits_2(words, told):
    tried = try_in(HERE / "recall", *words)
    assert (tried.code, told in tried.text) == (2, True), tried


@pytest.mark.parametrize(("script", "is_told"), [("build", True), ("test", False)])
def test_a_build_that_is_older_than_its_source_is_pointed_out(script, is_told, tmp_path):
    scripts = ["package.json", '"type": "module",', f'"type": "module", "scripts": {{ "{script}": "tsc" }},']
    subject = Variant("recall", edits=[scripts, ["lib/a.js", "", ""], ["src/a.ts", "", ""]]).build(tmp_path / "subject")
    os.utime(subject / "lib" / "a.js", (1, 1))
    gate = check(tmp_path, subject, "--no-pack", "--only", "package.manifest")
    assert (gate.code, "src is newer" in gate.stderr) == (0, is_told), gate
