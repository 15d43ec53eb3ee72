import re

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.truth import before_and_after_changes, expect_true_summary, varied_sessions
from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import NotApplicable, expect, show
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.drivers.activation import SEARCH
from dsh_conformance.drivers.tools import Plugin
from dsh_conformance.harness.dialect import SESSION_READS
from dsh_fixtures import named
from dsh_fixtures.corpus import Replied, Said, UsedTool, fork, live, resumed, stored
from dsh_fixtures.old_logs import older_than

ADMITS_A_GAP = re.compile(r"unread|skip|fail|error|corrupt|damag|could ?n|unable|incomplete|partial|warn", re.I)


def expect_found(plugin: Plugin, query: str, *names: str) -> None:
    expect(plugin.search(query).ids, f"the sessions found for {show(query)}").holds_exactly(names)


@clause("search.result-shape")
def test_result_has_its_fields(plugin: Plugin) -> None:
    plugin.given(*named.many(3, "Nginx here"), live("twice", says=["nginx", "nginx"]), live("other", says="lunch"))
    for query, limit, totals in (("Nginx", 10, {4}), ("Nginx", 2, {2, 4}), ("Absent", 10, {0})):
        found = plugin.search(query, limit=limit)
        expect(found.query, "`query`").equals(query)
        expect(found.total, "`total`").is_one_of(totals)


@clause("search.case-insensitive")
def test_case_does_not_count(plugin: Plugin) -> None:
    said = [f"about {written} today" for written, _ in named.CASE_PAIRS]
    plugin.given(stored("past", says=said), live("open", says=said), live("other", says="lunch"))
    for _, query in named.CASE_PAIRS:
        expect_found(plugin, query, "past", "open")


@clause("search.whitespace")
def test_any_whitespace_matches_any_other(plugin: Plugin) -> None:
    gaps = {"space": " ", "lines": " \r\n\t ", "wide": "\u3000\xa0"}
    plugin.given(
        *(live(name, says=f"the green{gap}tea{gap}pot") for name, gap in gaps.items()), live("glued", says="greentea")
    )
    for query in ("green tea pot", "green   tea", "green\ntea\tpot", "  green\u3000tea "):
        expect_found(plugin, query, *gaps)


def expect_literal(plugin: Plugin, traps: list[tuple[str, str, str]]) -> None:
    literal, decoy = named.trap_corpus(traps)
    plugin.given(decoy)
    for query, _, _ in traps:
        expect_found(plugin, query)
    plugin.world.add(literal)
    for query, _, _ in traps:
        expect_found(plugin, query, "literal")


@clause("search.regex-is-text")
def test_regex_syntax_is_literal(plugin: Plugin) -> None:
    expect_literal(plugin, named.REGEX_TRAPS)


@clause("search.fts-is-text")
def test_fts_syntax_is_literal(plugin: Plugin) -> None:
    expect_literal(plugin, named.FTS_TRAPS)


@clause("search.substring")
def test_a_scan_matches_the_literal_substring(plugin: Plugin) -> None:
    plugin.given(
        stored("code", says='call getUserName() -> "C++" at C:\\temp'),
        live("chinese", says="修复数据库连接池超时 🙂"),
        stored("near", says=["plain C and user name, café", "red big apple", "ends with north", "star begins"]),
    )
    queries = (
        "UserName",
        "->",
        "C++",
        '"C++"',
        "C:\\temp",
        "连接池",
        "池",
        "🙂",
        "e",
        "café",
        "cafe",
        "red apple",
        "north star",
    )
    # Words of a log's structure, which a search over raw JSON would find.
    for query in (*queries, "user/message", "completed"):
        expect_found(plugin, query, *oracle.matching(plugin.world.visible, query, oracle.is_substring))


@clause("search.phrase")
def test_a_phrase_keeps_its_order(plugin: Plugin) -> None:
    plugin.given(
        stored("past", says="please rotate the nginx certificate today"),
        live("open", says="rotate the nginx certificate"),
        live("reversed", says="certificate nginx the rotate"),
        live("partial", says="rotate the tyres"),
    )
    expect_found(plugin, "rotate the nginx certificate", "past", "open")
    expect_found(plugin, "nginx certificate", "past", "open")
    # With no true hit at all, a subject may be tempted to loosen the query.
    for query in ("certificate rotate today please", "today rotate", "tyres absent"):
        expect_found(plugin, query)
    # Near misses that an index ranks higher must fill the limit themselves, or give way.
    plugin.given(live("literal", says=named.buried("blue whale", 100)), *named.many(7, "blue-whale blue-whale"))
    ids = plugin.search("blue whale", limit=2).ids
    expect(ids, "the sessions found").satisfies(
        len(ids) == 2 or "literal" in ids, 'two sessions, or "literal" among fewer'
    )


@clause("search.every-event-kind")
def test_every_searchable_kind_of_event(plugin: Plugin) -> None:
    plugin.given(named.every_kind("past"), named.every_kind("open", live), live("other", says="lunch"))
    for word, place in named.SEARCHABLE.items():
        expect(plugin.search(word).ids, f"the sessions found by {place}").holds_exactly(["past", "open"])
    expect(plugin.search("garnet").ids, "the sessions found by reasoning").is_empty()
    expect(plugin.search("beryl").ids, "the sessions found by a compaction's summary").is_empty()
    expect(plugin.search("topaz").ids, "the sessions found by their title alone").is_empty()


