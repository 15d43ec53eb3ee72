from dsh_conformance.checks import clause
from dsh_conformance.checks.support.service import (
    expect_found,
    expect_true_event,
    expect_true_header,
    expect_true_record,
)
from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures import named
from dsh_fixtures.corpus import Said, fork, live, resumed, stored

# Whole words to any tokenizer. A backend may send each script, and each length, down another path.
PAIRS = [
    ("数据库", "连接池"),
    ("重启", "nginx"),
    ("清理", "缓存"),
    ("サーバー", "再起動"),
    ("서버", "배포"),
    ("привет", "мир"),
]


@clause("backend.words")
def test_whole_words_are_found(backend: Backend) -> None:
    said = [*(f"about {written}, today" for written, _ in named.CASE_PAIRS), "the AI ran build 2048 (nginx)."]
    backend.given(stored("past", says=said), live("open", says=said), live("other", says="lunch"))
    for query in (*(query for _, query in named.CASE_PAIRS), "ai", "2048", "nginx", "about", "today"):
        expect_found(backend, query, "past", "open")
    expect_found(backend, "absent")


@clause("backend.phrases")
def test_phrases_are_found(backend: Backend) -> None:
    backend.given(
        stored("past", says="please rotate nginx certificate today"),
        live("open", says="rotate some, then rotate\n\tnginx\u3000certificate"),
        live("reversed", says="certificate nginx rotate"),
        stored("apart", says=["rotate every nginx server certificate", "ends with rotate", "nginx begins"]),
    )
    for query in ("rotate nginx certificate", "  ROTATE \n nginx "):
        expect_found(backend, query, "past", "open")
        for name in ("reversed", "apart"):
            expect(backend.find_seqs(name, query), f"the events of {name} found").is_empty()
    # With no true hit at all, a backend may be tempted to loosen the query.
    for query in ("today rotate", "rotate absent"):
        expect_found(backend, query)

    gaps = {"space": " ", "spaces": "  ", "line": "\n", "wide": "\u3000"}
    backend.given(*(stored(name, says=[gap.join(pair) for pair in PAIRS]) for name, gap in gaps.items()))
    for pair in PAIRS:
        expect_found(backend, " ".join(pair), *gaps)


@clause("backend.event-kinds")
def test_every_kind_of_event_is_found(backend: Backend) -> None:
    parent = stored("long", says=["first agate", *["filler"] * 260, named.buried("", 40_000) + " obsidian"])
    backend.given(named.every_kind("past"), named.every_kind("open", live), parent, fork("child", parent))
    for word in named.SEARCHABLE:
        expect_found(backend, word, "past", "open")
    for word in ("agate", "obsidian"):
        expect_found(backend, word, "long", "child")


@clause("backend.no-reasoning")
def test_private_text_is_never_matched(backend: Backend) -> None:
    backend.given(named.every_kind("past"), named.every_kind("open", live))
    for word, place in (named.UNSEARCHABLE | {"completed": "a log's structure"}).items():
        expect(backend.find(word), f"the sessions found by {place}").is_empty()
        for name in ("past", "open"):
            expect(backend.find_seqs(name, word), f"the events found by {place}").is_empty()
    for hit in backend.session_hits("basalt"):
        expect(hit.best_match.snippet, "the snippet of a message with reasoning").lacks("garnet")


@clause("backend.syntax-is-data")
def test_syntax_is_data(backend: Backend) -> None:
    traps = named.REGEX_TRAPS + named.FTS_TRAPS
    backend.given(*named.trap_corpus(traps))
    for query, _, _ in traps:
        expect_found(backend, query, "literal")
        expect(backend.find_seqs("decoy", query), f"the events of decoy found for {show(query)}").is_empty()
    for query in ("*", "%", "_", ".*", '"', "()"):
        if (outcome := backend.call("searchSessions", {"query": query})).error:
            outcome.expect_refusal("INVALID_QUERY")
        else:
            expect(backend.find(query), f"the sessions found for {show(query)}").lacks("decoy")


