"""What agents ask of the reference plugin's search, on both engines."""

import json
import re

import pytest

from dsh_conformance.contract.contracts import LIST, READ, SEARCH, TEXT_SEARCH
from dsh_fixtures.corpus import Replied, Said, UsedTool, live, stored
from dsh_fixtures.named import many
from support import VERSIONS

NO_MATCH = "session_search: no matches found."
JUNE_1, DAY = 1_780_272_000_000, 86_400_000
both_engines = pytest.mark.parametrize("mode", ["never", "startup"])


def related(found):
    return [hit["sessionId"] for hit in found.related]


def named_in(plugin, text):
    return plugin.world.named(re.findall(r"^[•◦] .* \[(.+)\]", text, re.MULTILINE))


def pages(plugin, **arguments):
    found = [plugin.call(SEARCH, **arguments).value]
    while cursor := found[-1].get("nextCursor"):
        found.append(plugin.call(SEARCH, **arguments, cursor=cursor).value)
    return found


def ids_on(found):
    return [hit["sessionId"] for page in found for hit in page["sessions"]]


@both_engines
def test_keywords_in_any_order_and_script_give_related_sessions(mode, mount):
    plugin = mount(mode)
    plugin.given(
        stored("tls", says=["good morning", "The configuration for nginx needs an SSL certificate"]),
        stored("pool", says="修复数据库连接池超时"),
        stored("code", UsedTool("bash", "{}", "TypeError in parseHTTPHeader at retry_queue.py:12")),
        stored("shop", says="We bought two boxes of batteries"),
        stored("russian", says="Ошибка в настройках сервера"),
        *(stored(f"near{n}", says=text) for n, text in enumerate(["nginx is up", "备份数据库", "a header", "a box"])),
    )
    for query, names in {
        "nginx ssl configuration": ["tls", "near0"],
        "How did we configure certificates?": ["tls"],
        "数据库 超时": ["pool", "near1"],
        "为什么连接超时了？": ["pool"],
        "http header parsing": ["code", "near2"],
        "RetryQueue": ["code"],
        "who was buying a battery box": ["shop", "near3"],
        "сервер ошибки": ["russian"],
        "ginx zebra": [],
    }.items():
        found = plugin.search(query)
        assert (query, found.ids, related(found)) == (query, [], names)
        text = plugin.call(TEXT_SEARCH, query=query).text
        assert (text.splitlines()[0], named_in(plugin, text), "•" in text) == (NO_MATCH, names, False)
        assert plugin.search(query, match="keywords").ids == names

    found = plugin.search("nginx ssl configuration")
    assert (found.engine, "related sessions" in found.note) == ("scan" if mode == "never" else "index", True)
    best = found.related[0]
    assert best == plugin.search("SSL").sessions[0].model_dump(by_alias=True)
    assert plugin.read("tls", atSeq=best["seq"]).texts == [best["snippet"]]


def test_words_that_stand_together_outrank_scattered_ones(mount):
    plugin = mount()
    filler = "lorem ipsum " * 100
    plugin.given(
        stored("together", says=f"{filler} the cache got a new redis key {filler}"),
        stored("scattered", says=f"cache cache {filler} redis redis {filler} key key"),
        stored("own-calls", UsedTool(SEARCH, '{"query": "key redis cache"}', "key redis cache")),
    )
    found = plugin.search("redis cache key")
    assert related(found) == ["together", "scattered"]
    assert "cache got a new redis key" in found.related[0]["snippet"]


@both_engines
def test_a_part_of_a_word_is_found(mode, mount):
    plugin = mount(mode)
    plugin.given(stored("glued", says="修复nginx配置"), stored("code", says="call getUserName()"))
    for query, name in (("nginx", "glued"), ("UserName", "code")):
        found = plugin.search(query)
        assert (found.ids, found.engine, "related" in found.model_extra) == ([name], "scan", False)
        assert named_in(plugin, plugin.call(TEXT_SEARCH, query=query).text) == [name]
    assert plugin.search("nginx", match="words").ids == (["glued"] if mode == "never" else [])


@both_engines
def test_every_one_of_700_sessions_can_be_reached(mode, mount):
    plugin = mount(mode)
    sessions = [live(f"s{age}", says="lunch" if age % 100 == 49 else "docker") for age in range(700)]
    sessions[649] = sessions[649].then(Said("a kumquat in getUserName"))
    plugin.given(*sessions[::-1])

    for query in ("kumquat", "UserName"):
        assert ids_on(pages(plugin, query=query)) == ["s649"]
    assert ids_on(pages(plugin, query="user kumquats", match="keywords")) == ["s649"]
    assert [hit["sessionId"] for page in pages(plugin, query="user kumquats") for hit in page["related"]] == ["s649"]

    assert plugin.search("docker", limit=5).nextCursor
    found = pages(plugin, query="docker", limit=50)
    assert sorted(ids_on(found)) == sorted(f"s{age}" for age in range(700) if age % 100 != 49)
    assert {page["engine"] for page in found} == {"scan" if mode == "never" else "index"}
    assert max(len(page.get("nextCursor", "")) for page in found) < 300

    text = plugin.call(TEXT_SEARCH, query="UserName", maxScan=500).text
    [cursor] = re.findall(r"^nextCursor: (.+)", text, re.MULTILINE)
    assert named_in(plugin, plugin.call(TEXT_SEARCH, query="UserName", cursor=cursor).text) == ["s649"]


