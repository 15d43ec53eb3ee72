"""How the inherited methods fail, and what they must survive."""

from typing import Any

from dsh_conformance.checks import clause
from dsh_conformance.contract.expect import NotApplicable, expect
from dsh_conformance.drivers.backend import CODE_PREFIX, SIGNAL, Backend
from dsh_fixtures.corpus import live, stored


def log_reads(name: str) -> list[tuple[Any, ...]]:
    at_seq = {"sessionId": name, "seq": 2}
    by_id = [
        (method, name) for method in ("readSession", "listEvents", "readSurface", "readTitle", "readTitleSnapshot")
    ]
    return [*by_id, ("filterEvents", name, []), ("readEvent", at_seq), ("traceEvent", at_seq)]


def store_reads(name: str) -> list[tuple[Any, ...]]:
    return [("listSessions",), ("filterSessions", []), ("traceSession", name)]


@clause("backend.read-errors")
def test_reads_give_typed_errors(backend: Backend) -> None:
    backend.prepare(stored("past", says="hello"), stored("damaged", says="hello"))
    backend.start_up()
    backend.world.corrupt("damaged")
    for call in (*log_reads("nobody"), ("traceSession", "nobody"), ("observeSession", "nobody")):
        backend.call(*call).expect_refusal("SESSION_NOT_FOUND")
    for method in ("readEvent", "traceEvent"):
        backend.call(method, {"sessionId": "past", "seq": 999}).expect_refusal("EVENT_NOT_FOUND")
    for call in log_reads("damaged"):
        backend.call(*call).expect_refusal("CORRUPT_SESSION", "PERSISTENCE_FAILED")
    backend.faults.fail_listing()
    for call in store_reads("past"):
        backend.call(*call).expect_refusal("PERSISTENCE_FAILED")


@clause("backend.live-reads")
def test_live_reads_need_no_store(backend: Backend) -> None:
    backend.given(live("open", says="hello", title="Open"))
    healthy = [backend.call(*call).essence for call in log_reads("open")]
    backend.faults.fail_listing()
    backend.faults.fail_log_reads()
    for call, before in zip(log_reads("open"), healthy, strict=True):
        expect(backend.call(*call).essence, "the answer while the store fails").equals(before)


@clause("backend.source-conflict")
def test_conflicting_headers_are_refused(backend: Backend) -> None:
    if backend.rig.dialect.stores_live_sessions:
        raise NotApplicable("this harness stores every live session, and refuses the second header itself")
    backend.given(stored("twin", says="hello", cwd="/code/a"))
    backend.world.resume("twin", cwd="/code/b")
    backend.call("listSessions").expect_refusal("SOURCE_CONFLICT")


@clause("backend.reads-abort")
def test_reads_honour_their_signal(backend: Backend) -> None:
    backend.given(stored("past", says="hello"))
    takes_signal = [
        call for call in log_reads("past") if call[0] in ("readTitle", "readTitleSnapshot", "readEvent", "traceEvent")
    ]
    calls: list[tuple[Any, ...]] = [
        (*call, SIGNAL) for call in (*takes_signal, *store_reads("past"), ("readTitleSnapshots", ["past"]))
    ]
    observe: tuple[Any, ...] = ("observeSession", "past", {"signal": SIGNAL, "projectionMode": "none"})
    for call in (*calls, observe):
        backend.call(*call, aborted=True).expect_refusal()
        backend.get(*call)
    for method, *arguments in calls:
        backend.faults.hold_listing()
        ticket = backend.start(method, *arguments)
        is_held = backend.faults.await_held(ticket)
        backend.faults.abort(ticket)
        backend.faults.clear()
        outcome = backend.finish(method, ticket)
        if is_held:
            outcome.expect_refusal()


@clause("backend.reads-detached")
def test_reads_are_detached(backend: Backend) -> None:
    backend.given(stored("past", says="hello", title="Past"), live("open", says="hello", title="Open", parent="past"))
    for call in (*log_reads("past"), *log_reads("open"), *store_reads("open")):
        first = backend.call(*call, scribble="result").essence
        expect(backend.call(*call).essence, "the same read, after the caller changed the first result").equals(first)


@clause("backend.long-text-filter")
def test_a_long_text_filter_is_typed(backend: Backend) -> None:
    text = " ".join(f"w{number}" for number in range(6000))
    backend.given(live("long", says=text))
    outcome = backend.call("filterEvents", "long", [{"kind": "text", "text": text}])
    if outcome.error is None:
        expect(len(outcome.value), "the events found").equals(1)
    else:
        code = outcome.error.get("code")
        expect(code, "the error's code").satisfies(
            str(code).startswith(CODE_PREFIX), f"one that starts with {CODE_PREFIX}"
        )
