"""The methods that a backend inherits. They are scored apart, so that they are no free points."""

from typing import Any

from dsh_conformance.checks import clause
from dsh_conformance.checks.support import filter_cases as cases
from dsh_conformance.checks.support.service import expect_true_event, expect_true_record, expect_whole_log
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.filters import between, one_of
from dsh_conformance.contract.oracle import newest_first
from dsh_conformance.contract.shapes import EventRecord, SessionRecord, parse
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures.corpus import Compacted, Planned, Said, Titled, fork, live, stored
from dsh_fixtures.named import every_kind

Calls = list[tuple[Any, ...]]


def ids_of(records: Any) -> list[str]:
    return [parse(SessionRecord, record).header.id for record in records]


def seqs_of(events: Any) -> list[int]:
    return [event["seq"] for event in events]


@clause("backend.list-sessions")
def test_list_sessions(backend: Backend) -> None:
    backend.given(*cases.FAMILY, live("empty"))
    outcome = backend.call("listSessions")
    expect(ids_of(outcome.result), "the sessions").equals(
        [session.name for session in newest_first(backend.world.visible)]
    )
    for record in outcome.result:
        expect_true_record(backend, parse(SessionRecord, record))
    if not backend.rig.subject.config.settle_seconds:  # A background indexer reads logs at any time.
        expect(sum(call.is_log_read for call in outcome.calls), "the logs read").equals(0)


@clause("backend.filter-sessions")
def test_filter_sessions(backend: Backend) -> None:
    backend.given(*cases.FAMILY)
    several = [[], [one_of("id")], [one_of("cwd", "/code/a"), one_of("parent", None)]]
    for filters in (*([rule] for rule in cases.session_filter_cases(backend)), *several):
        expected = cases.passing_sessions(backend, filters)[::-1]
        expect(ids_of(backend.get("filterSessions", filters)), f"the sessions for {show(filters)}").equals(expected)
    for rule in cases.BAD_SESSION_FILTERS:
        backend.call("filterSessions", [rule]).expect_refusal("INVALID_FILTER")


@clause("backend.read-session")
def test_read_session(backend: Backend) -> None:
    backend.given(every_kind("past"), every_kind("open", live))
    for name in ("past", "open"):
        expect_whole_log(backend, name, backend.get("readSession", name))
    for record in backend.get("listSessions"):
        expect_true_record(backend, parse(SessionRecord, record))


@clause("backend.read-fork")
def test_read_session_on_a_fork(backend: Backend) -> None:
    parent = stored("parent", says="nginx")
    backend.given(parent, fork("child", parent, Said("its own")))
    expect_whole_log(backend, "child", backend.get("readSession", "child"))


@clause("backend.observe-session")
def test_observe_session(backend: Backend) -> None:
    past = every_kind("past")
    backend.given(past, every_kind("open", live), fork("child", past, Said("its own")))
    for name in backend.world.sessions:
        expect_whole_log(backend, name, backend.get("observeSession", name, {"projectionMode": "none"}))


@clause("backend.list-events")
def test_list_events(backend: Backend) -> None:
    backend.given(every_kind("past"), every_kind("open", live))
    for name in ("past", "open"):
        events = backend.get("listEvents", name)
        expect(seqs_of(events), "the seqs").equals(seqs_of(backend.world.log(name).events))
        for event in events:
            expect_true_event(backend, parse(EventRecord, event), name)


@clause("backend.filter-events")
def test_filter_events(backend: Backend) -> None:
    backend.given(*cases.EVENTFUL, every_kind("rich"))
    texts = [[{"kind": "text", "text": text}] for text in ("GINX  T", "nginx.two", "f")]
    for filters in (
        *([rule] for rule in cases.event_filter_cases(backend)),
        *texts,
        [*texts[0], between("seq", 4, None)],
    ):
        found = seqs_of(backend.get("filterEvents", "past", filters))
        expect(found, f"the events for {show(filters)}").equals(cases.passing_events(backend, "past", filters))
    all_texts = [event.get("text") for event in backend.get("filterEvents", "rich", [])]
    expect(all_texts, "the texts").equals([document.text for document in backend.world.log("rich").documents])
    for rule in (*cases.BAD_EVENT_FILTERS, {"kind": "text", "text": " "}):
        backend.call("filterEvents", "past", [rule]).expect_refusal("INVALID_FILTER")


@clause("backend.read-surface")
def test_read_surface(backend: Backend) -> None:
    backend.given(every_kind("past"), live("empty"))
    for name in ("past", "empty"):
        log, surface = backend.world.log(name), backend.get("readSurface", name)
        current = [log.events[record.seq] for record in log.records if record.surface == "current"]
        expect(surface.get("events"), "the events").equals(current)
        expect(surface.get("capturedThroughSeq"), "`capturedThroughSeq`").equals(len(log.events) - 1)


