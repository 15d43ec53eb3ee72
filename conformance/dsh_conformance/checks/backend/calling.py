from dsh_conformance.checks import clause
from dsh_conformance.checks.support.service import expect_found
from dsh_conformance.contract.expect import NotApplicable, expect
from dsh_conformance.contract.filters import one_of
from dsh_conformance.drivers.backend import EXEC, Backend
from dsh_fixtures.corpus import live, stored
from dsh_fixtures.named import many

REQUESTS = {
    "searchSessions": {"query": "nginx", "sessionFilters": [one_of("cwd", "/code/project")]},
    "searchEvents": {"sessionId": "past", "query": "nginx", "filters": [one_of("type", "user/message")]},
}
CORPUS = (stored("past", says="nginx"), live("open", says="nginx"))


@clause("backend.abort-before")
def test_an_aborted_signal_rejects(backend: Backend) -> None:
    backend.given(*CORPUS)
    for _ in ("cold", "warm"):
        for method, request in REQUESTS.items():
            backend.call(method, request, EXEC, aborted=True).expect_refusal()
        expect_found(backend, "nginx", "past", "open")


@clause("backend.abort-during")
def test_an_abort_in_mid_search_rejects(backend: Backend) -> None:
    waited = False
    for method, request in REQUESTS.items():
        for hold in (backend.faults.hold_listing, backend.faults.hold_log_reads):
            backend.given()
            hold()
            backend.world.add(*CORPUS[:1])
            call = backend.start(method, request, EXEC)
            is_held = backend.faults.await_held(call)
            backend.faults.abort(call)
            backend.faults.clear()
            outcome = backend.finish(method, call)
            if is_held:
                waited = True
                outcome.expect_refusal()
                backend.settle()
                expect_found(backend, "nginx", "past")
    if not waited:
        raise NotApplicable("a search never waits for the store")


@clause("backend.concurrent")
def test_concurrent_searches_agree(backend: Backend) -> None:
    words = ["amber", "birch", "cedar", "delta"]
    backend.given(*(stored(word, says=f"{word} nginx") for word in words), live("open", says="nginx"))
    calls = [("searchSessions", {"query": query}) for query in ("nginx", *words, "nginx")]
    calls += [("searchEvents", {"sessionId": word, "query": "nginx"}) for word in words]
    with backend.rig.harness.at_once():
        tickets = [backend.start(*call) for call in calls]
    together = [backend.finish(method, ticket).essence for (method, _), ticket in zip(calls, tickets, strict=True)]
    for call, answer in zip(calls, together, strict=True):
        expect(answer, "the answer to one of ten searches at once").equals(backend.call(*call).essence)
    expect_found(backend, "nginx", *words, "open")


@clause("backend.detached-results")
def test_results_are_detached(backend: Backend) -> None:
    backend.given(*CORPUS)
    for method, request in REQUESTS.items():
        first = backend.call(method, request, scribble="result").essence
        expect(
            backend.call(method, request).essence, "the same search, after the caller changed the first result"
        ).equals(first)


@clause("backend.owns-request")
def test_the_request_is_copied(backend: Backend) -> None:
    backend.given(*CORPUS)
    for method, request in REQUESTS.items():
        undisturbed = backend.call(method, request).essence
        expect(backend.call(method, request, scribble="arguments").essence, "the answer").equals(undisturbed)


@clause("backend.abort-keeps-progress")
def test_an_aborted_first_search_keeps_its_progress(backend: Backend) -> None:
    total = 24
    backend.given()
    backend.faults.hold_log_reads(after=total - 2)
    backend.world.add(*many(total, "nginx", stored))
    call = backend.start("searchSessions", {"query": "nginx"}, EXEC)
    if not backend.faults.await_held(call):
        raise NotApplicable("the search did not wait for the logs")
    backend.faults.abort(call)
    backend.faults.clear()
    backend.finish("searchSessions", call)
    reads = {each.id for each in backend.call("searchSessions", {"query": "nginx"}).calls if each.is_log_read}
    expect(len(reads), f"the logs read again, after {total - 2} of {total} were read before the abort").is_between(
        0, total - 1
    )
