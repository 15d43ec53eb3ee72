"""What the reference plugin promises beyond the contract, and how it holds up in service."""

import os
import signal
import sys

import pytest

from dsh_conformance.contract.contracts import READ, SEARCH
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.drivers.booting import boot
from dsh_conformance.harness.harness import Harness, Host
from dsh_conformance.harness.process import family
from dsh_fixtures.corpus import Said, UsedTool, live, stored
from dsh_fixtures.named import many
from support import VERSIONS, wait_until


def children(plugin):
    return family(plugin.rig.harness.process.pid)[1:]


def held_scan(plugin):
    plugin.faults.hold_log_reads()
    call = plugin.start(SEARCH, query="nginx", limit=50)
    assert plugin.faults.await_held(call)
    return call


def test_with_the_index_on_cjk_is_found_and_hits_are_literal(mount):
    plugin = mount("startup")
    plugin.given(
        stored("pool", says="修复数据库连接池超时"),
        stored("plain", says="plain C"),
    )
    found = plugin.search("连接池")
    assert (found.ids, found.engine) == (["pool"], "scan")
    assert plugin.search("C++").ids == []


def test_the_index_reaches_past_the_scan_that_completes_it(mount):
    plugin = mount("startup")
    plugin.given(stored("old", says="连接池 alone"), live("new", says="修复连接池超时"))
    found = plugin.search("连接池", maxScan=1)
    assert (sorted(found.ids), found.scanned, found.truncated) == (["new", "old"], 1, True)


def test_a_scan_lists_once_and_reads_each_log_once(mount):
    plugin = mount()
    plugin.given(*many(12, "nginx", stored))
    calls = plugin.try_search("nginx", limit=50).calls
    assert sum(call.is_listing for call in calls) == 1
    assert sorted(call.id for call in calls if call.is_log_read) == sorted(
        map(plugin.world.id_of, plugin.world.sessions)
    )


def test_unreadable_sessions_are_named_and_all_of_them_are_an_error(mount):
    plugin = mount()
    plugin.given(stored("first", says="nginx", cwd="/srv/web"), stored("second", says="nginx", cwd="/srv/web"))
    plugin.world.corrupt("first")
    assert plugin.search("nginx").unreadable == {"count": 1, "sessionIds": ["first"]}
    assert plugin.list().unreadable == {"count": 1, "sessionIds": ["first"]}
    plugin.world.corrupt("second")
    assert "no session could be read" in plugin.try_search("nginx", cwd="/srv/web").error


@pytest.mark.parametrize("version", VERSIONS)
def test_the_runtime_context_is_no_match(version, mount):
    agent = mount(dsh=version, profile="stock")
    agent.given()
    agent.world.seat(live("earlier"))
    agent.turn()
    prompt, context = sorted(agent.read("earlier").texts[:2], key=len)
    assert agent.search(prompt).ids == ["earlier"]
    assert agent.search(context[:40]).ids == []


def test_a_read_pages_back_and_opens_at_a_hit(mount):
    plugin = mount()
    texts = [f"event{number}. " + "池" * 3000 for number in range(30)]
    plugin.given(stored("long", says=texts))
    pages = [plugin.read("long")]
    while pages[0].omitted["earlier"]:
        pages.insert(0, plugin.read("long", beforeSeq=pages[0].events[0].seq))
    assert [text for page in pages for text in page.texts] == texts
    assert len(plugin.call(READ, sessionId="long").text.encode()) < 50_000
    opened = plugin.read("long", atSeq=plugin.search("event7.").sessions[0].seq, maxEvents=2)
    assert (opened.texts, opened.omitted) == (texts[7:9], {"earlier": 7, "later": 21})


def test_the_text_tool_is_opt_in(mount):
    assert "session_search" not in mount(textTool=False).rig.rows.registered_tools()


def warnings_of_a_boot_without_tools(rig):
    activation = boot(Harness(rig.setup, Host(timeout=3)))
    activation.harness.close()
    assert (activation.problem, activation.tools) == (None, [])
    return activation.messages


@pytest.mark.parametrize("version", VERSIONS)
def test_without_python_it_warns_and_the_harness_runs(version, mount):
    assert "needs Python" in warnings_of_a_boot_without_tools(mount(dsh=version, python="/no/such/python").rig)