@clause("search.live-and-stored")
def test_each_session_is_found_once(plugin: Plugin) -> None:
    often = ["nginx once", "nginx twice", "nginx again"]
    past = stored("past", says=often, title="Same title")
    long = live("long", says=["nginx at the start", *["filler"] * 260], title="Same title", cwd=None)
    helper = stored("helper", says="nginx", origin="subagent", parent="past", cwd="/elsewhere")
    plugin.given(past, live("open", says=often), resumed("reopened", says=often), fork("forked", past), long, helper)
    expect_found(plugin, "nginx", "past", "open", "reopened", "forked", "long", "helper")


@clause("search.fresh")
def test_changes_are_seen_at_once(plugin: Plugin) -> None:
    plugin.given(live("open", says="hello"), stored("past", says="hello"), resumed("reopened", says="hello"))
    expect_found(plugin, "kumquat")
    found: list[str] = []
    for name in ("open", "past", "reopened"):
        plugin.world.append(name, Said("a kumquat"))
        expect_found(plugin, "kumquat", *(found := [*found, name]))
    plugin.world.add(stored("new", says="kumquat"), live("newer", says="kumquat"))
    expect_found(plugin, "kumquat", *found, "new", "newer")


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
    opened = plugin.world.named(list(dict.fromkeys(reads)))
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


@clause("search.survives-unreadable")
def test_a_scan_survives_an_unreadable_session(plugin: Plugin) -> None:
    plugin.given(*(stored(name, says="nginx") for name in ("older", "damaged", "newer", "newest")))
    plugin.world.corrupt("damaged")
    expect_found(plugin, "nginx", "older", "newer", "newest")
    plugin.world.corrupt("newest")
    expect_found(plugin, "nginx", "older", "newer")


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


@clause("search.concurrent")
def test_concurrent_calls_get_their_own_answers(plugin: Plugin) -> None:
    words = ["amber", "birch", "cedar", "delta", "ember", "flint"]
    plugin.given(*((live, stored)[number % 2](f"s{number}", says=f"just {word}") for number, word in enumerate(words)))
    tickets = [plugin.start(SEARCH, query=word, maxScan=200) for word in words]
    for number, (word, ticket) in enumerate(zip(words, tickets, strict=True)):
        found = plugin.finish(SEARCH, ticket).parsed(SearchResult)
        expect([found.query, found.ids], "the query and sessions of one of six calls at once").equals(
            [word, [f"s{number}"]]
        )
        expect(found.sessions[0].snippet.lower(), "its snippet").includes(word)
        expect(found.scanned or 0, "its `scanned`").is_between(0, len(words))


@clause("search.old-logs")
def test_logs_of_older_harnesses_are_found(plugin: Plugin) -> None:
    if not (logs := older_than(plugin.rig.dialect.log_format)):
        raise NotApplicable("this harness writes the oldest log format")
    plugin.world.compress_logs()
    plugin.given(stored("current", says="a new heirloom"))
    for log in logs:
        plugin.world.add_old(log)
    expect_found(plugin, "heirloom", "current", *(log.session.name for log in logs))
    for log in logs:
        read = plugin.read(log.session.name)
        expect_true_summary(plugin, read)
        expect(read.texts, "the texts read").equals([doc.text for doc in plugin.world.log(log.session.name).documents])


@clause("search.cjk")
def test_cjk_is_found_with_the_index_on(plugin: Plugin) -> None:
    plugin.given(live("wanted", says=[text for _, text in named.CJK_QUERIES]), live("word", says="连接池 alone"))
    for query, _ in named.CJK_QUERIES:
        if not query.isdigit():  # Digits are a word like any other, and a miss is the index's to give.
            expect_found(plugin, query, *oracle.matching(plugin.world.visible, query, oracle.is_substring))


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


@clause("search.names-unreadable")
def test_a_scan_admits_an_unreadable_session(plugin: Plugin) -> None:
    plugin.given(stored("victim", says="lunch"), stored("fine", says="nginx"))
    healthy = {query: plugin.try_search(query) for query in ("absent", "nginx")}
    plugin.world.corrupt("victim")
    for query, before in healthy.items():
        answer = plugin.try_search(query)
        if not answer.error and not before.error:
            news = {key: value for key, value in answer.value.items() if before.value.get(key) != value}
            admits = "victim" in show(news) or ADMITS_A_GAP.search(show(news)) or set(news) - set(before.value)
            expect(answer.value, "the answer").satisfies(
                admits, "it to name or count the session that could not be read"
            )


@clause("search.long-query")
def test_a_long_query_is_no_silent_miss(plugin: Plugin) -> None:
    query = " ".join(f"w{number}" for number in range(6000))
    plugin.given(live("wanted", says=query))
    answer = plugin.try_search(query)
    if not answer.error:
        expect(answer.parsed(SearchResult).ids, "the sessions found").equals(["wanted"])
