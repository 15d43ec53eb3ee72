from collections.abc import Iterator
from typing import Any

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.filter_cases import BAD_EVENT_FILTERS, BAD_SESSION_FILTERS
from dsh_conformance.checks.support.service import expect_found, in_time
from dsh_conformance.contract.expect import expect
from dsh_conformance.drivers.backend import Backend, Outcome
from dsh_fixtures.corpus import Said, live, stored


def both_searches(backend: Backend, **request: object) -> Iterator[Outcome]:
    yield backend.call("searchSessions", request)
    yield backend.call("searchEvents", {"sessionId": "past", **request})


@in_time
def expect_typed_or_whole(backend: Backend, counts: tuple[int, int], *codes: str) -> None:
    """A backend that indexes in the background may have the whole answer without the store."""
    for outcome, count in zip(both_searches(backend, query="nginx"), counts, strict=True):
        items: Any = outcome.value.get("items") if isinstance(outcome.value, dict) else None
        if not items or len(items) < count:
            outcome.expect_refusal(*codes)


@clause("backend.bad-query")
def test_a_bad_query_is_refused(backend: Backend) -> None:
    backend.given(stored("past", says="nginx 42"))
    for request in ({"query": ""}, {"query": " \n\u3000"}, {"query": 42}, {}):
        for outcome in both_searches(backend, **request):
            outcome.expect_refusal("INVALID_QUERY")


@clause("backend.bad-limit")
def test_a_bad_limit_is_refused(backend: Backend) -> None:
    backend.given(stored("past", says="nginx"))
    for limit in (0, -1, 1.5, "3"):
        for outcome in both_searches(backend, query="nginx", limit=limit):
            outcome.expect_refusal("INVALID_LIMIT")


@clause("backend.bad-filter")
def test_a_bad_filter_is_refused(backend: Backend) -> None:
    backend.given(stored("past", says="nginx"))
    for query in ("nginx", "absent"):
        for rule in BAD_SESSION_FILTERS:
            backend.call("searchSessions", {"query": query, "sessionFilters": [rule]}).expect_refusal("INVALID_FILTER")
        for rule in (*BAD_EVENT_FILTERS, {"kind": "text", "text": "nginx"}):
            backend.call("searchSessions", {"query": query, "eventFilters": [rule]}).expect_refusal("INVALID_FILTER")
            backend.call("searchEvents", {"sessionId": "past", "query": query, "filters": [rule]}).expect_refusal(
                "INVALID_FILTER"
            )


@clause("backend.unknown-session")
def test_an_unknown_session_is_refused(backend: Backend) -> None:
    backend.given(stored("past", says="nginx"), live("empty"), stored("silent", title="No messages"))
    backend.call("searchEvents", {"sessionId": "nobody", "query": "nginx"}).expect_refusal("SESSION_NOT_FOUND")
    backend.call("searchEvents", {"query": "nginx"}).expect_refusal("INVALID_FILTER", "SESSION_NOT_FOUND")
    for name in backend.world.sessions:
        expect(backend.find_seqs(name, "absent"), f"the events of {name} found").is_empty()


@clause("backend.listing-failure")
def test_a_failing_listing_is_typed(backend: Backend) -> None:
    backend.given(live("open", says="nginx"))
    backend.find("nginx")
    backend.faults.fail_listing()
    backend.world.add(stored("past", says="nginx"))
    expect_typed_or_whole(backend, (2, 1), "PERSISTENCE_FAILED")


@clause("backend.read-failure")
def test_a_failing_read_is_typed(backend: Backend) -> None:
    backend.given()
    backend.faults.fail_log_reads()
    backend.world.add(stored("past", says="nginx"))
    expect_typed_or_whole(backend, (1, 1), "PERSISTENCE_FAILED", "CORRUPT_SESSION")


@clause("backend.recovers")
def test_the_search_after_a_failure_is_whole(backend: Backend) -> None:
    backend.given(stored("past", says="nginx"))
    for number, inject in enumerate((backend.faults.fail_listing, backend.faults.fail_log_reads)):
        backend.world.append("past", Said(f"kumquat{number}"))
        backend.world.add(stored(f"new{number}", says=f"kumquat{number}"))
        inject()
        backend.call("searchSessions", {"query": "nginx"})
        backend.faults.clear()
        backend.settle()
        expect_found(backend, f"kumquat{number}", "past", f"new{number}")


@clause("backend.corrupt-log")
def test_one_corrupt_log_does_not_fail_every_search(backend: Backend) -> None:
    backend.prepare(stored("older", says="nginx"), stored("damaged", says="lunch"), stored("newer", says="nginx"))
    backend.world.corrupt("damaged")
    backend.start_up()
    expect_found(backend, "nginx", "older", "newer")
