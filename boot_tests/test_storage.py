"""Stores that must pass, and what stopped authors of backends."""

import re

import pytest

from dsh_conformance.contract.registry import clauses
from dsh_conformance.drivers.waiting import LATE
from subjects.variants import HERE, Variant, mutants, oddities
from support import ROOT, VERSIONS, check, only

STORAGE = {key for key in clauses() if key.startswith("storage.")}
NEED_A_SERVER = {"storage.outage", "storage.lost-reply", "storage.lost-server"}
NEED_HANDLES = {
    f"storage.{name}"
    for name in (
        *("live-writer", "flush-all", "close-drains", "failed-close"),
        *("one-writer", "two-processes", "read-only", "closed"),
    )
}
# Its searches answer from the listing before, for a while after each new one.
LAGGING = Variant(
    "backend",
    edits=[
        [
            "corpus.js",
            "const listed = store ? await this.listAndRead(store, signal) : []",
            """if (!(Date.now() < this.restsUntil)) {
              this.listed = store ? await this.listAndRead(store, signal) : []
              this.restsUntil = Date.now() + 1500
            }
            const { listed } = this""",
        ]
    ],
)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_stock_store_passes_strictly(version, tmp_path):
    gate = check(tmp_path, HERE / "stock-storage", "--no-pack", "--strict", "--dsh", version, "--open-at", "never")
    assert gate.code == 0, gate
    exempt = NEED_A_SERVER | (NEED_HANDLES if version == VERSIONS[0] else set())
    assert gate.clauses("not-applicable") & STORAGE == exempt, gate
    assert gate.clauses("pass") >= STORAGE - exempt
    assert "declares no server" in gate.results(clause="storage.lost-server")[0]["message"]


def test_the_store_that_mutants_edit_passes_strictly(tmp_path):
    subject = Variant("file-storage").build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--strict", *only("storage.*"))
    assert (gate.code, gate.clauses("pass")) == (0, STORAGE - NEED_A_SERVER), gate


def test_a_generated_failure_is_shrunk_and_comes_again(tmp_path):
    subject = mutants()["storage.sequence"].build(tmp_path / "subject")
    first, second = (check(tmp_path, subject, "--no-pack", *only("storage.sequence")).results()[0] for _ in range(2))
    assert (first["status"], first["steps"], first["message"]) == ("fail", second["steps"], second["message"])
    assert sum("create(" in step for step in first["steps"]) == 1, first["steps"]


def test_what_a_store_prints_during_its_own_clauses_is_seen(tmp_path):
    subject = Variant("file-storage", edits=[["index.js", "  async flush() {", "  async flush() { console.log('all')"]])
    gate = check(tmp_path, subject.build(tmp_path / "subject"), "--no-pack", *only("storage.flush-all", "boot.quiet*"))
    [breach] = gate.results("fail")
    assert (breach["clause"], "--only storage.flush-all" in breach["replay"]) == ("boot.quiet-stdout", True), gate


def test_a_store_whose_writes_all_fail_gets_one_failure(tmp_path):
    throws = [
        "database.js",
        "    const lines = await this.lines(record",
        "    record.meta.id\n    const lines = await this.lines(record",
    ]
    subject = Variant("file-storage", edits=[throws]).build(tmp_path / "subject")
    chosen = "live*", "session-ends", "flush-live", "append-order", "slices", "headers", "forks", "any-text"
    gate = check(
        tmp_path,
        subject,
        "--no-pack",
        *only("boot.stays-up", "boot.quiet-stdout", *(f"storage.{name}" for name in chosen)),
    )
    (failure,) = gate.results("fail")
    assert failure["clause"].startswith("storage.")
    assert "database.js" in failure["stack"][0]


@pytest.mark.parametrize("patch", ["empty", "none"])
def test_a_package_that_inserts_no_row_is_told_of_row_and_can_use_it(patch, tmp_path):
    subject = Variant("file-storage").build(tmp_path / "subject")
    (subject / "cordis.patch.yml").write_text("[]\n")
    if patch == "none":
        manifest = subject / "package.json"
        manifest.write_text("".join(line for line in manifest.open() if '"dsh"' not in line))
    flags = [subject, "--no-pack", *only("storage.slices")]
    gate = check(tmp_path, *flags)
    assert (gate.code, gate.clauses("fail")) == (1, {"boot.activates"}), gate
    assert "[row]" in gate.results("fail")[0]["message"]

    (subject / "dsh-conform.toml").write_text('row.provides = "sessionPersistence"\noptions.root = "./logs"\n')
    gate = check(tmp_path, *flags)
    assert (gate.code, gate.clauses("pass")) == (0, {"storage.slices"}), gate


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_missing_export_is_named(version, tmp_path):
    # Node quotes the line of source first, and a bundler makes long ones.
    others = ", ".join(f"SessionQueryError as SessionQueryError{number}" for number in range(40))
    line = f"import {{ {others}, retiredHelper, SessionQueryEngine as Last }} from '@deepseek-ai/dsh-session-query'"
    subject = Variant("backend", edits=[["pages.js", "", line]]).build(tmp_path / "subject")
    (failure,) = check(tmp_path, subject, "--no-pack", "--dsh", version, *only("boot.activates")).results("fail")
    assert "export named 'retiredHelper'" in failure["message"]
    assert "shut down" not in failure["message"]  # A dsh that gives up is left to exit, and is not waited for.


