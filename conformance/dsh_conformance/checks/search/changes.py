"""What a search finds after the store has changed, or is damaged."""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import expect_none_of, unless_the_service_fails
from dsh_conformance.contract import signs
from dsh_conformance.contract.expect import expect
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.harness.dialect import SEARCHES
from dsh_fixtures.corpus import Replied, Said, live, resumed, stored


@clause("search.fresh")
def test_changes_are_seen_at_once(tool: SearchTool) -> None:
    is_wide = tool.surface.scope != "session"
    open_ones = [live("open", says="hello"), resumed("reopened", says="hello")] if tool.surface.finds_live else []
    tool.given(stored("past", says="pelican"), *open_ones)
    tool.expect_found("pelican", "past")
    changes = [
        ("kumquat", "past", tool.go_on_with),
        ("rambutan", "past", tool.append),
        ("mangosteen", "new", tool.go_on_with),
        *((word, session.name, tool.append) for word, session in zip(("lychee", "guava"), open_ones, strict=False)),
    ]
    for word, name, change in changes:
        tool.expect_found(word)  # So that a tool which keeps its answers has one to keep.
        change(name, Said(word))
        tool.expect_found(word, name)
    several = ("papaya", "quince", "tamarillo")
    tool.go_on_with("past", Said(several[0]), Replied(several[1]), Said(several[2]))
    for word in ("pelican", *several[:2]):
        tool.expect_found(word, "past")
    if is_wide:
        tool.plant(stored("newer", says="pelican"), *[live("newest", says="pelican")] * tool.surface.finds_live)
        tool.expect_found("pelican", "past", "newer", *["newest"] * tool.surface.finds_live)


@clause("search.deleted")
def test_a_deleted_session_is_not_returned(tool: SearchTool) -> None:
    tool.given(stored("first", says="dodo"), stored("second", says="dodo"), stored("other", says="lunch"))
    tool.expect_found("dodo", "first", "second")
    tool.world.delete("second")
    expect_none_of(tool, "dodo", "second")
    tool.expect_found("dodo", "first")
    tool.world.delete("first")
    tool.plant(stored("third", says="lunch"))  # The number of sessions stays as it was.
    expect_none_of(tool, "dodo", "first")


@clause("search.restart")
def test_a_new_process_finds_the_same(tool: SearchTool) -> None:
    tool.given(stored("past", says="tortoise"), stored("grows", says="hello"))
    tool.expect_found("tortoise", "past")
    tool.append("grows", Said("terrapin"))
    tool.restart()
    tool.expect_found("tortoise", "past")
    tool.expect_found("terrapin", "grows")
    tool.add(stored("new", says="gecko"))
    tool.expect_found("gecko", "new")


@clause("search.survives-unreadable")
def test_a_search_survives_an_unreadable_session(tool: SearchTool) -> None:
    for damaged, is_torn in (("middle", False), ("newest", True), ("oldest", True)):
        names = ["oldest", "old", "middle", "newest"]
        tool.given(*(stored(name, says="lunch" if name == damaged else "beetle") for name in names))
        tool.world.corrupt(damaged, is_torn)
        tool.catch_up()
        with unless_the_service_fails(
            tool, SEARCHES, "an unreadable log fails every search of the index, on which the tool relies"
        ):
            tool.expect_found("beetle", *(name for name in names if name != damaged), maybe=[damaged])


@clause("search.recovers")
def test_a_failure_of_the_store_is_not_remembered(tool: SearchTool) -> None:
    for inject in (tool.faults.fail_log_reads, tool.faults.fail_listing):
        tool.given(stored("past", says="phoenix"))
        inject()
        if not any(call.failure for call in tool.ask("phoenix").calls):  # It may read the store in the background.
            poll(lambda: any(call.failure for call in tool.rig.probe.take_calls()), tool.lag_left)
        tool.faults.clear()
        tool.catch_up()
        tool.expect_found("phoenix", "past", by="once the store works again")


@clause("search.names-unreadable")
def test_a_search_admits_an_unreadable_session(tool: SearchTool) -> None:
    corpus = (stored("victim", says="cricket"), stored("fine", says="locust"), stored("other", says="lunch"))
    tool.given(*corpus)
    tool.expect_found("locust", "fine")
    healthy = {query: tool.search(query).answer.text for query in ("absent", "locust")}
    tool.given(*corpus)  # Anew, so that no cache holds the log.
    tool.world.corrupt("victim")
    tool.catch_up()

    def expect_it_admitted() -> None:
        if any(sign.name == "victim" and sign.kind != "id" for sign in tool.signs_in(tool.ask("cricket").text)):
            return  # It reads what is left of the log.
        for query, before in healthy.items():
            answer = tool.ask(query)
            admits = tool.error_in(answer) or tool.world.id_of("victim") in answer.text
            expect(answer.text, "the answer").satisfies(
                admits or signs.says_more(answer.text, before), "it to name or count the session that could not be read"
            )

    tool.eventually(expect_it_admitted)
