"""Holds a service's answers against the declared corpus."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.shapes import EventRecord, Header, SessionRecord, parse
from dsh_conformance.drivers.backend import Backend, Query


def in_time[**P](check: Callable[Concatenate[Backend, P], None]) -> Callable[Concatenate[Backend, P], None]:
    """The expectation has to hold by the deadline of the last change."""

    @wraps(check)
    def repeated(backend: Backend, /, *arguments: P.args, **named: P.kwargs) -> None:
        backend.eventually(lambda: check(backend, *arguments, **named))

    return repeated


def expect_true_header(query: Query, header: Header, name: str) -> None:
    session = query.world.sessions[name]
    actual = [header.id, header.cwd, header.created_at, header.parent_session]
    expect(actual, "a header's id, cwd, createdAt and parentSession").equals(
        [name, session.cwd, session.created_at, session.parent]
    )


def expect_true_record(query: Query, record: SessionRecord) -> None:
    sessions = {session.name: session for session in query.world.visible}
    expect(record.header.id, "a session's id").is_one_of(list(sessions))
    session = sessions[record.header.id]
    expect_true_header(query, record.header, session.name)
    expect([record.live, record.persisted], f"`live` and `persisted` of {session.name}").equals(
        [session.live, session.stored]
    )


def expect_true_event(query: Query, event: EventRecord, name: str) -> None:
    records = query.world.log(name).records
    expect(event.seq, f"a seq of {name}").is_between(0, len(records) - 1)
    record = records[event.seq]
    expected = [name, record.type, record.surface, record.time or event.time]
    expect(
        [event.session_id, event.type, event.surface, event.time],
        f"sessionId, type, surface and time of event {event.seq}",
    ).equals(expected)


def expect_whole_log(query: Query, name: str, read: Any) -> None:
    """Of readSession or observeSession, for a log that the gate wrote whole."""
    log = query.world.log(name)
    expect(read, "the answer").satisfies(
        isinstance(read, dict) and isinstance(read.get("events"), list), "a header and events"
    )
    expect_true_header(query, parse(Header, read.get("session") or read.get("header")), name)
    expect(read.get("inheritedEventCount"), "`inheritedEventCount`").equals(log.inherited)
    for actual, expected in zip(read["events"], log.events, strict=False):
        expect(actual, f"event {expected['seq']} of {name}").equals(expected)
    expect(len(read["events"]), f"the number of events of {name}").equals(len(log.events))


@in_time
def expect_true_search(query: Backend, text: str) -> None:
    """Both the sessions found and their hits, within what the oracle requires and allows."""
    sessions, hits = query.world.visible, query.session_hits(text)
    required = oracle.matching(sessions, text, oracle.is_whole_phrase)
    allowed = oracle.matching(sessions, text, oracle.has_words_in_order)
    expect([hit.header.id for hit in hits], f"the sessions found for {show(text)}").lies_within(required, allowed)
    for hit in hits:
        name = hit.header.id
        expect_true_record(query, hit)
        expect_true_event(query, hit.best_match, name)
        matches = oracle.matching_events(query.world.sessions[name], text, oracle.has_words_in_order)
        expect(hit.best_match.seq, f"`bestMatch.seq` of {name}").is_one_of(matches)


@in_time
def expect_true_event_search(query: Backend, name: str, text: str) -> None:
    session, hits = query.world.sessions[name], query.event_hits(name, text)
    required = oracle.matching_events(session, text, oracle.is_whole_phrase)
    allowed = oracle.matching_events(session, text, oracle.has_words_in_order)
    expect([hit.seq for hit in hits], f"the events of {name} found for {show(text)}").lies_within(required, allowed)
    for hit in hits:
        expect_true_event(query, hit, name)


@in_time
def expect_found(query: Backend, text: str, *names: str) -> None:
    """Exactly these sessions, and through searchEvents, their matching events."""
    expect(query.find(text), f"the sessions found for {show(text)}").holds_exactly(names)
    for name in names:
        expect(seqs := query.find_seqs(name, text), f"the events of {name} found for {show(text)}").satisfies(
            seqs, "some"
        )
