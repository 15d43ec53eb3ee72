from collections.abc import Callable
from typing import Any

from dsh_conformance.checks import clause
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.filters import between, one_of
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures.corpus import Said, live, stored
from dsh_fixtures.named import buried, many

SESSIONS = {"query": "nginx", "limit": 2}
EVENTS = {"sessionId": "long", "query": "nginx", "limit": 2}


def seed(backend: Backend) -> None:
    """Seven sessions, most of them tied in every way, and one with seven matching events."""
    tied = [
        (live, stored)[number % 2](f"s{number}", says="nginx proxy", created_at=1_780_000_000_000)
        for number in range(6)
    ]
    backend.given(*tied, live("long", says=["nginx proxy"] * 7))


def first_cursor(backend: Backend, method: str, request: dict[str, Any]) -> str:
    cursor = backend.get(method, request).get("nextCursor")
    expect(cursor, "`nextCursor` when there are more hits").satisfies(isinstance(cursor, str), "a string")
    return str(cursor)


@clause("backend.page-limit")
def test_a_page_holds_at_most_limit(backend: Backend) -> None:
    seed(backend)
    for method, request in (("searchSessions", SESSIONS), ("searchEvents", EVENTS)):
        for limit in (1, 3):
            first = backend.get(method, request | {"limit": limit})
            second = backend.get(
                method, request | {"limit": limit, "cursor": first_cursor(backend, method, request | {"limit": limit})}
            )
            for page in (first, second):
                expect(len(page["items"]), f"the items on a page of {limit}").is_between(1, limit)


@clause("backend.pages-concatenate")
def test_pages_concatenate(backend: Backend) -> None:
    seed(backend)
    sessions, events = backend.find("nginx", limit=10), backend.find_seqs("long", "nginx", limit=10)
    expect(sessions, "the sessions found").holds_exactly(backend.world.sessions)
    expect(len(set(events)), "the number of events found").equals(7)
    for limit in (1, 2, 3, 6, 7):
        expect(backend.find("nginx", limit=limit), f"the sessions on pages of {limit}").equals(sessions)
        expect(backend.find_seqs("long", "nginx", limit=limit), f"the events on pages of {limit}").equals(events)
    kept = sessions[::2]
    expect(backend.find("nginx", limit=1, sessionFilters=[one_of("id", *kept)]), "the filtered pages").holds_exactly(
        kept
    )
    # More hits than any default page, or any fixed number of candidates, is likely to hold.
    backend.given(*many(105, "nginx"), live("long", says=["nginx"] * 105))
    expect(backend.find("nginx"), "the sessions on default pages").holds_exactly(backend.world.sessions)
    expect(len(set(backend.find_seqs("long", "nginx"))), "the events on default pages").equals(105)


@clause("backend.malformed-cursor")
def test_a_malformed_cursor_is_refused(backend: Backend) -> None:
    seed(backend)
    for method, request in (("searchSessions", SESSIONS), ("searchEvents", EVENTS)):
        for cursor in ("not a cursor!", "e30", 42):  # The second is `{}` in base64.
            backend.call(method, request | {"cursor": cursor}).expect_refusal("INVALID_CURSOR")


@clause("backend.foreign-cursor")
def test_a_foreign_cursor_is_refused(backend: Backend) -> None:
    seed(backend)
    of_sessions, of_events = (
        first_cursor(backend, "searchSessions", SESSIONS),
        first_cursor(backend, "searchEvents", EVENTS),
    )
    for method, request in (
        ("searchSessions", SESSIONS | {"cursor": of_sessions, "query": "proxy"}),
        ("searchSessions", SESSIONS | {"cursor": of_sessions, "sessionFilters": [one_of("availability", "live")]}),
        ("searchSessions", SESSIONS | {"cursor": of_sessions, "eventFilters": [between("seq", 3, None)]}),
        ("searchSessions", SESSIONS | {"cursor": of_events}),
        ("searchEvents", EVENTS | {"cursor": of_events, "query": "proxy"}),
        ("searchEvents", EVENTS | {"cursor": of_events, "sessionId": "s0"}),
        ("searchEvents", EVENTS | {"cursor": of_events, "filters": [between("seq", 5, None)]}),
        ("searchEvents", EVENTS | {"cursor": of_sessions}),
    ):
        backend.call(method, request).expect_refusal("INVALID_CURSOR", "STALE_CURSOR")


@clause("backend.stale-cursor")
def test_an_outdated_cursor_is_refused_or_right(backend: Backend) -> None:
    world = backend.world
    # Whatever the ranking, a new hit at one of its two ends, or a lost one, moves an offset.
    strong, weak = "nginx nginx nginx", buried("nginx", 300)
    changes: list[Callable[[list[str]], object]] = [
        lambda seen: world.delete(seen[0]),
        lambda _: world.add(live("newest", says=strong), live("ancient", says=weak, created_at=1)),
        lambda _: world.append("early", Said(strong)),
        lambda _: world.append("late", Said(strong)),
    ]
    for change in changes:
        backend.given(live("early", says="lunch"), *many(5, "nginx proxy", stored), live("late", says="lunch"))
        whole, first = backend.find("nginx"), backend.session_page("nginx", limit=2)
        seen = [hit.header.id for hit in first.items]
        expect(first.next_cursor, "`nextCursor` for 2 of 5 hits").satisfies(seen and first.next_cursor, "a string")
        change(seen)
        if is_honoured(backend, "searchSessions", SESSIONS | {"cursor": first.next_cursor}):
            rest = backend.find("nginx", limit=2, cursor=first.next_cursor)
            expect(seen + rest, "the pages from before and after the change").lies_within(
                whole, {*whole, *world.sessions}
            )
    seed(backend)
    seqs, page = backend.find_seqs("long", "nginx"), backend.event_page("long", "nginx", limit=2)
    world.append("long", Said(strong), Said(weak))
    if is_honoured(backend, "searchEvents", EVENTS | {"cursor": page.next_cursor}):
        both = [hit.seq for hit in page.items] + backend.find_seqs("long", "nginx", limit=2, cursor=page.next_cursor)
        expect(both, "the pages from before and after the append").lies_within(seqs, backend.find_seqs("long", "nginx"))


def is_honoured(backend: Backend, method: str, request: dict[str, Any]) -> bool:
    outcome = backend.call(method, request)
    if outcome.error is not None:
        outcome.expect_refusal("STALE_CURSOR")
    return outcome.error is None
