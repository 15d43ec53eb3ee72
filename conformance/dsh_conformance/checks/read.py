from functools import partial

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import quickest
from dsh_conformance.checks.support.truth import (
    before_and_after_changes,
    expect_rendered,
    expect_true_events,
    expect_true_summary,
    expect_true_times,
    expect_true_total,
    varied_sessions,
)
from dsh_conformance.contract import signs
from dsh_conformance.contract.contracts import READ
from dsh_conformance.contract.expect import Violation, expect, show
from dsh_conformance.contract.shapes import ReadResult
from dsh_conformance.drivers.search_tool import UNTITLED, SearchTool, names_of
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.tools import Answer
from dsh_fixtures.corpus import CALLER, Planned, Replied, Said, UsedTool, fork, live, resumed, stored
from dsh_fixtures.named import LONG_MESSAGE, LONG_SESSION, every_kind, many

LONGEST = 4000
ELLIPSES = ("", "…", "...")


def numbered(length: int) -> str:
    """Text in which no stretch repeats, so that a cut in the wrong place shows."""
    return "".join(f"{number}," for number in range(length // 2))[: length - 1] + "."


def units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def legal_cuts(text: str) -> set[bytes]:
    """By code points, or by UTF-16 units with or without care for a pair."""
    by_units = units(text)[: 2 * LONGEST]
    splits_pair = 0xD8 <= by_units[-1] <= 0xDB
    heads = {units(text[:LONGEST]), by_units, *((by_units[:-2], units(text)[: 2 * LONGEST + 2]) if splits_pair else ())}
    return {head + units(ellipsis) for head in heads for ellipsis in ELLIPSES}


def differs(what: str, expected: str, actual: str) -> Violation:
    return Violation(what, expected, f"{len(actual)} characters that end in {show(actual[-20:])}")


@clause("read.newest-events")
def test_the_newest_text_events_in_order(plugin: Plugin) -> None:
    entries = [(Said, Replied)[number % 2](f"line {number}") for number in range(12)]
    plugin.given(stored("past", *entries, title="A title"), live("open", *entries))
    plugin.world.add(stored("long", says=["filler"] * LONG_SESSION).then(*entries))
    expect(plugin.read("long", maxEvents=12).texts, "the last texts of a long session").equals(
        [each.text for each in entries]
    )
    for name in ("past", "open"):
        for count in (3, 11, 13):
            expect(plugin.read(name, maxEvents=count).texts, "the texts").equals(
                [entry.text for entry in entries[-count:]]
            )


@clause("read.events-true")
def test_every_kind_of_event_is_true(plugin: Plugin) -> None:
    past = every_kind("past")
    plugin.given(
        past, every_kind("open", live), resumed("reopened", says=["same", "same"]), fork("forked", past, Said("own"))
    )
    for name in plugin.world.sessions:
        expect_true_events(plugin, read := plugin.read(name), name)
        expect_true_times(plugin, read, name)
        plugin.world.append(name, Said("one more"))
        expect_true_events(plugin, plugin.read(name), name)


@clause("read.rendered")
def test_the_text_holds_each_event(plugin: Plugin) -> None:
    plugin.given(live("long", says=[f"event{number} {numbered(3900 if number == 40 else 40)}" for number in range(50)]))
    answer = plugin.call(READ, sessionId="long")
    events = answer.parsed(ReadResult).events
    expect(len(events), "the number of events").is_between(1, 50)
    expect_rendered(answer, {f"text of event {event.seq}": event.text for event in events})


@clause("read.summary")
def test_the_summary_is_true(plugin: Plugin) -> None:
    plugin.given(*varied_sessions("hello"), live("empty"))
    for _ in before_and_after_changes(plugin):
        for name in plugin.world.sessions:
            read = plugin.read(name)
            expect(read.session_id, "`sessionId`").equals(name)
            expect_true_summary(plugin, read)


@clause("read.total-events")
def test_total_events_counts_the_whole_session(plugin: Plugin) -> None:
    plugin.given(every_kind("past"), live("long", says=[f"line {number}" for number in range(LONG_SESSION + 10)]))
    for name in plugin.world.sessions:
        expect_true_total(plugin, plugin.read(name, maxEvents=2), name)


@clause("read.long-session")
def test_a_long_session_keeps_its_newest_events(plugin: Plugin) -> None:
    texts = [f"event {number} {numbered(3000 if number % 5 else 20)}" for number in range(60)]
    plugin.given(stored("long", says=texts))
    read = plugin.read("long")
    # Eight of these events take half of the inline limit.
    expect(len(read.events), "the number of events").is_between(8, 50)
    expect_true_events(plugin, read, "long", len(read.events))
    expect_true_total(plugin, read, "long")


def texts_shown(tool: SearchTool, answer: Answer) -> list[str]:
    return names_of([sign for sign in tool.signs_in(answer.text) if sign.kind == "text"])


@clause("read.opens")
def test_the_id_of_a_hit_opens_its_session(tool: SearchTool) -> None:
    tool.marks_sessions = True
    words = {"first": "badminton", "second": "croquet", "third": "lacrosse"}
    corpus = [stored(name, Said(word), Replied(f"about {word}")) for name, word in words.items()]
    tool.given(corpus[0], *many(17, "lunch", quickest(tool)), *corpus[1:])
    for name in ("second", "first", "third"):
        hits = tool.expect_found(words[name], name)
        answer = tool.read(tool.printed_id(hits, name) or name)
        tool.expect_no_error(answer)
        expect(texts_shown(tool, answer), f"the sessions whose text a read of {name} shows").equals([name])
    tool.go_on_with("third", Said("curling"))
    tool.expect_found("curling", "third")
    expect(tool.read("third").text, "a read after an append").includes("curling")


@clause("read.concurrent")
def test_concurrent_reads_get_their_own_sessions(tool: SearchTool) -> None:
    reader = tool.surface.reader
    assert reader
    tool.marks_sessions = True
    tool.given(*(corpus := many(6, "hello", stored)))
    tool.await_change(lambda: all(each.name in texts_shown(tool, tool.read(each.name)) for each in corpus))
    with tool.rig.harness.at_once():
        calls = [tool.start(reader.tool, **reader.request(session.name)) for session in corpus]
    shown = [names_of(tool.signs_in(tool.finish(reader.tool, call).text)) for call in calls]
    expect(shown, "the sessions that six reads at once show").equals([[session.name] for session in corpus])


@clause("read.scope")
def test_a_read_keeps_to_the_scope(tool: SearchTool) -> None:
    tool.marks_sessions = True
    folders = {"here": tool.rig.harness.home.workspace} | tool.rig.harness.home.other_workspaces
    tool.given(*(stored(name, says="hello", cwd=str(folder)) for name, folder in folders.items()))
    tool.await_all()
    for caller, asked in (("here", folders), ("han", ("here", "han", "other-han"))):
        if caller != "here":
            tool.call_from(str(folders[caller]), f"the folder of {caller}")
        for name in asked:
            is_open = tool.surface.scope == "all" or name == caller
            shown = texts_shown(tool, tool.read(name))
            expect(shown, f"the sessions whose text a read of {name} shows").equals([name] if is_open else [])


@clause("read.unknown-id")
def test_an_unknown_id_is_reported(tool: SearchTool) -> None:
    tool.given()
    tool.plant(*(stored(name, says="hello") for name in ("past", "deleted", "damaged")), stored(UNTITLED, Planned("x")))
    tool.catch_up()
    tool.await_all()
    # An answer that has no word beyond these is an empty session, or another one. A refusal is no such answer,
    # and a tool may refuse its caller's session, or all others.
    opened = [tool.read(name).text for name in ("past", "deleted", UNTITLED) if tool.surface.scope != "session"]
    own = tool.read(CALLER).text
    known = " ".join([*opened, own if "Go on." in own else ""])
    tool.world.delete("deleted")
    unknown = [tool.world.id_of("unknown"), "deleted"]
    if tool.surface.is_parsed:
        tool.world.corrupt("damaged")
        unknown += ["", tool.world.id_of("past") + "x", "damaged"]

    def expect_refused(session_id: str) -> None:
        answer = tool.read(session_id)
        if tool.surface.is_parsed:
            return answer.expect_error("the answer")
        is_reported = answer.error or (signs.says_more(answer.text, known) and not texts_shown(tool, answer))
        return expect(answer.text, "the answer").satisfies(
            is_reported, "an error, or other words than for an empty session"
        )

    for session_id in unknown:
        tool.eventually(partial(expect_refused, session_id))


@clause("read.whole-text")
def test_text_up_to_the_limit_is_whole(plugin: Plugin) -> None:
    texts = [
        numbered(LONGEST),
        numbered(LONGEST - 1),
        "池" * LONGEST,
        "😀" * (LONGEST // 2),
        'two  spaces\n\n\t"and" <b>\\n',
    ]
    plugin.given(
        *(live(f"s{number}", says=text) for number, text in enumerate(texts)),
        stored("tool", UsedTool("bash", "{}", texts[0])),
    )
    for name, text in zip(plugin.world.sessions, [*texts, texts[0]], strict=True):
        if (actual := "".join(plugin.read(name, maxEvents=1).texts)) != text:
            raise differs(f"the text of {name}", f"all {len(text)} characters, unchanged", actual)


@clause("read.cut-text")
def test_longer_text_is_cut(plugin: Plugin) -> None:
    texts = [numbered(LONGEST + 1), numbered(LONG_MESSAGE), "池" * (LONGEST + 500), "😀" * (LONGEST + 500)]
    plugin.given(
        *(live(f"s{number}", says=text) for number, text in enumerate(texts)),
        stored("tool", UsedTool("bash", "{}", texts[1])),
    )
    for name, text in zip(plugin.world.sessions, [*texts, texts[1]], strict=True):
        if units(actual := "".join(plugin.read(name, maxEvents=1).texts)) not in legal_cuts(text):
            raise differs(f"the text of {name}", f"its first {LONGEST} characters and at most an ellipsis", actual)


@clause("read.whole-characters")
def test_a_cut_keeps_surrogate_pairs(plugin: Plugin) -> None:
    plugin.given(live("emoji", says=["x" * start + "😀" * 20 for start in (LONGEST - 1, LONGEST - 2, LONGEST - 4)]))
    for text in plugin.read("emoji").texts:
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise differs("the text", "no half of a surrogate pair", text)
