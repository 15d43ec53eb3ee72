"""Which text a query finds."""

import re

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import names, past_and_open
from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import NotApplicable, expect, show
from dsh_conformance.contract.signs import HERE
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_fixtures import named
from dsh_fixtures.corpus import Replied, Said, UsedTool, live, stored

# For each script: a word in lower case, and pairs of what is written and what is asked for.
# A capital sigma has two small forms, of which one ends a word.
SCRIPTS = {
    "harbour": [("Kubernetes", "kUBERNETES"), ("ANSIBLE", "ansible"), ("terraform", "Terraform")],
    "señal": [("école", "ÉCOLE"), ("ÜBUNG", "übung")],
    "договор": [("ПРИВЕТ", "привет"), ("москва", "Москва")],
    "θάλασσα": [("δίκτυο", "ΔΊΚΤΥΟ"), ("ΒΙΒΛΊΟ", "βιβλίο"), ("ΚΌΣΜΟΣ", "κόσμος"), ("λόγος", "ΛΌΓΟΣ")],
}
# These also catch a tool that splits a query into words before it executes each.
WORD_TRAPS = [
    ("(zucchini)?", "maybe (zucchini)? here", "nothing optional"),
    ("cauli%ower", "like cauli%ower does", "like cauliflower does"),
]


def expect_exact_substrings(tool: SearchTool, *queries: str) -> None:
    for query in queries:
        tool.expect_found(query, *oracle.matching(tool.sessions, query, oracle.is_substring))


@clause("search.scripts")
def test_words_of_each_alphabet_are_found(tool: SearchTool) -> None:
    words = [*SCRIPTS, "ipv6", "8080"]
    wanted = past_and_open(tool, *map(Said, words))
    tool.given(stored("other", says="lunch"), *wanted)
    for word in words:
        tool.expect_found(word, *names(wanted))


@clause("search.case-insensitive")
def test_case_does_not_count(tool: SearchTool) -> None:
    written = [*SCRIPTS, *(written for pairs in SCRIPTS.values() for written, _ in pairs)]
    wanted = past_and_open(tool, *map(Said, written))
    tool.given(stored("other", says="lunch"), *wanted)
    for word, pairs in SCRIPTS.items():
        # A script that is not found at all is for search.scripts to show.
        if word.isascii() or "past" in tool.search(word).ids[: len(wanted)]:
            for _, query in pairs:
                tool.expect_found(query, *names(wanted))


@clause("search.case-in-parts")
def test_case_does_not_count_in_a_part_of_a_word(tool: SearchTool) -> None:
    tool.given(stored("other", says="lunch"), stored("past", says=["ΚΌΣΜΟΣ", "θάλασσα"]))
    tool.await_hits("θάλασσα", "past")
    if "past" not in tool.search("θάλα").ids:
        raise NotApplicable("parts of Greek words are not found in any case; see search.substring and search.scripts")
    for part in ("ΚΌΣ", "ΘΆΛΑΣ"):
        tool.expect_found(part, "past")


@clause("search.word-edges")
def test_a_word_is_found_beside_punctuation(tool: SearchTool) -> None:
    texts = {"gannet": "(gannet),", "osprey": 'say "osprey".', "plover": "one\nplover\ttwo", "curlew": "curlew?"}
    texts |= {"petrel": "src/petrel/index", "puffin": "key=puffin", "dunlin": "one,dunlin,two"}
    texts |= {"avocet": f"avocet {HERE} first", "godwit": f"last {HERE} godwit"}
    tool.given(stored("other", says="lunch"), stored("past", says=texts.values()))
    for word in texts:
        tool.expect_found(word, "past")


@clause("search.both-sides")
def test_the_user_and_the_assistant_are_searched(tool: SearchTool) -> None:
    tool.given(
        stored("asked", Said("ferret"), Replied("yes"), Said("also", then="gerbil"), Replied("no")),
        stored("answered", Said("well"), Replied("hamster", reasoning="hmm"), Said("so"), Replied("and", then="vole")),
        stored("shown", Said("lemming", image=True)),
    )
    for word, name, place in (
        ("ferret", "asked", "a user message"),
        ("hamster", "answered", "an assistant message"),
        ("gerbil", "asked", "the second text block of a user message"),
        ("vole", "answered", "the second text block of an assistant message"),
        ("lemming", "shown", "the text beside a picture"),
    ):
        tool.expect_found(word, name, by=f"by {place}")


@clause("search.every-event-kind")
def test_every_searchable_kind_of_event(tool: SearchTool) -> None:
    if not tool.surface.is_parsed:
        tool.given(stored("past", Said("well"), UsedTool("bash", f'{{"command": "{HERE} gneiss {HERE}"}}', "marble")))
        for word in ("gneiss", "marble"):
            tool.expect_found(word, "past", by=f"by {named.SEARCHABLE[word]}")
        return
    tool.given(named.every_kind("past"), named.every_kind("open", live), live("other", says="lunch"))
    for word, place in named.SEARCHABLE.items():
        tool.expect_found(word, "past", "open", by=f"by {place}")
    for word, place in named.UNSEARCHABLE.items():
        tool.expect_found(word, by=f"by {place}")


