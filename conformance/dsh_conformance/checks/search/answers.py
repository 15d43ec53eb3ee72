"""What an answer shows of its hits."""

import re

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import quickest, spread
from dsh_conformance.contract import signs
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.drivers.search_tool import SearchTool, names_of
from dsh_conformance.drivers.waiting import poll
from dsh_fixtures.corpus import Replied, Said, stored

# The stock profile cuts the middle out of a longer result.
INLINE_CHARACTERS = 50_000
LONGEST_SNIPPET = 10_000


@clause("search.attribution")
def test_text_stands_under_its_own_id(tool: SearchTool) -> None:
    tool.marks_sessions = True
    # The best match is neither the oldest nor the newest, and other sessions lie between the hits.
    corpus = (
        stored("first", Said("well"), Replied("a pigeon among other words")),
        stored("between", says="lunch"),
        stored("second", says="pigeon pigeon"),
        stored("third", says=["so", "then", "one pigeon"]),
        stored("last", says="sparrow"),
    )

    def shows_the_hits() -> bool:
        answer = tool.ask("pigeon")
        return bool(tool.error_in(answer)) or {"first", "second", "third"} <= {*names_of(tool.signs_in(answer.text))}

    # A session that drops out of one list, and not of another, shifts all that follows it.
    for damaged in (None, "between", "last"):
        tool.given(*corpus)
        if damaged:
            tool.world.corrupt(damaged)
            tool.catch_up()
            tool.await_change(shows_the_hits)
        else:
            tool.expect_found("sparrow", "last")
            tool.expect_found("pigeon", "first", "second", "third")
        for word in ("pigeon", "sparrow") if not damaged else ("pigeon",):
            shown = tool.signs_in(tool.ask(word).text)
            order = [f"{sign.kind} of {sign.name}" for sign in shown if sign.name and sign.kind != "title"]
            expect(list(dict.fromkeys(order)), "what the text shows, in order").satisfies(
                signs.is_attributed_rightly(shown), "each session's text beside its own id"
            )


@clause("search.says-more")
def test_a_cut_answer_says_so(tool: SearchTool) -> None:
    limit = max(2, tool.surface.lowest_limit)
    total, kind = limit + 11, quickest(tool)
    tool.given(*(kind(f"s{number}", says="lunch" if number < 11 else "cardamom") for number in range(total)))
    tool.await_page("cardamom", limit)
    whole = tool.search("cardamom", limit).answer.text.replace("cardamom", "")
    tool.given(*(kind(f"s{number}", says="turmeric") for number in range(total)))
    tool.await_page("turmeric", limit)

    def expect_it_said() -> None:
        cut = tool.search("turmeric", limit).answer.text.replace("turmeric", "")
        has_total = len(re.findall(rf"\b{total}\b", cut)) > len(re.findall(rf"\b{total}\b", whole))
        expect(cut, f"the answer with {limit} of {total} hits").satisfies(
            has_total or signs.says_more(cut, whole) or cut.count("true") > whole.count("true"),
            "a total, a cursor or a word that an answer with all of its hits lacks",
        )

    tool.eventually(expect_it_said)


@clause("search.concurrent")
def test_concurrent_calls_get_their_own_answers(tool: SearchTool) -> None:
    words = ["amber", "birch", "cedar", "delta", "fjord", "flint"]
    kinds = (quickest(tool), stored)
    tool.given(*(kinds[number % 2](f"s{number}", says=f"just {word}") for number, word in enumerate(words)))
    for number, word in enumerate(words):
        tool.await_hits(word, f"s{number}")
    for _ in range(2):  # The first calls may race to build an index.
        with tool.rig.harness.at_once():
            calls = [tool.start(tool.surface.tool, **tool.request(word)) for word in words]
        answers = [(tool.finish(tool.surface.tool, call), call.ticket.label) for call in calls]
        for number, (word, (answer, label)) in enumerate(zip(words, answers, strict=True)):
            tool.rig.transcript.call, tool.rig.transcript.answer = label, answer.text
            tool.expect_hits(tool.hits_in(answer), [f"s{number}"], by=f"for {show(word)}, one of six calls at once")
            if tool.surface.is_parsed:
                found = answer.parsed(SearchResult)
                expect(found.query, "its `query`").equals(word)
                expect(found.sessions[0].snippet.lower(), "its snippet").includes(word)
                expect(found.scanned or 0, "its `scanned`").is_between(0, len(words) + 1)
    if tool.surface.scope == "workspace":
        expect_callers_apart(tool)


def expect_callers_apart(tool: SearchTool) -> None:
    folder, name = str(tool.rig.harness.home.other_workspaces["unrelated"]), tool.surface.tool
    tool.given(stored("here", says="gannet"), stored("there", says="gannet", cwd=folder))
    tool.await_all()
    tool.faults.hold_listing()
    first = tool.start(name, **tool.request("gannet"))
    if not tool.faults.await_held(first):
        return
    waiting = len(tool.faults.held())
    tool.call_from(folder, "another folder, while the first call waits")
    second = tool.start(name, **tool.request("gannet"))
    poll(lambda: len(tool.faults.held()) > waiting, 0.2)  # A tool may take its calls one at a time.
    tool.faults.clear()
    # The first caller has left by now, so its call may fail, or show nothing.
    for call, other in ((first, "there"), (second, "here")):
        shown = names_of(tool.signs_in(tool.finish(name, call).text))
        expect(shown, "the sessions shown to one of two callers at once").lacks(other)


@clause("search.snippet-bounded")
def test_a_long_message_is_not_shown_whole(tool: SearchTool) -> None:
    tool.given(stored("long", says=spread("ibex", "chamois", "marmoset", length=40_000)))
    tool.expect_found("ibex", "long")
    for word in ("ibex", "chamois", "marmoset"):  # Whether the later ones are found is for search.long-message.
        text = tool.search(word).answer.text
        expect(len(text), "the characters of an answer with one hit").is_between(0, LONGEST_SNIPPET)


@clause("search.fits")
def test_a_default_answer_fits_the_inline_limit(tool: SearchTool) -> None:
    chatty = stored("chatty", says=[spread("herring", length=100)] * 500)
    corpus = [*(quickest(tool)(f"s{number}", says=spread("herring", length=6000)) for number in range(11)), chatty]
    tool.given(*corpus)
    tool.await_all()

    def size_of_answer() -> int:
        hits = tool.hits_in(tool.call(tool.surface.tool, **tool.surface.request("herring")))
        expect(hits.ids, "the sessions found").satisfies(hits.ids, "some")
        return hits.answer.size

    expect(tool.eventually(size_of_answer), "the characters of the answer").is_between(1, INLINE_CHARACTERS)
