"""Each clause can fail: its mutant trips it, and for the right reason."""

import pytest

from dsh_conformance.contract.registry import ACTIVATES, clauses
from subjects.variants import mutants
from support import check, only

MUTANTS = mutants()


def expect_killed(name, tmp_path, subject, **options):
    mutant, clause = MUTANTS[name], clauses()[name.partition("/")[0]]
    mode = mutant.open_at or next(iter(clause.open_at), "never")
    packing = [] if mutant.pack else ["--no-pack"]
    run = check(tmp_path, subject, *only(clause.id, mode=mode), "--strict", "--timeout", "6", *packing, **options)

    assert run.code == 1, run
    assert {(r["status"], r["blame"]) for r in run.results(clause=clause.id)} == {("fail", "subject")}, run
    # A mutant that fails to load, or brings the harness down, has not shown that the check works.
    assert run.clauses("fail", "error") == {clause.id}, run
    assert clause.id == ACTIVATES or clause.stage == "package" or run.record["subject"]["contracts"], run


@pytest.mark.parametrize("name", [name for name, mutant in MUTANTS.items() if mutant.base != "storage"])
def test_mutant_is_killed(name, tmp_path, request):
    if MUTANTS[name].pack:
        request.getfixturevalue("npm")
    expect_killed(name, tmp_path, MUTANTS[name].build(tmp_path / "subject"))


@pytest.mark.xdist_group("engine")
@pytest.mark.parametrize("name", [name for name, mutant in MUTANTS.items() if mutant.base == "storage"])
def test_storage_mutant_is_killed(name, tmp_path, engine, redis_client):
    subject = MUTANTS[name].build(tmp_path / "subject")
    (subject / "node_modules").symlink_to(redis_client)
    expect_killed(name, tmp_path, subject, program=engine.gate, env=engine.env)