def test_a_late_backend_is_told_of_settle_seconds_and_passes_with_it(tmp_path):
    subject = LAGGING.build(tmp_path / "subject")
    flags = [subject, "--no-pack", *only("backend.fresh-session", mode="startup")]
    gate = check(tmp_path, *flags)
    assert LATE in gate.results(clause="backend.fresh-session")[0]["message"], gate
    assert "settle_seconds" in gate.text

    # Were it a sleep, the run would outlast the limit that all tests have.
    (subject / "dsh-conform.toml").write_text("settle_seconds = 60\n")
    assert check(tmp_path, *flags).code == 0


def test_a_backend_that_is_wrong_is_not_called_late(tmp_path):
    subject = mutants()["backend.fresh-append"].build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", "--timeout", "6", *only("backend.fresh-append", mode="startup"))
    assert (gate.code, LATE in gate.results()[0]["message"]) == (1, False), gate


def test_a_deadline_does_not_let_a_forbidden_match_through(tmp_path):
    """It finds nothing at first, which would pass for finding no reasoning."""
    sleeps = [
        "index.js",
        "    return this.corpus.refresh(",
        """const isAsleep = Date.now() < (this.wakes ??= Date.now() + 1000)
        if (isAsleep) return (await this.corpus.refresh()).map((each) => ({ ...each, documents: [] }))
        return this.corpus.refresh(""",
    ]
    late = Variant(edits=[sleeps], config="settle_seconds = 30")
    subject = mutants()["backend.no-reasoning"].and_also(late).build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", *only("backend.no-reasoning", mode="startup"))
    assert "the sessions found by reasoning" in gate.results("fail")[0]["message"], gate


def test_reads_that_the_gate_cannot_count_are_no_pass(tmp_path):
    """The mutant that reads every log for each search, through a method that is not watched."""
    unseen = [
        "corpus.js",
        "const observation = await this.observe(id, signal)",
        """const store = this.ctx.get('sessionPersistence')
        const reader = await Object.getPrototypeOf(store[Symbol.for('cordis.original')]).open.call(store, id, 'read')
        const observation = { ...(await reader.read()), [Symbol.dispose]: () => reader.close() }""",
    ]
    subject = mutants()["backend.no-rereads"].and_also(Variant(edits=[unseen])).build(tmp_path / "subject")
    (result,) = check(tmp_path, subject, "--no-pack", *only("backend.no-rereads", mode="startup")).results()
    assert (result["status"], "does not see" in result["message"]) == ("not-applicable", True), result


def test_the_guide_leads_from_nothing_to_a_verdict(tmp_path):
    guide = (ROOT / "docs" / "check-a-backend.md").read_text(encoding="utf-8").partition("## A sessionPersistence")[2]
    blocks = re.findall(r"```\w+\n(.*?)```", guide, re.S)
    for name, text in zip(("package.json", "cordis.patch.yml", "index.js"), blocks, strict=False):
        (tmp_path / name).write_text(text, encoding="utf-8")
    gate = check(tmp_path, ".", "--no-pack", *only("storage.*"))
    (failure,) = gate.results("fail")
    assert (gate.code, "create is not written yet" in failure["message"]) == (1, True), gate


def test_a_late_tool_is_told_of_settle_seconds(tmp_path):
    edits = [
        ["dsh-conform.toml", "settle_seconds = 3", ""],
        ["index.js", "&&= setTimeout(renew, 15)", "&&= setTimeout(renew, 1500)"],
    ]
    subject = oddities()["lagging"].and_also(Variant(edits=edits)).build(tmp_path / "subject")
    gate = check(tmp_path, subject, "--no-pack", *only("search.fresh*"))
    assert any(LATE in result["message"] for result in gate.results("fail")), gate