def defused(query: str) -> list[str]:
    """The query's words with no syntax between them. What these find, a tool that executes nothing may find."""
    return list(dict.fromkeys(re.sub(r"[^\w\s]", gap, query.lower()) for gap in (" ", ",", "")))


def expect_literal(tool: SearchTool, traps: list[tuple[str, str, str]]) -> None:
    tool.given(stored("decoy", says=["control", *(decoy for _, _, decoy in traps)]))
    tool.expect_found("control", "decoy")
    for query, _, _ in traps:
        if found := tool.search(query).ids:
            is_loose = not tool.surface.is_parsed and any(tool.search(words).ids for words in defused(query))
            tool.ask(query)  # It is the call to show.
            expect(found, f"the sessions found for {show(query)}").satisfies(is_loose, "none: its syntax is text")
    wanted = past_and_open(tool, *(Said(literal) for _, literal, _ in traps))
    for session in wanted:  # One at a time: the pieces of such a query may match every message, and fill the limit.
        tool.given(session)
        for query, _, _ in traps:
            tool.expect_found(query, session.name)


@clause("search.regex-is-text")
def test_regex_syntax_is_literal(tool: SearchTool) -> None:
    expect_literal(tool, named.REGEX_TRAPS + WORD_TRAPS)


@clause("search.fts-is-text")
def test_fts_syntax_is_literal(tool: SearchTool) -> None:
    expect_literal(tool, named.FTS_TRAPS)


@clause("search.substring")
def test_a_part_of_a_word_is_found(tool: SearchTool) -> None:
    tool.given(stored("other", says="lunch"), stored("code", says="call getUserNameOrThrow"))
    for part in ("UserName", "getUs", "serNam", "OrThrow"):
        tool.expect_found(part, "code")
    if tool.surface.is_parsed:
        tool.given(
            stored("code", says='call it() -> "C++" at C:\\temp'),
            live("chinese", says="修复数据库连接池超时 🙂"),
            stored("near", says=["plain C and user name, café", "red big apple", "ends with north", "star begins"]),
        )
        expect_exact_substrings(tool, "UserName", "->", "C++", '"C++"', "C:\\temp", "连接池", "池", "🙂", "e")
        expect_exact_substrings(tool, "café", "cafe", "red apple", "north star")
        # Words of a log's structure, which a search over raw JSON would find.
        expect_exact_substrings(tool, "user/message", "completed")


@clause("search.keywords")
def test_words_in_another_order_are_found(tool: SearchTool) -> None:
    tool.given(stored("other", says="lunch"), stored("past", says="renew that expired passport"))
    for query in ("passport renew", "expired renew", "passport expired renew", "renew passport"):
        tool.expect_found(query, "past")


@clause("search.phrase")
def test_a_phrase_is_found(tool: SearchTool) -> None:
    wanted = past_and_open(tool, Said("rotate the nginx certificate"))
    near = [stored("reversed", says="certificate nginx the rotate"), stored("partial", says="rotate the tyres")]
    tool.given(*near if tool.surface.is_parsed else (), *wanted)
    for query in ("rotate the nginx certificate", "nginx certificate"):
        tool.expect_found(query, *names(wanted))
    if not tool.surface.is_parsed:
        return
    # With no true hit at all, a subject may be tempted to loosen the query.
    for query in ("certificate rotate nginx the", "nginx rotate", "tyres absent"):
        tool.expect_found(query)
    # A query may be refused for its length, but not cut.
    head = " ".join(f"w{number}" for number in range(100))
    tool.given(stored("whole", says=f"{head} gannet"), stored("near", says=f"{head} osprey"))
    tool.await_hits("gannet", "whole")
    tool.await_hits("osprey", "near")
    if not (answer := tool.ask(f"{head} gannet")).error:
        tool.expect_hits(tool.hits_in(answer), ["whole"], by="for a phrase of 101 words")
    # Near misses that an index ranks higher must fill the limit themselves, or give way.
    tool.given(live("literal", says=named.buried("blue whale", 100)), *named.many(7, "blue-whale blue-whale"))

    def expect_filled_or_literal() -> None:
        ids = tool.search("blue whale", limit=2).ids
        expect(ids, "the sessions found").satisfies(
            len(ids) == 2 or "literal" in ids, 'two sessions, or "literal" among fewer'
        )

    tool.eventually(expect_filled_or_literal)


@clause("search.cjk")
def test_cjk_is_found(tool: SearchTool) -> None:
    wanted = stored("wanted", says=[text for _, text in named.CJK_QUERIES])
    # Digits are a word like any other, and a miss is the index's to give.
    queries = [query for query, _ in named.CJK_QUERIES if not query.isdigit()]
    if tool.surface.is_parsed:
        tool.given(wanted, live("word", says="连接池 alone"))
        return expect_exact_substrings(tool, *queries)
    tool.given(wanted)
    for query in queries:
        if len(query) > 1:  # An index of pairs of characters is a usual design.
            tool.expect_found(query, "wanted")
    return None


@clause("search.mixed-script")
def test_a_latin_word_inside_han_text_is_found(tool: SearchTool) -> None:
    tool.given(stored("other", says="lunch"), stored("past", says="修复haproxy配置"))
    tool.expect_found("haproxy", "past")
