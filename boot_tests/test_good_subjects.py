"""No false accusation: the reference and example plugins, the stock backend and the legal oddities pass."""

import runpy
from functools import reduce

import pytest

from dsh_conformance.contract.registry import clauses
from dsh_fixtures.logs import FORMATS
from dsh_fixtures.old_logs import older_than
from subjects.variants import HERE, Variant, oddities
from support import ROOT, VERSIONS, check

ODDITIES = oddities()
ENGINES = ["--open-at", "never", "--open-at", "first-search"]
STOCK_BREACHES = {
    "backend.cjk",
    "backend.corrupt-log",
    "backend.foreign-log",
    "backend.while-flushing",
    "backend.abort-keeps-progress",
    "backend.complete-header",
    "backend.unmount-mid-search",
    "backend.long-text-filter",
}


def planned_for(*contracts):
    """For a subject that is not packed."""
    under = {key for key, clause in clauses().items() if not clause.contracts or set(clause.contracts) & set(contracts)}
    return under - {"package.installable", "package.no-approval"}


@pytest.mark.parametrize("version", VERSIONS)
def test_the_reference_plugin_passes_strictly(version, tmp_path):
    gate = check(tmp_path, "--strict", "--dsh", version)
    assert gate.code == 0, gate
    assert gate.clauses("pass") >= planned_for("session-tools", "text-tool") - {"search.old-logs"}
    assert "Under startup, only the opening of the index was checked" in gate.text
    assert gate.stdout.splitlines()[-1].startswith("PASS dsh-session-search ")


def test_the_example_with_three_tools_passes_strictly(tmp_path):
    gate = check(tmp_path, HERE / "plugin", "--no-pack", "--strict")
    assert gate.code == 0, gate
    assert gate.clauses("pass") == planned_for("session-tools", "text-tool")


@pytest.mark.parametrize("version", VERSIONS)
def test_the_example_with_a_name_of_its_own_passes_strictly(version, tmp_path):
    gate = check(tmp_path, HERE / "recall", "--no-pack", "--strict", "--dsh", version, "--open-at", "never")
    assert gate.code == 0, gate
    assert gate.clauses("pass") == planned_for("any-tool") - {"search.substring", "search.case-in-parts"}


@pytest.mark.parametrize("version", VERSIONS)
def test_stock_backend_breaches_only_its_known_shoulds(version, tmp_path):
    gate = check(tmp_path, "stock", "--dsh", version, *([] if version == VERSIONS[-1] else ENGINES))
    assert gate.code == 0, gate
    assert gate.clauses("fail", level="must") == set()
    of_version = {"0.1.5rc1": {"backend.huge-session", "backend.read-fork"}, "0.2.1rc2": {"backend.huge-session"}}
    assert gate.clauses("fail") == STOCK_BREACHES | of_version.get(version, set())


def test_a_backend_with_substrings_and_another_ranking_passes_strictly(tmp_path):
    gate = check(tmp_path, HERE / "backend", "--no-pack", "--strict")
    assert gate.code == 0, gate
    assert gate.clauses("pass") == planned_for("backend")


@pytest.mark.parametrize("group", sorted({oddity.group for oddity in ODDITIES.values()}))
def test_oddities_pass(group, tmp_path):
    subject = reduce(Variant.and_also, [oddity for oddity in ODDITIES.values() if oddity.group == group])
    modes = ENGINES[:2] if subject.base == "recall" else ENGINES  # That one never asks the index.
    gate = check(tmp_path, subject.build(tmp_path / "subject"), "--no-pack", *modes)
    assert gate.code == 0, gate
    assert gate.results("error") == []
    assert not {"boot.no-stray-files", "boot.clean-dispose", "boot.quiet-stdout"} & gate.clauses("fail"), gate


def test_an_inherited_fault_is_the_harnesss_and_an_own_one_is_not(tmp_path):
    flags = ["--no-pack", "--strict", "--only", "backend.read-fork", "--open-at", "startup"]
    gate = check(tmp_path, HERE / "backend", *flags, "--dsh", "0.1.5-rc.1", "--dsh", "0.2.1rc2")
    assert gate.code == 0, gate
    assert [(r["dsh"], r["status"], r["blame"]) for r in gate.results()] == [
        ("0.1.5rc1", "fail", "harness"),
        ("0.2.1rc2", "pass", None),
    ]
    assert "area 0.1.5rc1 0.2.1rc2" in gate.text

    broken = Variant("backend", method="readSession() { throw new Error('not implemented') }")
    gate = check(tmp_path, broken.build(tmp_path / "subject"), *flags, "--dsh", "0.1.5rc1")
    assert (gate.code, gate.results()[0]["blame"]) == (1, "subject"), gate


def test_the_shipped_old_logs_are_what_the_old_harnesses_write():
    script = runpy.run_path(str(ROOT / "ci" / "old_logs.py"))
    assert [script["written_by"](version) for version in script["OLDER_VERSIONS"]] == older_than(FORMATS[-1])
