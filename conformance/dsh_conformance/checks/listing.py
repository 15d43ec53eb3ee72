from dsh_conformance.checks import clause
from dsh_conformance.checks.support.truth import (
    before_and_after_changes,
    expect_listed,
    expect_rendered,
    expect_true_summary,
    varied_sessions,
)
from dsh_conformance.contract.contracts import LIST
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.shapes import ListResult
from dsh_conformance.drivers.session_tools import Plugin
from dsh_fixtures.corpus import Said, fork, live, resumed, stored
from dsh_fixtures.named import LARGE_STORE, many


@clause("list.live-and-stored")
def test_each_session_is_listed_once(plugin: Plugin) -> None:
    plugin.given()
    expect(plugin.list().ids, "the sessions of an empty store").is_empty()
    past = stored("past", says="hello")
    helper = stored("helper", says="hello", origin="subagent", parent="past")
    plugin.world.add(past, live("open", says="hello"), resumed("reopened", says="hello"), fork("forked", past), helper)
    expect(plugin.list().ids, "the sessions listed").holds_exactly(["past", "open", "reopened", "forked", "helper"])
    plugin.world.delete("helper")
    expect(plugin.list().ids, "the sessions listed").holds_exactly(["past", "open", "reopened", "forked"])


@clause("list.summary")
def test_summaries_are_true(plugin: Plugin) -> None:
    plugin.given(*varied_sessions("hello"))
    for _ in before_and_after_changes(plugin):
        for arguments in ({}, {"sort": "oldest"}, {"cwd": "alpha"}):
            listed = plugin.list(**arguments)
            expect(listed.ids, "the sessions listed").satisfies(listed.ids, "some")
            for summary in listed.sessions:
                expect_true_summary(plugin, summary)


@clause("list.rendered")
def test_the_text_holds_each_session(plugin: Plugin) -> None:
    plugin.given(*many(60, "hello"))
    answer = plugin.call(LIST, limit=60)
    names = answer.parsed(ListResult).ids
    expect(len(names), "the number of sessions").is_between(1, 60)
    expect_rendered(answer, {f"id of {name}": plugin.world.id_of(name) for name in names})


@clause("list.order")
def test_order_is_by_creation(plugin: Plugin) -> None:
    oldest_first = ["m", "z", "a", "q", "c"]
    plugin.given(*((live, stored)[number % 2](name, says="hello") for number, name in enumerate(oldest_first)))
    plugin.world.append("m", Said("the latest activity"))
    expect(plugin.list(sort="oldest").ids, "the order").equals(oldest_first)
    expect(plugin.list().ids, "the order").equals(oldest_first[::-1])
    expect(plugin.list(sort="newest").ids, "the order").equals(oldest_first[::-1])


@clause("list.cwd-filter")
def test_cwd_is_a_substring(plugin: Plugin) -> None:
    folders = {"app": "/code/my.app/src", "near": "/code/myxapp", "upper": "/Code/Zeta (old)", "nowhere": None}
    plugin.given(*((stored, live)[n % 2](name, says="hello", cwd=cwd) for n, (name, cwd) in enumerate(folders.items())))
    for part in ("my.app", "/code/my", "app", "pp/sr", "Zeta (", "/code/myxapp", "/", "absent", "undefined"):
        required = [name for name, cwd in folders.items() if part in (cwd or "")]
        allowed = [name for name, cwd in folders.items() if part.lower() in (cwd or "").lower()]
        expect(plugin.list(cwd=part).ids, f"the sessions for `cwd: {show(part)}`").lies_within(required, allowed)


@clause("list.limit-last")
def test_filter_and_sort_come_before_the_limit(plugin: Plugin) -> None:
    rare = [stored(name, says="hello", cwd="/srv/rare") for name in ("first", "second", "third")]
    plugin.given(*rare, *many(2 * LARGE_STORE + 10, "hello", cwd="/srv/common"))
    expect(plugin.list(cwd="v/rare", limit=2).ids, "the sessions listed").equals(["third", "second"])
    expect_listed(plugin.list(sort="oldest", limit=3), ["first", "second", "third"], 3)
    expect(plugin.list(cwd="/srv/common", sort="oldest", limit=1).ids, "the sessions listed").equals(["s000"])


@clause("list.total")
def test_total_counts_after_the_filter(plugin: Plugin) -> None:
    plugin.given(*many(4, "hello", cwd="/srv/common"), live("other", says="hello", cwd="/srv/rare"))
    expect(plugin.list().total, "`total`, with or without the caller's session").is_one_of({5, 6})
    expect(plugin.list(cwd="/srv/common", limit=2).total, "`total`").is_one_of({2, 4})
    expect(plugin.list(cwd="absent").total, "`total`").equals(0)


@clause("list.bare-session")
def test_a_bare_session_is_listed(plugin: Plugin) -> None:
    plugin.given(
        stored("no-cwd", says="hello", title="A title", cwd=None),
        stored("no-title", says="hello"),
        live("empty", cwd=None),
    )
    expect(plugin.list().ids, "the sessions listed").holds_exactly(["no-cwd", "no-title", "empty"])


@clause("list.survives-unreadable")
def test_a_list_survives_an_unreadable_session(plugin: Plugin) -> None:
    names = ["old", "damaged", "new"]
    plugin.given(*(stored(name, says="hello") for name in names))
    plugin.world.corrupt("damaged")
    expect(plugin.list().ids, "the sessions listed").lies_within(["old", "new"], names)


@clause("list.listing-failure")
def test_a_failed_listing_is_reported(plugin: Plugin) -> None:
    plugin.given(stored("past", says="hello"), live("open", says="hello"))
    plugin.faults.fail_listing()
    plugin.call(LIST).expect_error("the answer when the store cannot be listed")
