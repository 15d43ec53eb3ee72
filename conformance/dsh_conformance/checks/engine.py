from collections.abc import Iterator

from dsh_conformance.checks import clause
from dsh_conformance.contract.contracts import LIST, READ
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.tools import Answer
from dsh_conformance.harness.dialect import SEARCHES, SESSION_READS
from dsh_fixtures.corpus import live, stored

CORPUS = (stored("wanted", says="rotate the nginx certificate"), live("other", says="lunch"))


def expect_found(plugin: Plugin, engine: str) -> None:
    found = plugin.search("nginx")
    expect(found.engine, "`engine`").equals(engine)
    expect(found.ids, "the sessions found").equals(["wanted"])


def expect_reported_without_scan(answer: Answer) -> None:
    answer.expect_error("the answer when the index fails")
    expect(
        [call.method for call in answer.calls if call.method in SESSION_READS], "the sessions opened next"
    ).is_empty()


@clause("engine.scan-when-disabled")
def test_scan_answers_when_the_index_is_off(plugin: Plugin) -> None:
    plugin.given(*CORPUS)
    expect_found(plugin, "scan")
    missed = plugin.search("absent")
    expect([missed.engine, missed.ids], "`engine` and the sessions of a miss").equals(["scan", []])


@clause("engine.index-when-enabled")
def test_index_answers_when_it_is_on(plugin: Plugin) -> None:
    plugin.given(*CORPUS)
    expect_found(plugin, "index")
    missed = plugin.search("absent")
    expect([missed.engine, missed.ids], "`engine` and the sessions of a miss").equals(["index", []])


@clause("engine.label-true")
def test_the_index_was_asked(plugin: Plugin) -> None:
    plugin.given(*CORPUS, live("chinese", says="修复数据库连接池超时 -> ok"))
    for query in ("nginx", "absent", "nginx", "连接池", "->"):
        answer = plugin.try_search(query)
        if not answer.error and answer.parsed(SearchResult).engine == "index":
            methods = sorted({call.method for call in answer.calls if call.service == "sessionQuery"})
            expect(methods, 'the calls behind `engine: "index"`').satisfies(
                set(SEARCHES) & set(methods), "searchSessions"
            )


@clause("engine.failure-reported")
def test_other_failures_are_reported(plugin: Plugin) -> None:
    plugin.given(*CORPUS, live("open", says="nginx again"))
    plugin.faults.fail_log_reads()
    expect_reported_without_scan(plugin.try_search("nginx"))
    for code, message in (
        ("SESSION_QUERY_INDEX_FAILED", "write access is disabled on this volume"),
        ("SESSION_QUERY_PERSISTENCE_FAILED", "the store is unavailable"),
        ("SESSION_QUERY_CORRUPT_SESSION", "a log is damaged"),
        (None, "out of memory"),
    ):
        plugin.faults.clear()
        plugin.faults.fail_index(code, message)
        expect_reported_without_scan(plugin.try_search("nginx"))


@clause("engine.per-call")
def test_the_engine_is_chosen_per_call(plugin: Plugin) -> None:
    plugin.given(*CORPUS)
    plugin.rig.spend_on_failure()
    for _ in range(2):
        expect_found(plugin, "index")
        plugin.faults.turn_index_off()
        expect_found(plugin, "scan")
        plugin.faults.clear()
    expect_found(plugin, "index")


@clause("engine.errors-flagged")
def test_errors_carry_is_error(plugin: Plugin) -> None:
    def mishaps() -> Iterator[Answer]:
        yield plugin.try_search(" ")
        yield plugin.call(READ, sessionId="unknown")
        plugin.faults.fail_listing()
        yield plugin.call(LIST)
        yield plugin.try_search("nginx")

    plugin.given(*CORPUS)
    for answer in mishaps():
        expect(answer.value, "the answer").satisfies(
            answer.is_error or not answer.error, "its error to carry `isError`"
        )


@clause("engine.no-search-method")
def test_a_backend_without_search_is_scanned(plugin: Plugin) -> None:
    plugin.given(*CORPUS)
    plugin.faults.remove_search_methods()
    plugin.rig.rows.reconfigure()  # A plugin may look for the methods once, as it starts.
    expect_found(plugin, "scan")
    plugin.faults.clear()
    plugin.rig.rows.reconfigure()


@clause("engine.corrupt-index-reported")
def test_a_corrupt_index_is_reported(plugin: Plugin) -> None:
    plugin.given(*CORPUS)
    index = plugin.rig.harness.home.indexes / "corrupt"
    plugin.rig.probe.write_file(index, b"this is not a database, though it is long enough to be taken for one\n" * 20)
    plugin.rig.transcript.note("point the index at a file that is no database")
    plugin.restart_service(path=str(index))
    expect_reported_without_scan(plugin.try_search("nginx"))