@both_engines
def test_filters_come_before_max_scan_and_limit(mode, mount):
    plugin = mount(mode)
    plugin.given(
        *(
            stored(f"{project}{day}", says="docker ps", cwd=f"/code/{project}", created_at=JUNE_1 + (day - 1) * DAY)
            for day in (1, 2, 8, 9)
            for project in ("Shop", "blog")
        )
    )
    week = {"cwd": "shop", "after": "2026-06-02", "before": "2026-06-09T08:00+08:00", "limit": 2}
    found = plugin.search("docker", maxScan=2, **week)
    assert (sorted(found.ids), "nextCursor" in found.model_extra) == (["Shop2", "Shop8"], False)
    assert related(plugin.search("ps docker", maxScan=2, **week)) == ["Shop8", "Shop2"]
    assert sorted(named_in(plugin, plugin.call(TEXT_SEARCH, query="docker", **week).text)) == ["Shop2", "Shop8"]
    assert (plugin.list(**week).ids, plugin.list(**week).total) == (["Shop8", "Shop2"], 2)
    assert plugin.search("docker", cwd="absent").ids == []


@both_engines
def test_a_session_id_gives_every_match_in_it(mode, mount):
    plugin = mount(mode)
    texts = [f"docker step {number}" for number in range(5)]
    plugin.given(stored("one", Replied("lunch"), *map(Said, texts)), stored("other", says="docker step"))
    hits = [hit for page in pages(plugin, query="docker", sessionId="one", limit=2) for hit in page["sessions"]]
    assert [hit["snippet"] for hit in hits] == texts
    assert [hit["seq"] for hit in hits] == [event.seq for event in plugin.read("one").events[1:]]
    text = plugin.call(TEXT_SEARCH, query="docker", sessionId="one").text
    assert re.findall(r" seq (\d+)\n", text) == [str(hit["seq"]) for hit in hits]
    assert [hit["snippet"] for hit in plugin.search("3 docker", sessionId="one").related] == [texts[3]]
    assert "there is no session 'unknown'" in plugin.try_search("docker", sessionId="unknown").error


def test_a_failing_index_names_the_way_out(mount):
    plugin = mount("first-search")
    plugin.given(stored("damaged", says="lunch"), stored("fine", says="nginx"))
    plugin.world.corrupt("damaged")
    for tool in (SEARCH, TEXT_SEARCH):
        assert 'Search again with match "substring"' in plugin.call(tool, query="nginx").text
    found = plugin.search("nginx", match="substring")
    assert (found.ids, found.unreadable["sessionIds"]) == (["fine"], ["damaged"])


@both_engines
def test_a_ranked_search_reads_each_log_once(mode, mount):
    plugin = mount(mode)
    plugin.given(*many(12, "nginx is up", stored))
    plugin.search("warm", match="words", maxScan=1)
    answer = plugin.try_search("restart nginx", limit=50)
    reads = [call.id for call in answer.calls if call.is_log_read]
    assert (len(answer.value["related"]), len(reads)) == (12, len(set(reads)))


def test_bad_arguments_are_named(mount):
    plugin = mount()
    plugin.given(*many(3, "nginx"))
    cursor = plugin.search("nginx", limit=1).nextCursor
    for tool, arguments, expected in (
        (SEARCH, {"query": "a", "project": "x"}, "unknown argument 'project'; the known ones are query, match"),
        (TEXT_SEARCH, {"query": "a", "since": "x"}, "session_search: error: unknown argument 'since'"),
        (LIST, {"query": "a"}, "unknown argument 'query'; the known ones are sort, cwd"),
        (READ, {"sessionId": "s000", "limit": 1}, "unknown argument 'limit'; the known ones are sessionId"),
        (SEARCH, {"query": "a", "after": "last week"}, "after must be ISO 8601"),
        (LIST, {"after": "2026-06-02", "before": "2026-06-02"}, "after must be earlier than before"),
        (SEARCH, {"query": "other", "cursor": cursor}, "not a nextCursor of this request"),
        (SEARCH, {"query": "nginx", "cursor": cursor[:-3]}, "not a nextCursor of this request"),
        (LIST, {"cursor": "第二页"}, "not a nextCursor of this request"),
    ):
        answer = plugin.call(tool, **arguments)
        assert (expected in answer.text, answer.is_error) == (True, tool != TEXT_SEARCH), answer.text


@both_engines
@pytest.mark.parametrize("version", VERSIONS)
def test_the_callers_own_question_hides_no_answer(version, mode, mount):
    agent = mount(mode, dsh=version, profile="stock")
    agent.given(stored("past", says="the tasks that it carries"), stored("glued", says="miscarry only"))
    agent.world.seat(live("caller"))
    past, glued, caller = map(agent.world.id_of, ("past", "glued", "caller"))
    # The turn's prompt is "Carry on with the task, please."
    turn = agent.turn(*((SEARCH, {"query": query}) for query in ("task carry", "the task, please", "carry on")))
    reworded, quoted, part = map(json.loads, turn.received)
    assert [hit["sessionId"] for hit in reworded["related"]] == [past]
    assert (ids_on([quoted]), [hit["sessionId"] for hit in quoted["related"]]) == ([caller], [past])
    assert ids_on([part]) == [caller, glued]