@clause("backend.one-hit-per-session")
def test_one_hit_per_session(backend: Backend) -> None:
    often = ["nginx once", "nginx twice", "nginx again"]
    backend.given(stored("past", says=often), live("open", says=often), resumed("reopened", says=often))
    expect(backend.find("nginx"), "the sessions found").holds_exactly(["past", "open", "reopened"])
    backend.world.resume("past")
    expect(backend.find("nginx", limit=2), "the sessions found").holds_exactly(["past", "open", "reopened"])


@clause("backend.hit-header")
def test_hit_headers_are_true(backend: Backend) -> None:
    past = stored("past", says="nginx", cwd="/srv/项目")
    child = live("child", says="nginx", parent="past")
    backend.given(past, child, resumed("reopened", says="nginx", cwd=None), fork("forked", past))

    def expect_true_hits() -> None:
        hits = backend.session_hits("nginx")
        expect(len(hits), "the number of hits").equals(4)
        for hit in hits:
            expect_true_record(backend, hit)

    expect_true_hits()
    backend.world.flush("child")
    backend.world.resume("past")
    expect_true_hits()


@clause("backend.best-match")
def test_best_match_is_true(backend: Backend) -> None:
    deep = stored("deep", says=["an opening", named.buried("Purple\nHeron"), "a close"])
    shifting = [live(name, says=f"{lead_in} purple heron {lead_in}") for name, lead_in in named.LEAD_INS.items()]
    backend.given(named.every_kind("past"), named.every_kind("open", live), deep, *shifting)
    for query in ("quartz", "marble", "pumice", "zircon", "purple heron"):
        hits = backend.session_hits(query)
        expect(hits, f"the hits for {show(query)}").satisfies(hits, "some")
        for name, best in ((hit.header.id, hit.best_match) for hit in hits):
            for event in (best, *backend.event_hits(name, query)):
                expect_true_event(backend, event, name)
                matches = oracle.matching_events(backend.world.sessions[name], query, oracle.is_substring)
                expect(event.seq, f"the seq of a match in {name}").is_one_of(matches)
                shows_match = oracle.has_words_in_order(query, event.snippet)
                expect(event.snippet, "the snippet").satisfies(shows_match, f"it to show {show(query)}")


@clause("backend.events-in-session")
def test_search_events_stays_in_its_session(backend: Backend) -> None:
    parent = stored("past", says=["nginx", "lunch", "nginx", "nginx again"], cwd="/srv/past")
    backend.given(parent, fork("child", parent, Said("lunch"), Said("nginx")), live("open", says=["lunch", "nginx"]))
    for name, session in backend.world.sessions.items():
        hits = backend.event_hits(name, "nginx")
        expected = [[name, seq] for seq in oracle.matching_events(session, "nginx", oracle.is_substring)]
        expect(sorted([hit.session_id, hit.seq] for hit in hits), "the hits, as [sessionId, seq]").equals(expected)
        for query in ("nginx", "absent"):
            expect_true_header(backend, backend.event_page(name, query).session, name)


@clause("backend.cjk")
def test_cjk_is_found(backend: Backend) -> None:
    backend.given(stored("wanted", says=[text for _, text in named.CJK_QUERIES]), stored("other", says="今天午饭"))
    for query, _ in named.CJK_QUERIES:
        expect_found(backend, query, "wanted")


@clause("backend.complete-header")
def test_a_hits_header_is_complete(backend: Backend) -> None:
    backend.given(stored("helper", says="nginx", parent="gone", origin="subagent"))
    header = backend.world.named(backend.world.header("helper"))
    headers = [hit.header for hit in backend.session_hits("nginx")] + [backend.event_page("helper", "nginx").session]
    for actual in (each.model_dump(by_alias=True) for each in headers):
        expect(
            [key for key in header if actual.get(key) != header[key]], "header fields that are missing or wrong"
        ).is_empty()
