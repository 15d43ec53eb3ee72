import contextlib
import sqlite3

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.service import expect_found
from dsh_conformance.contract.expect import expect
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures.corpus import stored

PAST = stored("past", says="nginx")
GARBAGE = b"this is no index, though it is long enough to be taken for one\n" * 20


def prepare_with_file(backend: Backend, content: bytes, described: str) -> None:
    path = backend.index_path
    backend.prepare(PAST)
    backend.rig.transcript.note(f"put {described} at the index path")
    backend.rig.probe.write_file(path, content)


def somebodys_database() -> bytes:
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE invoices (amount); INSERT INTO invoices VALUES (42);")
        return database.serialize()


@clause("backend.never-refuses")
def test_never_refuses_both_searches(backend: Backend) -> None:
    backend.given(PAST)
    for query in ("nginx", ""):
        backend.call("searchSessions", {"query": query}).expect_refusal("SEARCH_DISABLED")
        backend.call("searchEvents", {"sessionId": "past", "query": query}).expect_refusal("SEARCH_DISABLED")


@clause("backend.opens-lazily")
def test_first_search_opens_nothing_early(backend: Backend) -> None:
    backend.given(PAST)
    calls = backend.rig.probe.take_calls() + backend.call("listSessions").calls
    expect(sum(call.is_log_read for call in calls), "the logs read before the first search").equals(0)
    files = backend.rig.probe.list_files(backend.index_folder)
    expect(len(files), "the index files made before the first search").equals(0)
    expect_found(backend, "nginx", "past")


@clause("backend.bad-index-at-search")
def test_a_bad_index_fails_the_search_alone(backend: Backend) -> None:
    prepare_with_file(backend, GARBAGE, "a file that is no index")
    backend.start_up()
    if (outcome := backend.call("searchSessions", {"query": "nginx"})).error is None:
        expect_found(backend, "nginx", "past")
    else:
        outcome.expect_refusal("INDEX_FAILED")
    expect(len(backend.get("filterEvents", "past", [])), "the events that filterEvents gives").equals(1)


@clause("backend.bad-index-at-startup")
def test_startup_fails_before_publishing(backend: Backend) -> None:
    prepare_with_file(backend, GARBAGE, "a file that is no index")
    backend.try_start()
    provider = backend.rig.probe.state().providers.get("sessionQuery")
    expect(provider, "the row that answers as sessionQuery").is_empty()


@clause("backend.foreign-file")
def test_a_foreign_file_is_left_alone(backend: Backend) -> None:
    for content, described in ((somebodys_database(), "another program's SQLite database"), (GARBAGE, "a text file")):
        prepare_with_file(backend, content, described)
        if not backend.try_start():
            backend.call("searchSessions", {"query": "nginx"})
        backend.stop()
        is_whole = backend.rig.probe.read_file(backend.index_path) == content
        expect("changed or removed", described).satisfies(is_whole, "it to be unchanged")
