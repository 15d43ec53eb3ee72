import time
from collections import Counter
from collections.abc import Iterator

from dsh_conformance.checks import clause
from dsh_conformance.contract.contracts import LIST, READ, SEARCH
from dsh_conformance.contract.expect import NotApplicable, expect
from dsh_conformance.drivers.driver import Driver
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.harness.replies import ServiceCall
from dsh_fixtures.corpus import stored
from dsh_fixtures.named import many


def service_calls(plugin: Plugin, sessions: int) -> Iterator[tuple[str, list[ServiceCall]]]:
    plugin.given(*many(sessions, "nginx", stored))
    # The harness reads each log once to build its index. That is not the plugin's cost, and shows that reads count.
    if not any(call.is_log_read for call in plugin.try_search("warm").calls):
        raise NotApplicable("the search reads no log through sessionPersistence")
    yield "a search that hits", plugin.try_search("nginx").calls
    yield "a search that misses", plugin.try_search("absent").calls
    yield "a list", plugin.call(LIST).calls
    yield "a read", plugin.call(READ, sessionId="s000").calls


@clause("cost.listings")
def test_listings_do_not_grow(plugin: Plugin) -> None:
    small = dict(service_calls(plugin, 2))
    for what, calls in service_calls(plugin, 8):
        few = sum(call.is_listing for call in small[what])
        listings = sum(call.is_listing for call in calls)
        expect(listings, f"the listings for {what} among 8 sessions").satisfies(
            listings <= few, f"at most the {few} among 2"
        )


@clause("cost.log-reads")
def test_a_log_is_read_at_most_twice(plugin: Plugin) -> None:
    for what, calls in service_calls(plugin, 7):
        reads = Counter(call.id for call in calls if call.is_log_read)
        expect(max(reads.values(), default=0), f"the reads of one log for {what}").is_between(0, 2)


@clause("cost.boot")
def test_booting_reads_no_log(tool: SearchTool) -> None:
    tool.given(*many(8, "lunch", stored))  # More than the harness keeps in memory.
    tool.rig.probe.take_calls()
    tool.rig.rows.reconfigure()
    opened = opened_until_quiet(tool)
    expect(len(opened), "the logs read as the plugin starts").satisfies(not opened, "0", gist="")


@clause("cost.cancel")
def test_a_cancelled_scan_stops(plugin: Plugin) -> None:
    total = 24
    plugin.given(*many(total, "lunch", stored))
    plugin.faults.hold_log_reads()
    call = plugin.start(SEARCH, query="absent", maxScan=200)
    if not plugin.faults.await_held(call):
        raise NotApplicable("the search read no log")
    before = opened_until_quiet(plugin)
    plugin.faults.abort(call)
    before |= opened_until_quiet(plugin)
    plugin.faults.clear()
    after = {each.id for each in plugin.finish(SEARCH, call).calls if each.is_log_read} | opened_until_quiet(plugin)
    # Reads that were on their way may still land. A scan has not stopped if it opens most of the rest.
    expect(len(after - before), "the sessions opened after the abort").is_between(0, (total - len(before)) * 3 // 4)


def opened_until_quiet(plugin: Driver) -> set[str | None]:
    opened: set[str | None] = set()
    for _ in range(100):
        was_busy = plugin.rig.probe.is_store_busy()
        time.sleep(0.03)
        if not ((calls := plugin.rig.probe.take_calls()) or was_busy):
            break
        opened |= {call.id for call in calls if call.is_log_read}
    return opened
