"""Each clause can fail, for the reason that its mutant names, and so can each expectation within its check."""

import contextlib
import os
import re
from dataclasses import replace

import pytest

from dsh_conformance.contract.registry import clause_of
from mutation.sites import sites, sites_in
from mutation.trials import Trials
from subjects.variants import mutants

MUTANTS = mutants()
WITH_ENGINE = pytest.mark.xdist_group("engine")
# The source files of each family of checks. All the rest are about tools.
FAMILIES = {"storage": r"storage|support/stored\.py", "backend": r"backend|support/service\.py", "tools": ""}


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "mutants"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def trials(shared_folder):
    with contextlib.closing(Trials(shared_folder)) as opened:
        yield opened


@pytest.fixture(scope="session")
def trials_with_engine(shared_folder, engine, redis_client):
    with contextlib.closing(Trials(shared_folder, engine.enter, engine.env, redis_client)) as opened:
        yield opened


def needs_engine(mutant):
    return mutant.base == "storage"


def trial_of(mutant, request):
    if mutant.pack:
        request.getfixturevalue("npm")
    return request.getfixturevalue("trials_with_engine" if needs_engine(mutant) else "trials").of(mutant)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[WITH_ENGINE] * needs_engine(mutant)) for name, mutant in MUTANTS.items()]
)
def test_mutant_is_killed(name, request):
    mutant = MUTANTS[name]
    trial = trial_of(mutant, request)
    results = trial.record.results
    own = [result for result in results if result.clause == mutant.clause and result.status != "pass"]

    assert trial.record.verdict == "fail", trial
    assert {(result.status, result.blame) for result in own} == {("fail", "subject")}, trial
    messages = [breach.message for result in own for breach in result.breaches]
    assert mutant.says, trial
    for pattern in mutant.says:
        assert any(re.search(pattern, message) for message in messages), trial
    # A mutant that fails to load, or breaks every call, has not shown that the check works.
    assert {result.clause for result in results if result.status in ("fail", "error")} == {mutant.clause}, trial
    assert {result.status for result in results if result.clause == mutant.spares} == {"pass"}, trial


def test_a_search_that_always_throws_kills_nothing(trials):
    throws = [["search.js", "  const hits = []", "  throw new Error('query must not be blank')\n  const hits = []"]]
    trial = trials.of(replace(MUTANTS["search.scripts"], name="search.scripts/throws", base="plugin", edits=throws))
    assert {result.clause: result.status for result in trial.record.results} == {
        "search.scripts": "fail",
        MUTANTS["search.scripts"].spares: "fail",
    }


def family_of(path):
    return next(family for family, pattern in FAMILIES.items() if re.search(pattern, path))


def serves(mutant, family):
    """The wiring checks of all families share a module."""
    clause = clause_of(mutant.clause)
    return family_of(clause.area) == family or (family == "tools" and clause.wiring and not needs_engine(mutant))


@pytest.mark.parametrize("family", ["tools", "backend", pytest.param("storage", marks=WITH_ENGINE)])
def test_every_site_fires(family, request):
    # From the far end, so as to help another process that is still on the mutants, and not to wait for it.
    chosen = [mutant for mutant in reversed(MUTANTS.values()) if serves(mutant, family)]
    fired = {site for mutant in chosen for site in trial_of(mutant, request).fired}
    wanted = {site: code for site, code in sorted(sites().items()) if family_of(site.file) == family}
    unreached = [f"{site.file}:{site.line}: {code[:150]}" for site, code in wanted.items() if site not in fired]
    assert wanted
    assert not unreached, "\n".join([f"no mutant reaches {len(unreached)} of {len(wanted)} sites:", *unreached])


def test_sites_are_found_in_every_form():
    source = """
def differs(what) -> Violation:
    return Violation(what, "a", "b")

def check(answer):
    expect(answer, "direct").equals(1)
    kept = expect(answer, "kept")
    kept.satisfies(
        False, "more"
    )
    expect(answer, "forgotten")
    answer.count("no site")
    raise differs("made")
"""
    assert sorted(site.line for site in sites_in({"check.py": source})) == [3, 6, 10, 11, 13]