def test_an_unknown_config_key_is_named_with_the_known_ones(mount):
    warnings = warnings_of_a_boot_without_tools(mount(maxResult=3).rig)
    assert "unknown config key 'maxResult'; the known ones are maxResults, maxScan, textTool, python" in warnings
    assert "needs Python" not in warnings


def test_a_killed_child_fails_its_call_and_is_replaced(mount):
    plugin = mount()
    plugin.given(stored("past", says="nginx"))
    call = held_scan(plugin)
    os.kill(children(plugin)[0].pid, signal.SIGKILL)
    wait_until(lambda: all(held.aborted for held in plugin.faults.held()))
    plugin.faults.clear()
    assert "Python child ended" in plugin.finish(SEARCH, call).error
    assert plugin.search("nginx").ids == ["past"]
    assert len(children(plugin)) == 1


def test_fifty_calls_at_once_with_every_third_cancelled(mount):
    plugin = mount()
    plugin.given(*(stored(f"s{number}", says=f"word{number}.") for number in range(50)))
    plugin.faults.hold_log_reads()  # So that no call ends before its abort.
    calls = [plugin.start(SEARCH, query=f"word{number}.") for number in range(50)]
    assert plugin.faults.await_held(calls[-1])
    for call in calls[::3]:
        plugin.faults.abort(call)
    plugin.faults.clear()
    answers = [plugin.finish(SEARCH, call) for call in calls]
    outcomes = [answer.error if answer.is_error else answer.parsed(SearchResult).ids for answer in answers]
    assert all("abort" in outcome.lower() for outcome in outcomes[::3])
    assert [ids for number, ids in enumerate(outcomes) if number % 3] == [[f"s{n}"] for n in range(50) if n % 3]
    assert plugin.search("word0.").ids == ["s0"]
    assert "Warning" not in plugin.rig.harness.process.stderr.text


def test_dispose_ends_a_call_in_flight(mount):
    plugin = mount()
    plugin.given(stored("past", says="nginx"))
    call = held_scan(plugin)
    plugin.rig.rows.stop(*plugin.rig.rows.of_subject)
    plugin.faults.clear()
    assert (plugin.finish(SEARCH, call).is_error, children(plugin)) == (True, [])


def test_a_hundred_reloads_leak_nothing(mount):
    plugin = mount()
    plugin.given(stored("past", says="nginx"))
    harness = family(plugin.rig.harness.process.pid)[0]
    descriptors = harness.num_fds()
    for _ in range(100):
        plugin.rig.rows.reconfigure()
    assert (plugin.search("nginx").ids, len(children(plugin))) == (["past"], 1)
    assert harness.num_fds() <= descriptors + 2


@pytest.mark.parametrize("mode", ["never", "startup"])
def test_a_huge_event_and_a_huge_query(mode, mount):
    plugin = mount(mode)
    plugin.given(stored("huge", UsedTool("bash", "{}", "0123456789 " * 480_000 + "kumquat")))
    assert plugin.search("kumquat").sessions[0].snippet.endswith("kumquat")
    assert plugin.search("kumquats 0123456789").related[0]["snippet"].endswith("0123456789 kumquat")
    assert len(plugin.read("huge").texts[-1]) == 4001
    assert "the most is 4000" in plugin.try_search("word " * 20_000).error
    assert plugin.search("0 " * 2000).ids == []
    assert sys.platform != "linux" or children(plugin)[0].memory_info().rss < 40 * 2**20


def test_a_store_that_changes_under_a_scan_is_no_silent_miss(mount):
    plugin = mount()
    plugin.given(stored("goes", says="nginx"), stored("grows", says="lunch"), stored("stays", says="nginx"))
    call = held_scan(plugin)
    plugin.world.delete("goes")
    plugin.world.resume("grows")
    plugin.world.append("grows", Said("nginx"))
    plugin.faults.clear()
    found = plugin.finish(SEARCH, call).parsed(SearchResult)
    assert (found.ids, found.unreadable["sessionIds"]) == (["stays", "grows"], ["goes"])
