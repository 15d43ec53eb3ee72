"""A pass means what it says, and a failure points at its cause."""

import json
import shlex
import shutil
import signal
import subprocess
import tomllib

import pytest

from dsh_conformance.checks.wiring import require_calls_to_be_seen
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import harness
from projects import with_manifest
from subjects.variants import HERE, Variant, edit, mutants
from support import GATE, check, only, run, wait_until

PREFIX_ONLY = ["sessions.js", ".includes(cwd)", ".startsWith(cwd)"]
LIST = "  const newestFirst = await service.listSessions(signal)"
FIND = "  const hits = []"
BASELINE = ("--baseline", "known.toml")


def plugin(tmp_path, *edits, name="subject", config=""):
    return Variant(edits=edits, config=config).build(tmp_path / name)


def test_a_baseline_excuses_a_failure_only_in_the_way_that_it_was_recorded(tmp_path):
    flags = ["--no-pack", *only("list.cwd-filter"), *BASELINE]
    known = plugin(tmp_path, PREFIX_ONLY)
    assert check(tmp_path, known, *flags, "--update-baseline").code == 0
    again = check(tmp_path, known, *flags, "--seed", "5", env={"TZ": "America/Lima"})
    assert (again.code, again.clauses("known")) == (0, {"list.cwd-filter"}), again

    throws = ["sessions.js", LIST, f"  if (cwd) throw new Error('no filter')\n{LIST}"]
    worse = check(tmp_path, plugin(tmp_path, PREFIX_ONLY, throws, name="worse"), *flags)
    assert (worse.code, worse.clauses("fail")) == (1, {"list.cwd-filter"}), worse


def test_a_cosmetic_fault_fails_few_clauses_and_hides_no_other(tmp_path):
    as_number = ["sessions.js", "new Date(header.createdAt).toISOString()", "header.createdAt"]
    clauses = only("search.result-shape", "search.case-insensitive", "search.phrase", "limits.search-limit", "list.*")
    flags = ["--no-pack", *clauses, *BASELINE]
    assert check(tmp_path, plugin(tmp_path, as_number), *flags, "--update-baseline").code == 0
    entries = tomllib.loads((tmp_path / "known.toml").read_text(encoding="utf-8"))["known"]
    assert 1 <= len(entries) <= 3

    minds_case = ["search.js", "compileSessionTextFilter(query)", "new RegExp(compileSessionTextFilter(query), 'u')"]
    worse = check(tmp_path, plugin(tmp_path, as_number, minds_case, name="worse"), *flags)
    assert worse.code == 1
    assert "search.case-insensitive" in worse.clauses("fail"), worse


def test_a_known_refusal_that_is_missing_hides_no_later_one(tmp_path):
    flags = ["--no-pack", *only("backend.bad-limit", mode="startup"), *BASELINE]
    zero = mutants()["backend.bad-limit"]
    assert check(tmp_path, zero.build(tmp_path / "known"), *flags, "--update-baseline").code == 0
    worse = zero.and_also(Variant(edits=[["requests.js", "limit < 0", "limit < -1"]])).build(tmp_path / "worse")
    assert check(tmp_path, worse, *flags).code == 1


def test_a_tool_that_comes_with_the_first_search_gives_no_pass(tmp_path):
    edits = [
        [
            "index.js",
            "ctx.tools.register(defineTool({\n    name: 'recall_open'",
            "let late = (defineTool({name: 'recall_open'",
        ],
        ["index.js", "    const hits = []", "    late &&= void ctx.tools.register(late)\n    const hits = []"],
    ]
    subject = Variant("recall", edits=edits).build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--timeout", "6", *only("any-tool.finds", "package.manifest"))
    assert (gate.code, "Register all tools as the plugin starts" in gate.text) == (3, True), gate


def test_the_tools_of_a_store_cannot_vanish(tmp_path):
    """It refuses to start beside the stock store, on which its tools would be checked."""
    row = ["cordis.patch.yml", "", "- insert: [{ id: recall, name: file-storage/recall.js }]"]
    subject = Variant("file-storage", edits=[row]).build(tmp_path / "subject")
    shutil.copy(HERE / "recall" / "index.js", subject / "recall.js")
    edit(subject, "recall.js", "'sessionQuery']", "'sessionQuery', 'sessionPersistence']")
    jealous = "if (!ctx.sessionPersistence.owners) throw new Error('not my store')"
    edit(subject, "recall.js", "apply(ctx) {", f"apply(ctx) {{ {jealous}")
    gate = check(tmp_path, subject, "--no-pack", *only("storage.slices", "any-tool.finds"))
    assert (gate.code, "not my store" in gate.text) == (3, True), gate


