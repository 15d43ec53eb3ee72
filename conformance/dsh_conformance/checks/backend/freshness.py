from dsh_conformance.checks import clause
from dsh_conformance.checks.support.service import expect_found, expect_true_event_search, expect_true_search
from dsh_conformance.contract.expect import NotApplicable, expect
from dsh_conformance.contract.filters import one_of
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures.corpus import Compacted, Said, live, resumed, stored
from dsh_fixtures.named import many
from dsh_fixtures.old_logs import older_than


@clause("backend.fresh-append")
def test_appends_are_found(backend: Backend) -> None:
    backend.given(live("open", says="hello"), stored("past", says="hello"), resumed("reopened", says="hello"))
    expect_found(backend, "kumquat")
    for name in backend.world.sessions:
        # Each search must see the change without the other's help.
        backend.world.append(name, Said("a kumquat"))
        expect_true_event_search(backend, name, "kumquat")
        backend.world.append(name, Said("a rambutan"))
        expect_true_search(backend, "rambutan")
        backend.world.append(name, Compacted("a summary"))
        expect(
            backend.find_seqs(name, "hello", filters=[one_of("surface", "current")]),
            "current events after a compaction",
        ).is_empty()
        expect_true_event_search(backend, name, "hello")


@clause("backend.fresh-session")
def test_new_sessions_are_found(backend: Backend) -> None:
    backend.given(stored("first", says="nginx"))
    expect_found(backend, "nginx", "first")
    for session in (
        stored("past", says="nginx"),
        live("open", says="nginx"),
        stored("imported", says="nginx", created_at=1),
    ):
        backend.world.add(session)
        expect_found(backend, "nginx", *backend.world.sessions)
    backend.world.add(stored("last", says="nginx"))
    expect_true_event_search(backend, "last", "nginx")


@clause("backend.deleted-session")
def test_deleted_sessions_are_gone(backend: Backend) -> None:
    backend.given(stored("first", says="nginx"), stored("second", says="nginx"))
    expect_found(backend, "nginx", "first", "second")
    backend.world.delete("first")
    backend.call("searchEvents", {"sessionId": "first", "query": "nginx"}).expect_refusal("SESSION_NOT_FOUND")
    expect_found(backend, "nginx", "second")
    backend.world.delete("second")
    backend.world.add(stored("third", says="lunch"))
    expect_found(backend, "nginx")


@clause("backend.live-over-stored")
def test_the_live_session_wins(backend: Backend) -> None:
    backend.given(stored("session", says="nginx"), live("unsaved", says="nginx"))
    expect_true_search(backend, "nginx")
    backend.world.resume("session")
    backend.world.append("session", Said("a kumquat"))
    expect_found(backend, "kumquat", "session")
    expect_true_event_search(backend, "session", "nginx")
    for name in ("session", "unsaved"):
        backend.world.discard(name)
    for word in ("nginx", "kumquat"):
        expect_true_search(backend, word)


@clause("backend.remount")
def test_persistence_can_come_and_go(backend: Backend) -> None:
    backend.given(stored("past", says="nginx"), resumed("reopened", says="nginx"))
    expect_true_search(backend, "nginx")
    backend.world.unmount()
    expect_true_search(backend, "nginx")
    backend.call("searchEvents", {"sessionId": "past", "query": "nginx"}).expect_refusal("SESSION_NOT_FOUND")
    backend.world.mount()
    expect_true_search(backend, "nginx")
    backend.world.add(stored("new", says="nginx"))
    expect_found(backend, "nginx", "past", "reopened", "new")


@clause("backend.restart")
def test_a_restart_sees_what_changed(backend: Backend) -> None:
    backend.given(
        *(stored(name, says="nginx") for name in ("same", "grows", "goes")),
        live("closes", says="nginx"),
        live("stays", says="nginx"),
    )
    expect_true_search(backend, "nginx")
    backend.stop()
    backend.world.append("grows", Said("a kumquat"))
    backend.world.delete("goes")
    backend.world.discard("closes")
    backend.world.add(stored("new", says="nginx"))
    backend.restart()
    for word in ("nginx", "kumquat"):
        expect_true_search(backend, word)


@clause("backend.old-logs")
def test_old_logs_are_found(backend: Backend) -> None:
    if not (logs := older_than(backend.rig.dialect.log_format)):
        raise NotApplicable("this harness writes the oldest log format")
    backend.given(stored("current", says="a new heirloom"))
    for log in logs:
        backend.world.add_old(log)
    expect_found(backend, "heirloom", *backend.world.sessions)


@clause("backend.while-flushing")
def test_search_works_while_a_session_is_flushed(backend: Backend) -> None:
    backend.given(stored("past", says="nginx"), resumed("busy", says="hello"))
    backend.catch_up()
    backend.faults.hold_listing()
    call = backend.start("searchSessions", {"query": "nginx"})
    for _ in range(8):
        if not backend.faults.await_held(call):
            break
        backend.world.append("busy", Said("one more line"))
        backend.world.flush("busy")
        backend.faults.release()
    backend.faults.clear()
    items = backend.finish("searchSessions", call).result["items"]
    expect([hit["header"]["id"] for hit in items], "the sessions found").equals(["past"])


@clause("backend.no-rereads")
def test_an_unchanged_log_is_not_read_again(backend: Backend) -> None:
    def logs_read(query: str) -> set[str]:
        """For this search, and since the one before it."""
        calls = backend.rig.probe.take_calls() + backend.catch_up()
        calls += backend.call("searchSessions", {"query": query}).calls
        return {backend.world.named(call.id) for call in calls if call.is_log_read}

    # More logs than the harness keeps in memory.
    backend.given(*many(8, "nginx", stored), stored("grows", says="nginx"))
    if not logs_read("nginx") - {"grows"}:  # The control: a count that cannot rise would pass any backend.
        raise NotApplicable("the gate does not see this backend's reads: it indexed the logs without opening one")
    backend.world.append("grows", Said("a kumquat"))
    for query in ("kumquat", "absent"):
        expect(sorted(logs_read(query) - {"grows"}), "the unchanged logs that were read again").is_empty()


@clause("backend.unmount-mid-search")
def test_an_unmount_in_mid_search_is_no_empty_success(backend: Backend) -> None:
    backend.given()
    backend.faults.hold_log_reads()
    backend.world.add(stored("past", says="nginx"))
    call = backend.start("searchSessions", {"query": "nginx"})
    if not backend.faults.await_held(call):
        raise NotApplicable("the search read no log")
    backend.world.unmount()
    backend.faults.clear()
    if (outcome := backend.finish("searchSessions", call)).error is None:
        expect([hit["header"]["id"] for hit in outcome.value["items"]], "the sessions found").equals(["past"])
