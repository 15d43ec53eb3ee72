"""What agent_session_search promises beyond any other search tool."""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.truth import (
    before_and_after_changes,
    expect_rendered,
    expect_true_summary,
    varied_sessions,
)
from dsh_conformance.contract import oracle
from dsh_conformance.contract.contracts import SEARCH
from dsh_conformance.contract.expect import NotApplicable, expect, show
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.harness.dialect import SESSION_READS
from dsh_fixtures import named
from dsh_fixtures.corpus import CALLER, Replied, Said, UsedTool, live, stored
from dsh_fixtures.old_logs import older_than


def expect_found(plugin: Plugin, query: str, *names: str) -> None:
    expect(plugin.search(query).ids, f"the sessions found for {show(query)}").holds_exactly(names)


@clause("search.result-shape")
def test_result_has_its_fields(plugin: Plugin) -> None:
    plugin.given(*named.many(3, "Nginx here"), live("twice", says=["nginx", "nginx"]), live("other", says="lunch"))
    for query, limit, totals in (("Nginx", 10, {4}), ("Nginx", 2, {2, 4}), ("Absent", 10, {0})):
        found = plugin.search(query, limit=limit)
        found.require_whole()
        expect(found.query, "`query`").equals(query)
        expect(found.total, "`total`").is_one_of(totals)


@clause("search.rendered")
def test_the_text_holds_each_hit(plugin: Plugin) -> None:
    plugin.given(*(live(f"s{number}", says=f"before{number} nginx after{number}") for number in range(50)))
    for limit in (2, 50):
        answer = plugin.try_search("nginx", limit=limit)
        hits = answer.parsed(SearchResult).sessions
        expect(len(hits), "the number of hits").is_between(1, limit)
        expect_rendered(answer, {f"id of {hit.session_id}": plugin.world.id_of(hit.session_id) for hit in hits})
        expect_rendered(answer, {f"snippet of {hit.session_id}": hit.snippet for hit in hits})


@clause("search.whitespace")
def test_any_whitespace_matches_any_other(plugin: Plugin) -> None:
    gaps = {"space": " ", "lines": " \r\n\t ", "wide": "\u3000\xa0"}
    plugin.given(
        *(live(name, says=f"the green{gap}tea{gap}pot") for name, gap in gaps.items()), live("glued", says="greentea")
    )
    for query in ("green tea pot", "green   tea", "green\ntea\tpot", "  green\u3000tea "):
        expect_found(plugin, query, *gaps)


@clause("search.newest-first")
def test_a_scan_opens_the_newest_first(plugin: Plugin) -> None:
    names = ["oldest", "old", "middle", "new", "newest"]
    plugin.given(
        *(kind(name, says="nginx") for name, kind in zip(names, [live, stored, live, stored, stored], strict=True))
    )
    plugin.world.append("oldest", Said("the latest activity"))
    for count in (1, 3):
        expect(plugin.search("nginx", maxScan=count).ids, "the sessions found").holds_exactly(names[-count:])
    reads = [call.id for call in plugin.try_search("absent").calls if call.method in SESSION_READS]
    opened = [name for name in plugin.world.named(list(dict.fromkeys(reads))) if name != CALLER]
    expect(opened, "the order of opening").equals([name for name in reversed(names) if name in opened])


@clause("search.snippet")
def test_the_snippet_shows_the_match(plugin: Plugin) -> None:
    plugin.given(
        stored("deep", Said("an opening"), UsedTool("bash", "{}", named.buried("Purple\n  Heron")), Replied("a close")),
        live("start", says=[f"purple heron {named.buried('x')}", "a close"]),
        *(live(name, says=f"{lead_in} purple heron {lead_in}") for name, lead_in in named.LEAD_INS.items()),
    )
    for query in ("heron", "PURPLE heron"):
        found = plugin.search(query)
        expect(found.ids, "the sessions found").holds_exactly(plugin.world.sessions)
        for hit in found.sessions:
            snippet = expect(hit.snippet, f"the snippet of {hit.session_id}")
            snippet.satisfies(oracle.has_words_in_order(query, hit.snippet), f"it to show {show(query)}")
            is_anothers = any(
                sign in hit.snippet for name, sign in (("emoji", "😀"), ("han", "库")) if name != hit.session_id
            )
            snippet.satisfies(not is_anothers, "text of that session")


@clause("search.summary")
def test_summaries_are_true(plugin: Plugin) -> None:
    plugin.given(*varied_sessions("nginx"), stored("other", says="lunch", title="Lunch"))
    for _ in before_and_after_changes(plugin):
        found = plugin.search("nginx")
        expect(len(found.sessions), "the number of hits").equals(4)
        for hit in found.sessions:
            expect_true_summary(plugin, hit)


@clause("search.listing-failure")
def test_a_failed_listing_is_reported(plugin: Plugin) -> None:
    plugin.given(stored("past", says="nginx"), live("open", says="nginx"))
    plugin.search("nginx")
    plugin.faults.fail_listing()
    for query in ("nginx", "absent"):
        plugin.try_search(query).expect_error("the answer when the store cannot be listed")


@clause("search.blank-query")
def test_a_blank_query_is_reported(plugin: Plugin) -> None:
    plugin.given(live("past", says="undefined or null"))
    for query in ("", "   ", "\n\t", "\u3000"):
        plugin.try_search(query).expect_error("the answer to a blank query")
    plugin.call(SEARCH).expect_error("the answer to no query")


@clause("search.old-logs")
def test_logs_of_older_harnesses_are_found(plugin: Plugin) -> None:
    if not (logs := older_than(plugin.rig.dialect.log_format)):
        raise NotApplicable("this harness writes the oldest log format")
    plugin.given(stored("current", says="a new heirloom"))
    for log in logs:
        plugin.world.add_old(log)
    expect_found(plugin, "heirloom", "current", *(log.session.name for log in logs))
    for log in logs:
        read = plugin.read(log.session.name)
        expect(read.title, "`title`").equals(log.session.title)
        expect(read.texts, "the texts read").equals([doc.text for doc in plugin.world.log(log.session.name).documents])


@clause("search.punctuation")
def test_punctuation_is_found_with_the_index_on(plugin: Plugin) -> None:
    plugin.given(live("wanted", says="node->next ?? a?.b"), live("other", says="lunch"))
    for query in ("->", "?."):
        expect_found(plugin, query, "wanted")


@clause("search.literal-hits")
def test_every_hit_is_literal(plugin: Plugin) -> None:
    plugin.given(live("wanted", says=named.buried("a C++ build in the café", 100)), *named.many(12, "plain C, cafe"))
    expect_found(plugin, "C++", "wanted")
    expect_found(plugin, "café", "wanted")


@clause("search.long-query")
def test_a_long_query_is_no_silent_miss(plugin: Plugin) -> None:
    query = " ".join(f"w{number}" for number in range(6000))
    plugin.given(live("wanted", says=query))
    answer = plugin.try_search(query)
    if not answer.error:
        expect(answer.parsed(SearchResult).ids, "the sessions found").equals(["wanted"])