def test_tools_that_fail_to_register_cannot_vanish(tmp_path):
    subject = plugin(
        tmp_path,
        ["index.js", "additionalProperties: true }", "additionalProperties: 'yes' }"],
        ["index.js", "ctx.tools.register(define(ctx, tool))", "try { ctx.tools.register(define(ctx, tool)) } catch {}"],
    )
    gate = check(tmp_path, subject, "--no-pack", *only("text-tool.*", mode="startup"))
    assert (gate.code, gate.clauses("fail")) == (1, {"boot.registers"}), gate


def test_a_pinned_contract_that_no_longer_applies_fails(tmp_path):
    last_only = ["index.js", "toolsFor(config ?? {})", "toolsFor(config ?? {}).slice(-1)"]
    subject = plugin(tmp_path, last_only, config='contracts = ["session-tools", "text-tool"]')
    gate = check(tmp_path, subject, "--no-pack", "--timeout", "3", *only("text-tool.*", mode="startup"))
    assert (gate.code, gate.clauses("fail")) == (1, {"boot.all-tools"}), gate


def test_every_view_names_a_version_exemption(tmp_path):
    too_old = ["package.json", '"@deepseek-ai/dsh-tools": ">=0.1.2-rc.1"', '"@deepseek-ai/dsh-tools": "0.1.2-rc.1"']
    views = {view: tmp_path / f"report.{view}" for view in ("junit", "markdown", "html", "badge")}
    flags = [word for view, path in views.items() for word in (f"--{view}", path)]
    gate = check(tmp_path, plugin(tmp_path, too_old), "--no-pack", "--allow-version", *only("list.order"), *flags)
    assert (gate.code, gate.record["allow_version"]) == (0, True), gate
    for text in (gate.text, *(path.read_text(encoding="utf-8") for path in views.values())):
        assert "version exempt" in text or "--allow-version" in text


def test_check_in_a_plugins_folder_checks_that_plugin(tmp_path):
    gate = check(plugin(tmp_path, PREFIX_ONLY), "--no-pack", *only("list.cwd-filter"))
    assert (gate.code, gate.record["subject"]["name"]) == (1, "example-session-search"), gate


@pytest.mark.parametrize(("word", "code"), [("subject", 3), ("my-plugin", 2)])
def test_the_word_after_container_is_not_taken_for_an_image(word, code, tmp_path):
    plugin(tmp_path)
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/no.sock"}
    gate = check(tmp_path, "--no-pack", "--container", word, env=no_engine)
    assert gate.code == code, gate
    assert gate.record["subject"]["name"] == "subject" if gate.record else "put a subject before" in gate.text


def test_an_earlier_pass_does_not_outlive_a_config_error_or_an_early_signal(tmp_path):
    report, subject = tmp_path / "report.json", plugin(tmp_path, config="no_such_key = 1")
    report.write_text(earlier := '{"verdict": "pass"}')
    assert run([GATE, "check", subject, "--json", report]).returncode == 2
    assert not report.exists()

    report.write_text(earlier)
    gate = subprocess.Popen([GATE, "check", "--json", report], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: not report.exists() or report.read_text() != earlier)
    gate.send_signal(signal.SIGTERM)
    assert gate.wait() not in (0, 1)
    assert not report.exists() or json.loads(report.read_text())["verdict"] == "error"


@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_report_on_stdout_goes_after_what_the_users_log_holds(mode, tmp_path):
    with (log := tmp_path / "ci.log").open(mode) as file:
        print("earlier", file=file, flush=True)
        subprocess.run([GATE, "check", "--only", "package.manifest", "--json", "/dev/stdout"], stdout=file, check=True)
    assert log.read_text().startswith("earlier\n{")
    assert "PASS (partial)" in log.read_text()


@pytest.mark.parametrize("name", ["plugin-1.0.0.tgz", "package.json"])
def test_an_input_that_follows_a_report_flag_is_not_overwritten(name, tmp_path):
    (tmp_path / name).write_text("{}")
    finished = run([GATE, "check", "--json", name], cwd=tmp_path)
    assert (finished.returncode, "would overwrite" in finished.stderr) == (2, True)
    assert (tmp_path / name).read_text() == "{}"


