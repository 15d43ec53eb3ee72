from dsh_conformance.checks import clause
from dsh_conformance.checks.support.filter_cases import (
    EVENTFUL,
    FAMILY,
    event_filter_cases,
    passing_events,
    passing_sessions,
    session_filter_cases,
)
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.filters import Filter, between, one_of
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures.corpus import stored
from dsh_fixtures.named import many


def expect_sessions_filtered(backend: Backend, filters: list[Filter]) -> None:
    found = backend.find("nginx", sessionFilters=filters)
    expect(found, f"the sessions for {show(filters)}").holds_exactly(passing_sessions(backend, filters))


def expect_events_filtered(backend: Backend, filters: list[Filter]) -> None:
    passing = {name: passing_events(backend, name, filters, "nginx") for name in backend.world.sessions}
    for name, seqs in passing.items():
        expect(backend.find_seqs(name, "nginx", filters=filters), f"the events for {show(filters)}").holds_exactly(seqs)
    hits = backend.session_hits("nginx", eventFilters=filters)
    expected = [name for name, seqs in passing.items() if seqs]
    expect([hit.header.id for hit in hits], f"the sessions for {show(filters)}").holds_exactly(expected)
    for hit in hits:
        expect(hit.best_match.seq, f"`bestMatch.seq` for {show(filters)}").is_one_of(passing[hit.header.id])


@clause("backend.session-filters")
def test_session_filters(backend: Backend) -> None:
    backend.given(*FAMILY)
    for rule in session_filter_cases(backend):
        expect_sessions_filtered(backend, [rule])


@clause("backend.event-filters")
def test_event_filters(backend: Backend) -> None:
    backend.given(*EVENTFUL)
    for rule in event_filter_cases(backend):
        expect_events_filtered(backend, [rule])


@clause("backend.filters-anded")
def test_filters_are_anded(backend: Backend) -> None:
    backend.given(*FAMILY)
    expect_sessions_filtered(backend, [one_of("cwd", "/code/a"), one_of("parent", None)])
    expect_sessions_filtered(backend, [one_of("id", "root", "child"), one_of("id", "child", "bare")])
    expect_sessions_filtered(backend, [one_of("availability", "live"), one_of("availability", "persisted")])
    backend.given(*EVENTFUL)
    expect_events_filtered(backend, [one_of("type", "user/message"), one_of("surface", "current")])
    expect_events_filtered(backend, [between("seq", 3, None), between("seq", None, 9)])
    for name, kind, found in (
        ("past", "todo/write", ["past"]),
        ("past", "turn/start", []),
        ("nobody", "todo/write", []),
    ):
        both = backend.find("nginx", sessionFilters=[one_of("id", name)], eventFilters=[one_of("type", kind)])
        expect(both, "the sessions for a session filter and an event filter").equals(found)


@clause("backend.empty-filter")
def test_an_empty_list_matches_nothing(backend: Backend) -> None:
    backend.given(*FAMILY)
    for kind in ("id", "cwd", "parent", "availability"):
        expect_sessions_filtered(backend, [one_of(kind)])
    for kind in ("type", "surface"):
        expect_events_filtered(backend, [one_of(kind)])
    expect_sessions_filtered(backend, [])


@clause("backend.filter-before-limit")
def test_filters_come_before_the_limit(backend: Backend) -> None:
    """Each candidate is asked for in turn, so the ranking does not matter."""
    backend.given(*many(3, "nginx"), stored("long", says=["nginx"] * 4))
    for name in backend.world.sessions:
        page = backend.session_page("nginx", limit=1, sessionFilters=[one_of("id", name)])
        expect([hit.header.id for hit in page.items], "the first page").equals([name])
    for document in backend.world.log("long").documents:
        at_seq, at_time = between("seq", document.seq, document.seq), between("time", document.time, document.time)
        events = backend.event_page("long", "nginx", limit=1, filters=[at_seq])
        expect([hit.seq for hit in events.items], "the first page").equals([document.seq])
        sessions = backend.session_page("nginx", limit=1, eventFilters=[at_time])
        expect([hit.header.id for hit in sessions.items], "the first page").equals(["long"])
