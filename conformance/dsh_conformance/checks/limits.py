from collections.abc import Callable

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import quickest
from dsh_conformance.contract.contracts import LIST, READ, SEARCH
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.shapes import ListResult, ReadResult, SearchResult
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.tools import Answer
from dsh_fixtures.corpus import live, stored
from dsh_fixtures.named import many


def expect_range(name: str, highest: int, call: Callable[[int], Answer], count: Callable[[Answer], int | None]) -> None:
    for value in (1, 2, highest):
        expect(count(call(value)), f"the count for `{name}: {value}`").equals(value)
    for value, clamped in ((0, 1), (-3, 1), (highest + 1, highest), (2**32 + 2, highest)):
        if not (answer := call(value)).error:
            expect(count(answer), f"the count for `{name}: {value}`").satisfies(
                count(answer) == clamped, f"{clamped}, or an error"
            )


def hits(answer: Answer) -> int:
    return len(answer.parsed(SearchResult).sessions)


def scanned(answer: Answer) -> int | None:
    return answer.parsed(SearchResult).scanned


def listed(answer: Answer) -> int:
    return len(answer.parsed(ListResult).sessions)


def events(answer: Answer) -> int:
    return len(answer.parsed(ReadResult).events)


@clause("limits.search-limit")
def test_search_limit(tool: SearchTool) -> None:
    surface = tool.surface
    kinds = (quickest(tool), stored)
    corpus = [kinds[number % 2](f"s{number}", says="lemur") for number in range(7)]
    tool.given(*corpus)
    tool.await_page("lemur", min(len(corpus), surface.highest_limit or len(corpus)))
    for limit in (5, 1, 2, 6):  # An earlier call's limit must not stick.
        if surface.lowest_limit <= limit <= (surface.highest_limit or limit):
            found = tool.search("lemur", limit).ids
            expect(len(found), f"the sessions found of 7, for `{surface.limit_argument}: {limit}`").equals(limit)
    if not surface.is_parsed and (highest := min(surface.highest_limit or 0, 24)) > len(corpus):
        tool.given(*(corpus := many(highest + 1, "lemur", kinds[0])))
        tool.await_page("lemur", highest)
        found = tool.search("lemur", highest).ids
        expect(len(found), f"the sessions found of {highest + 1}, for `{surface.limit_argument}: {highest}`").equals(
            highest
        )
    if surface.is_parsed:
        tool.given(*many(52, "nginx"))
        tool.await_page("nginx", 50)
        expect_range("limit", 50, lambda limit: tool.call(SEARCH, **surface.request("nginx", limit)), hits)


@clause("limits.search-default")
def test_search_default(plugin: Plugin) -> None:
    default = plugin.configured("maxResults", 10, 50)
    plugin.given(*many(default + 2, "nginx"))
    plugin.search("nginx", limit=1)  # An earlier call's limit must not stick.
    expect(hits(plugin.call(SEARCH, query="nginx", maxScan=200)), "the number of hits").equals(default)


@clause("limits.max-scan")
def test_max_scan(plugin: Plugin) -> None:
    plugin.given(live("beyond", says="nginx"), live("last", says="nginx"), *many(499, "lunch"))
    expect_range("maxScan", 500, lambda most: plugin.try_search("nginx", maxScan=most), scanned)
    expect(plugin.search("nginx", maxScan=500).ids, "the sessions found among the newest 500").equals(["last"])


@clause("limits.max-scan-default")
def test_max_scan_default(plugin: Plugin) -> None:
    default = plugin.configured("maxScan", 200, 500)
    plugin.given(live("beyond", says="nginx"), live("last", says="nginx"), *many(default - 1, "lunch"))
    plugin.search("nginx", maxScan=1)
    found = plugin.call(SEARCH, query="nginx", limit=10).parsed(SearchResult)
    expect([found.scanned, found.ids], "`scanned` and the sessions found").equals([default, ["last"]])


@clause("limits.scanned")
def test_scanned_counts_the_sessions_opened(plugin: Plugin) -> None:
    # A new corpus each time: the harness keeps the last few logs in memory.
    for query, limit, most, least in (
        ("absent", 10, 3, 3),
        ("absent", 10, 50, 14),
        ("nginx", 50, 50, 14),
        ("nginx", 1, 50, 1),
    ):
        plugin.given(*many(14, "nginx", stored))
        answer = plugin.try_search(query, limit=limit, maxScan=most)
        opened = len({call.id for call in answer.calls if call.is_log_read})
        opened = opened or min(most, 14)  # It may read the files itself, where the gate cannot count.
        expect(opened, "the number of logs read").is_between(least, most)
        # A scan that stops at its limit may have read a few logs ahead. The last session is the caller's, and is live.
        expect(scanned(answer), "`scanned`").is_between(least, opened + (opened == 14))