def test_wrong_usage_that_shows_late_leaves_no_report(tmp_path):
    (report := tmp_path / "report.json").write_text('{"verdict": "pass"}')
    assert run([GATE, "check", "./missing", "--json", report], cwd=tmp_path).returncode == 2
    assert not report.exists()


def test_a_closed_reader_leaves_the_exit_code_alone():
    gate = subprocess.Popen([GATE, "check", "--only", "package.manifest"], stdout=subprocess.PIPE)
    gate.stdout.close()
    assert gate.wait() == 0


def test_one_error_is_one_failure_with_its_stack_and_log(tmp_path):
    removed = ["search.js", FIND, f"  console.error('about to search')\n  service.readEverything()\n{FIND}"]
    gate = check(tmp_path, plugin(tmp_path, removed), "--no-pack", *only("search.*", "list.order"))
    [failure] = gate.results("fail")
    assert (gate.code, failure["fix"]) == (1, None)
    assert "search.js" in failure["stack"][0]
    assert any("about to search" in line for line in failure["log"])
    assert {result["blocked_by"] for result in gate.results("error")} == {failure["clause"]}
    assert gate.clauses("pass") >= {"list.order"}
    assert gate.stdout.splitlines()[-2].startswith(f"FAIL   {failure['clause']}: ")

    excused = check(tmp_path, "subject", "--no-pack", *only("search.*"), *BASELINE, "--update-baseline")
    assert excused.code != 0, excused


def test_an_exit_in_every_search_is_one_failure(tmp_path):
    exits = ["search.js", FIND, f"  process.exit(1)\n{FIND}"]
    gate = check(tmp_path, plugin(tmp_path, exits), "--no-pack", *only("search.*", "limits.*"))
    assert (gate.code, len(gate.clauses("fail") - {"boot.stays-up"})) == (1, 1), gate


@pytest.mark.parametrize(
    ("clause", "code"),
    [
        ("boot.quiet-stdout", "console.log('sorting')"),
        ("boot.no-stray-files", "process.getBuiltinModule('fs').writeFileSync('order.txt', '')"),
        ("boot.read-only", "service.ctx.get('sessions').list().at(-1).append('session/title', RENAMED)"),
    ],
)
def test_the_replay_of_a_trace_repeats_it(clause, code, tmp_path):
    renamed = ["sessions.js", "", "const RENAMED = { title: 'x', messageSeqs: [], source: { kind: 'user' } }"]
    subject = plugin(tmp_path, ["sessions.js", "matching.reverse()", f"{code}, matching.reverse()"], renamed)
    gate = check(tmp_path, subject, "--no-pack", "--strict", *only("list.order", "boot.follows-plugin", clause))
    [failure] = gate.results("fail")
    again = check(tmp_path, *shlex.split(failure["replay"])[2:])
    assert (failure["clause"], again.code, again.clauses("fail")) == (clause, 1, {clause}), again


def test_a_secret_is_masked_wherever_a_long_error_is_cut(tmp_path):
    secret = "sk-" + "Qz7wKp4vRn9x" * 4
    leaks = ["sessions.js", LIST, f"  throw new Error(`x ${{process.env.TOKEN}} `.repeat(500))\n{LIST}"]
    subject = plugin(tmp_path, leaks, config='pass_env = ["TOKEN"]')
    gate = check(tmp_path, subject, "--no-pack", *only("list.order"), env={"TOKEN": secret})
    assert gate.code == 1
    assert [piece for piece in ("sk-Qz7", "Kp4vRn") if piece in gate.stdout + json.dumps(gate.record)] == []


@pytest.mark.parametrize("command", ["check", "try", "bench", "init"])
def test_every_command_masks_a_secret_that_a_failing_build_prints(command, tmp_path, npm):
    subject = plugin(tmp_path, config='pass_env = ["TOKEN"]')
    with_manifest(subject, scripts={"prepack": 'echo "refused $TOKEN" && exit 1'})
    finished = run([GATE, command, "."], cwd=subject, env={"TOKEN": "sk-Qz7wKp4vRn9x"})
    output = finished.stdout + finished.stderr
    assert ("refused ***" in output, "Qz7wKp4v" in output) == (True, False), output


def test_counters_that_see_nothing_give_no_verdict(mount, monkeypatch):
    require_calls_to_be_seen(mount().rig)
    # As on a harness that has renamed the methods of its store.
    monkeypatch.setattr(harness, "WATCHED", harness.WATCHED | {"sessionPersistence": ["list"]})
    with pytest.raises(NoVerdict, match="does not see the calls"):
        require_calls_to_be_seen(mount().rig)
