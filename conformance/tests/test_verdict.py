import pytest
from records import record, result

from dsh_conformance.contract.registry import clauses
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.dialect import Dialect
from dsh_conformance.run.results import PERVASIVE, gravest, one_failure_for_each_cause

PASSED = result("list.order", "pass")


@pytest.mark.parametrize(
    ("run", "verdict"),
    [
        (record(PASSED), "pass"),
        (record(), "error"),
        (record(result("search.old-logs", "not-applicable")), "error"),
        (record(PASSED, result("read.summary", "error")), "error"),
        (record(PASSED, errors=["interrupted"]), "error"),
        (record(result("list.order"), result("read.summary", "error")), "fail"),
        (record(PASSED, result("search.cjk")), "pass"),
        (record(PASSED, result("search.cjk"), strict=True), "fail"),
        (record(PASSED, result("backend.read-fork", blame="harness"), strict=True), "pass"),
        (record(PASSED, result("search.cjk", cut_short="no harness")), "error"),
        (record(PASSED, result("list.total", "known", cut_short="no harness")), "error"),
        (record(PASSED, stale=["gone"]), "fail"),
    ],
)
def test_verdict(run, verdict):
    assert run.verdict == verdict


def test_a_failure_of_one_role_does_not_hide_that_another_was_not_checked():
    merged = gravest([result("search.scripts"), result("search.scripts", "error", message="no harness")])
    assert (merged.status, merged.cut_short) == ("fail", "no harness")


def ended_by(cause, count):
    others = [key for key, clause in clauses().items() if clause.area == "search" and not clause.basic][: count - 1]
    return [result(clause, cause=cause) for clause in (*others, "any-tool.finds")]


def test_an_error_that_ends_many_checks_fails_the_most_basic_and_blocks_the_rest():
    *blocked, basic, other = one_failure_for_each_cause([*ended_by("gone", PERVASIVE), result("list.order", cause="x")])
    assert {(each.status, each.blocked_by) for each in blocked} == {("error", "any-tool.finds")}
    assert (basic.status, other.status) == ("fail", "fail")
    assert record(*blocked, basic.model_copy(update={"status": "known"})).verdict == "error"


def test_an_error_that_ends_a_few_checks_fails_each():
    assert {each.status for each in one_failure_for_each_cause(ended_by("gone", PERVASIVE - 1))} == {"fail"}


def test_an_unknown_log_format_gives_no_verdict():
    with pytest.raises(NoVerdict, match="log format 5"):
        Dialect(5, has_handles=True)
