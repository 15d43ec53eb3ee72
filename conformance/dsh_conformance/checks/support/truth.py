"""Holds a plugin's answers against the declared corpus."""

from collections.abc import Iterator, Mapping

from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.shapes import ListResult, ReadResult, SearchResult, Summary, milliseconds
from dsh_conformance.drivers.driver import Driver
from dsh_conformance.drivers.search_tool import Hits, SearchTool
from dsh_conformance.drivers.tools import Answer
from dsh_fixtures.corpus import CALLER, Replied, Said, Session, Titled, live, resumed, stored


def varied_sessions(says: str) -> list[Session]:
    """Sessions that differ in each field of a summary. The newest is not the best match."""
    return [
        stored("past", Titled("A first title"), says=says, title="Renamed: 数据库 ✓", cwd="/code/alpha"),
        live("open", says=f"{says} {says}", title="Still open", cwd="/code/beta gamma"),
        stored("untitled", says=f"some more words before {says}", cwd=None),
        resumed("reopened", says=f"again {says}", title="Open again", cwd="/srv/项目"),
    ]


def before_and_after_changes(plugin: Driver) -> Iterator[None]:
    """Two rounds over `varied_sessions`. Between them, all of a summary that can change does."""
    yield
    plugin.world.append("past", Titled("Renamed again"))
    plugin.world.close("open")
    yield


def expect_true_summary(plugin: Driver, summary: Summary) -> None:
    sessions = plugin.world.sessions
    if summary.session_id == CALLER:
        return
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
    expect_true_flags(plugin, summary)
    is_true = milliseconds(summary.created_at) == session.created_at
    field("createdAt", summary.created_at).satisfies(is_true, f"the ISO 8601 form of {session.created_at} ms")


def expect_true_flags(plugin: Driver, summary: Summary) -> None:
    """What changes in the life of a session. The rest of a summary is for the clauses about it."""
    if session := plugin.world.sessions.get(summary.session_id):
        flags = expect([summary.live, summary.persisted], f"`live` and `persisted` of {session.name}")
        flags.equals([session.live, session.stored])


def expect_true_hits(plugin: Driver, found: SearchResult, query: str, limit: int = 10, max_scan: int = 200) -> None:
    """Hits may come in any order, and any `limit` of the matching sessions will do."""
    sessions = oracle.newest_first(plugin.world.visible)
    if plugin.has_index:
        reach = sessions if found.engine == "index" else sessions[:max_scan]
        required = oracle.matching(reach, query, oracle.is_whole_phrase)
        allowed = oracle.matching(sessions, query, oracle.has_words_in_order)
    else:
        required = allowed = oracle.matching(sessions[:max_scan], query, oracle.is_substring)
    expect(len(found.sessions), "the number of hits").is_between(0, limit)
    is_full = len(found.sessions) == limit
    expect(found.ids, f"the sessions found for {show(query)}").lies_within([] if is_full else required, allowed)


def expect_legal_hits(tool: SearchTool, word: str) -> None:
    """What every legal design finds for one word, and nothing that none may."""
    surface = tool.surface
    workspace = str(tool.rig.harness.home.workspace)
    in_scope = [each for each in tool.sessions if surface.scope != "workspace" or each.cwd == workspace]
    mentions = {each.name: oracle.mentions(each, word) for each in in_scope}
    required = [
        each.name
        for each in in_scope
        if (surface.finds_live or not each.live or surface.scope == "session")
        and any(
            isinstance(entry, Said | Replied) and oracle.is_whole_phrase(word, entry.text) for entry in each.entries
        )
    ]
    allowed = [name for name, count in mentions.items() if count or surface.matching == "ranked"]

    def attempt() -> Hits:
        hits = tool.search(word)
        found = expect(hits.ids + ["a deleted session"] * hits.has_strangers, f"the sessions found for {show(word)}")
        # A limit may count sessions or events. Without an argument for it, a tool may stop at three.
        room = surface.usual_limit if surface.limit_argument else 3
        is_full = sum(mentions.get(name, 0) for name in hits.ids) >= room
        found.lies_within([] if is_full else required, allowed)
        found.satisfies(
            not (required and hits.ids) or mentions.get(hits.ids[0]), "one that holds the word to come first"
        )
        return hits

    tool.eventually(attempt)


def expect_rendered(answer: Answer, parts: Mapping[str, str]) -> None:
    """The model gets the text alone. Each part of the value stands in it, however it is quoted or laid out."""
    words = f" {' '.join(oracle.words_of(answer.text))} "
    lacking = [name for name, part in parts.items() if " ".join(oracle.words_of(part)) not in words]
    expect(lacking, "what the value has and the model's text lacks").satisfies(not lacking, "nothing", gist="")


def expect_listed(listed: ListResult, names: list[str], limit: int) -> None:
    """The first of `names`. The caller's own session may take a place among them."""
    expect(listed.ids, "the sessions listed").equals(names[: limit - (len(listed.sessions) - len(listed.ids))])


def expect_true_events(plugin: Driver, read: ReadResult, name: str, max_events: int = 50) -> None:
    documents = plugin.world.log(name).documents[-max_events:]
    actual = [[event.seq, event.type, event.text] for event in read.events]
    expect(actual, "the events, as [seq, type, text]").equals([[doc.seq, doc.type, doc.text] for doc in documents])


def expect_true_times(plugin: Driver, read: ReadResult, name: str) -> None:
    documents = {document.seq: document for document in plugin.world.log(name).documents}
    for event, document in ((event, documents[event.seq]) for event in read.events if event.seq in documents):
        is_true = document.time in (None, milliseconds(event.time))
        expect(event.time, f"`time` of event {event.seq}").satisfies(
            is_true, f"{document.time} ms, as a number or ISO 8601"
        )


def expect_true_total(plugin: Driver, read: ReadResult, name: str) -> None:
    log = plugin.world.log(name)
    expect(read.total_events, "`totalEvents`").is_one_of({len(log.documents), len(log.events)})