@clause("backend.titles")
def test_titles(backend: Backend) -> None:
    backend.given(
        stored("past", Titled("First"), title="Second"), live("open", title="Open"), stored("untitled", says="hello")
    )
    for name, session in backend.world.sessions.items():
        expect((backend.get("readTitle", name) or {}).get("title"), f"the title of {name}").equals(session.title)
        snapshot = backend.get("readTitleSnapshot", name)
        expect([snapshot["session"]["id"], snapshot.get("title", {}).get("title")], "the snapshot").equals(
            [name, session.title]
        )
    batch = backend.get("readTitleSnapshots", ["open", "nobody", "past", "open"])
    told = [[each["sessionId"], each["status"], each.get("value", {}).get("title", {}).get("title")] for each in batch]
    expect(told, "the batch").equals(
        [["open", "fulfilled", "Open"], ["nobody", "rejected", None], ["past", "fulfilled", "Second"]]
    )


@clause("backend.trace-session")
def test_trace_session(backend: Backend) -> None:
    def tree(nodes: Any) -> list[Any]:
        return [[node["session"]["header"]["id"], tree(node["descendants"])] for node in nodes]

    parents = {"sibling": "root", "orphan": "gone", "hen": "egg", "egg": "hen"}
    backend.given(*cases.FAMILY, *(stored(name, says="hello", parent=parent) for name, parent in parents.items()))
    root, leaf, orphan = (backend.get("traceSession", name) for name in ("root", "grandchild", "orphan"))
    expect(tree(root["descendants"]), "the descendants").equals([["child", [["grandchild", []]]], ["sibling", []]])
    expect(ids_of(leaf["ancestors"]), "the ancestors").equals(["child", "root"])
    expect([leaf["complete"], ids_of([leaf.get("root")])], "`complete` and `root`").equals([True, ["root"]])
    expect([orphan["complete"], orphan.get("unresolvedParentId")], "`complete` and `unresolvedParentId`").equals(
        [False, "gone"]
    )
    backend.call("traceSession", "hen").expect_refusal("INVALID_LINEAGE")


@clause("backend.trace-event")
def test_trace_event(backend: Backend) -> None:
    backend.given(stored("past", Said("original"), Compacted("once"), Compacted("twice")))
    original, once, twice = (document.seq for document in backend.world.log("past").documents)
    keys = ("replacedBy", "replacementChain", "replacedEventSeqs", "sourceEventSeqs", "derivedEventSeqs")
    for seq, links in (
        (original, [once, [once, twice], [], [], [once]]),
        (once, [twice, [twice], [original], [original], [twice]]),
    ):
        trace = backend.get("traceEvent", {"sessionId": "past", "seq": seq})
        expect_true_event(backend, parse(EventRecord, trace.get("target")), "past")
        expect({key: trace.get(key) for key in keys}, f"the links of event {seq}").equals(
            dict(zip(keys, links, strict=True))
        )


@clause("backend.read-window")
def test_read_event_window(backend: Backend) -> None:
    backend.given(every_kind("past"))
    events = backend.world.log("past").events
    last = len(events) - 1
    for seq, window, first, end in (
        (5, {}, 5, 5),
        (5, {"before": 2, "after": 1}, 3, 6),
        (1, {"before": 3}, 0, 1),
        (last, {"after": 3}, last, last),
    ):
        read = backend.get("readEvent", {"sessionId": "past", "seq": seq, **window})
        expect([read.get("startSeq"), read.get("endSeq")], "`startSeq` and `endSeq`").equals([first, end])
        expect([read.get("target"), read.get("events")], "the target and the events").equals(
            [events[seq], events[first : end + 1]]
        )
    for bad in ({"before": -1}, {"after": 1.5}, {"after": 2**40}):
        backend.call("readEvent", {"sessionId": "past", "seq": 5, **bad}).expect_refusal("INVALID_WINDOW")


@clause("backend.reads-fresh")
def test_reads_see_changes_at_once(backend: Backend) -> None:
    def reads(name: str) -> Calls:
        """Each with the word that it must show after the changes."""
        window = {"sessionId": name, "seq": 2, "after": 20}
        texts: Calls = [
            ("readSession", name),
            ("observeSession", name),
            ("readSurface", name),
            ("filterEvents", name, []),
        ]
        titles: Calls = [("readTitle", name), ("readTitleSnapshot", name), ("readTitleSnapshots", [name])]
        listings: Calls = [("listSessions",), ("filterSessions", []), ("traceSession", name)]
        groups: dict[str, Calls] = {
            "kumquat": [*texts, ("readEvent", window)],
            "Renamed": titles,
            f"{name}-child": listings,
        }
        return [
            ("todo/write", "listEvents", name),
            *((word, *call) for word, calls in groups.items() for call in calls),
        ]

    backend.given(stored("past", says="hello", title="First"), live("open", says="hello", title="First"))
    for name in ("past", "open"):
        for _, *call in reads(name):
            backend.get(*call)
        backend.world.append(name, Said("kumquat"), Planned("more"), Titled("Renamed"))
        backend.world.add(stored(f"{name}-child", says="hello", parent=name))
        for word, *call in reads(name):
            answer = backend.get(*call)
            expect(answer, "the answer after the changes").satisfies(word in show(answer), f"it to hold {show(word)}")
