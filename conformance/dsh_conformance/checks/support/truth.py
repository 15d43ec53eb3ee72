"""Holds a plugin's answers against the declared corpus."""

from collections.abc import Iterator

from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.shapes import ReadResult, SearchResult, Summary, milliseconds
from dsh_conformance.drivers.tools import Plugin
from dsh_fixtures.corpus import Session, Titled, live, resumed, stored


def varied_sessions(says: str) -> list[Session]:
    """Sessions that differ in each field of a summary. The newest is not the best match."""
    return [
        stored("past", Titled("A first title"), says=says, title="Renamed: 数据库 ✓", cwd="/code/alpha"),
        live("open", says=f"{says} {says}", title="Still open", cwd="/code/beta gamma"),
        stored("untitled", says=f"some more words before {says}", cwd=None),
        resumed("reopened", says=f"again {says}", title="Open again", cwd="/srv/项目"),
    ]


def before_and_after_changes(plugin: Plugin) -> Iterator[None]:
    """Two rounds over `varied_sessions`. Between them, all of a summary that can change does."""
    yield
    plugin.world.append("past", Titled("Renamed again"))
    plugin.world.close("open")
    yield


def expect_true_summary(plugin: Plugin, summary: Summary) -> None:
    sessions = plugin.world.sessions
    expect(summary.session_id, "`sessionId`").is_one_of(list(sessions))
    session = sessions[summary.session_id]

    def field(name: str, value: object) -> expect:
        return expect(value, f"`{name}` of {session.name}")

    if session.title:
        field("title", summary.title).equals(session.title)
    else:
        others = {other.title for other in sessions.values()} - {None}
        field("title", summary.title).satisfies(summary.title not in others, "no other session's title")
    if session.cwd:
        field("cwd", summary.cwd).equals(session.cwd)
    else:
        field("cwd", summary.cwd).satisfies(not (summary.cwd or "").startswith("/"), "no path")
    is_true = milliseconds(summary.created_at) == session.created_at
    field("createdAt", summary.created_at).satisfies(is_true, f"the ISO 8601 form of {session.created_at} ms")
    field("live", summary.live).equals(session.live)
    field("persisted", summary.persisted).equals(session.stored)


def expect_true_hits(plugin: Plugin, found: SearchResult, query: str, limit: int = 10, max_scan: int = 200) -> None:
    """Hits may come in any order, and any `limit` of the matching sessions will do."""
    sessions = oracle.newest_first(plugin.world.visible)
    if plugin.has_index:
        reach = sessions if found.engine == "index" else sessions[:max_scan]
        required = oracle.matching(reach, query, oracle.is_whole_phrase)
        allowed = oracle.matching(sessions, query, oracle.has_words_in_order)
    else:
        required = allowed = oracle.matching(sessions[:max_scan], query, oracle.is_substring)
    expect(len(found.ids), "the number of hits").is_between(0, limit)
    is_full = len(found.ids) == limit
    expect(found.ids, f"the sessions found for {show(query)}").lies_within([] if is_full else required, allowed)


def expect_true_events(plugin: Plugin, read: ReadResult, name: str, max_events: int = 50) -> None:
    documents = plugin.world.log(name).documents[-max_events:]
    actual = [[event.seq, event.type, event.text] for event in read.events]
    expect(actual, "the events, as [seq, type, text]").equals([[doc.seq, doc.type, doc.text] for doc in documents])
    for event, document in zip(read.events, documents, strict=True):
        is_true = document.time in (None, milliseconds(event.time))
        expect(event.time, f"`time` of event {event.seq}").satisfies(
            is_true, f"{document.time} ms, as a number or ISO 8601"
        )


def expect_true_total(plugin: Plugin, read: ReadResult, name: str) -> None:
    log = plugin.world.log(name)
    expect(read.total_events, "`totalEvents`").is_one_of({len(log.documents), len(log.events)})