@clause("limits.truncated")
def test_truncated_is_true_when_sessions_were_left(plugin: Plugin) -> None:
    plugin.given()
    empty = plugin.search("nginx")
    callers = empty.scanned or 0  # A tool may leave its caller's session out.
    expect([callers, empty.truncated], "`scanned` and `truncated` with no session but the caller's").is_one_of(
        [[0, False], [1, False]]
    )
    plugin.world.add(
        stored("oldest", says="nginx", created_at=1), live("middle", says="lunch"), stored("newest", says="nginx")
    )
    for query in ("absent", "nginx"):
        for most, truncated in ((2 + callers, True), (3 + callers, False), (4 + callers, False)):
            expect(plugin.search(query, maxScan=most).truncated, "`truncated`").equals(truncated)
    filled = plugin.search("nginx", limit=2, maxScan=3 + callers)
    expect(filled.truncated, "`truncated` when the last session fills the limit").equals(False)


@clause("limits.index-ignores-max-scan")
def test_the_index_ignores_max_scan(plugin: Plugin) -> None:
    plugin.given(*many(3, "nginx", stored), *many(3, "lunch", prefix="newer"))
    found = plugin.search("nginx", maxScan=1)
    expect(found.ids, "the sessions found").holds_exactly(["s000", "s001", "s002"])


@clause("limits.list-limit")
def test_list_limit(plugin: Plugin) -> None:
    plugin.given(*many(102, "hello"))
    expect_range("limit", 100, lambda limit: plugin.call(LIST, limit=limit), listed)


@clause("limits.list-default")
def test_list_default(plugin: Plugin) -> None:
    plugin.given(*many(22, "hello"))
    plugin.list(limit=1)
    expect(listed(plugin.call(LIST)), "the number of sessions").equals(20)


@clause("limits.max-events")
def test_max_events(plugin: Plugin) -> None:
    plugin.given(live("long", says=[f"line {number}" for number in range(202)]))
    expect_range("maxEvents", 200, lambda most: plugin.call(READ, sessionId="long", maxEvents=most), events)


@clause("limits.max-events-default")
def test_max_events_default(plugin: Plugin) -> None:
    plugin.given(live("long", says=[f"line {number}" for number in range(52)]))
    plugin.read("long", maxEvents=1)
    expect(len(plugin.read("long").events), "the number of events").equals(50)


@clause("limits.config-max-results")
def test_config_max_results(plugin: Plugin) -> None:
    plugin.given(*many(52, "nginx"))
    plugin.rig.rows.reconfigure(maxResults=3)
    expect(hits(plugin.call(SEARCH, query="nginx", maxScan=200)), "the number of hits").equals(3)
    expect(hits(plugin.try_search("nginx", limit=5)), "the number of hits for `limit: 5`").equals(5)
    expect(listed(plugin.call(LIST)), "the number of sessions listed").equals(20)
    if (
        plugin.rig.rows.accepts_config(maxResults=80)
        and not (answer := plugin.call(SEARCH, query="nginx", maxScan=200)).error
    ):
        expect(hits(answer), "the number of hits").is_between(1, 50)


@clause("limits.config-max-scan")
def test_config_max_scan(plugin: Plugin) -> None:
    plugin.given(*many(6, "lunch"))
    plugin.rig.rows.reconfigure(maxScan=3)
    expect(scanned(plugin.call(SEARCH, query="absent")), "`scanned`").equals(3)
    expect(scanned(plugin.call(SEARCH, query="absent", maxScan=5)), "`scanned` for `maxScan: 5`").equals(5)


@clause("limits.fractional")
def test_a_fraction_means_the_same_on_both_engines(plugin: Plugin) -> None:
    def outcome() -> int | str:
        answer = plugin.try_search("nginx", limit=2.5)
        return "an error" if answer.error else hits(answer)

    plugin.given(*many(5, "nginx"))
    plugin.rig.spend_on_failure()
    with_index = outcome()
    plugin.faults.turn_index_off()
    expect(with_index, "the hits for `limit: 2.5` with the index on, against those with it off").equals(outcome())
