import pytest
from records import record, result

from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.dialect import Dialect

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
        (record(PASSED, stale=["gone"]), "fail"),
    ],
)
def test_verdict(run, verdict):
    assert run.verdict == verdict


def test_an_unknown_log_format_gives_no_verdict():
    with pytest.raises(NoVerdict, match="log format 5"):
        Dialect(5, has_handles=True)
