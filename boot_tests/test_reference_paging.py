"""Following nextCursor gives exactly the oracle's sessions, while the store changes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_conformance.contract import oracle
from dsh_conformance.contract.contracts import LIST, SEARCH
from dsh_fixtures.corpus import Said, live, stored

START = 1_780_272_000_000
# No query is a whole word in one text and a part of a word in another, so both engines owe the same sessions.
TEXTS = ["amber", "amber amber birch", "birch amber", "lunch", "plain C", "C++", "getUserName", "连接池", "修复连接池"]
QUERIES = ["amber", "amber birch", "C++", "UserName", "连接池", "absent"]
FOLDERS = ["/code/shop", "/code/blog"]

# Few creation times, so that many sessions share one.
corpora = st.lists(
    st.tuples(
        st.sampled_from([live, stored]),
        st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3),
        st.sampled_from(FOLDERS),
        st.integers(0, 4),
    ),
    min_size=6,
    max_size=14,
).map(
    lambda rows: [
        kind(f"s{number}", says=says, cwd=cwd, created_at=START + second * 1000)
        for number, (kind, says, cwd, second) in enumerate(rows)
    ]
)
filters = st.fixed_dictionaries(
    {},
    optional={
        "cwd": st.just("shop"),
        "after": st.just("2026-06-01T00:00:01Z"),
        "before": st.just("2026-06-01T00:00:04Z"),
    },
)


def passing(sessions, wanted):
    first, end = START + 1000 * ("after" in wanted), START + (4000 if "before" in wanted else 5000)
    return [each for each in sessions if wanted.get("cwd", "") in each.cwd and first <= each.created_at < end]


def follow(plugin, tool, limits, **arguments):
    """The declared sessions on all pages. Between pages a session grows, which makes the index's cursors stale."""
    names, cursor = [], {}
    for number in range(40):
        limit = limits[number % len(limits)]
        answer = plugin.call(tool, limit=limit, **arguments, **cursor)
        assert answer.error is None
        assert len(answer.value["sessions"]) <= limit
        names += [each["sessionId"] for each in answer.value["sessions"]]
        if "nextCursor" not in answer.value:
            return [name for name in names if name in plugin.world.sessions]
        cursor = {"cursor": answer.value["nextCursor"]}
        plugin.world.append("s0", Said("more lunch"))
    raise AssertionError("the pages do not end")


@pytest.mark.parametrize("mode", ["never", "startup"])
def test_pages_have_no_gap_and_no_repeat(mode, mount):
    plugin = mount(mode)

    @settings(max_examples=10)
    @given(corpora, filters, st.lists(st.integers(1, 4), min_size=1, max_size=2), st.sampled_from([2, 5, 200]))
    def holds(corpus, wanted, limits, max_scan):
        plugin.given(*corpus)
        sessions = passing(corpus, wanted)
        for query in QUERIES:
            found = follow(plugin, SEARCH, limits, query=query, maxScan=max_scan, **wanted)
            assert sorted(found) == sorted(oracle.matching(sessions, query, oracle.is_substring)), query

        ranked = follow(plugin, SEARCH, limits, query="birch user", match="keywords", maxScan=max_scan, **wanted)
        holding = {name for word in ("birch", "user") for name in oracle.matching(sessions, word, oracle.is_substring)}
        assert sorted(ranked) == sorted(holding)

        for sort in ("newest", "oldest"):
            listed = follow(plugin, LIST, limits, sort=sort, **wanted)
            assert sorted(listed) == sorted(session.name for session in sessions)
            assert listed == follow(plugin, LIST, [100], sort=sort, **wanted)

    holds()


@pytest.mark.parametrize("mode", ["never", "startup"])
def test_pages_survive_new_and_deleted_sessions_and_a_reload(mode, mount):
    plugin = mount(mode)
    plugin.given(*(stored(f"s{number}", says="amber") for number in range(6)))
    first = plugin.search("amber", limit=3)
    plugin.world.delete(first.ids[-1])
    plugin.world.add(stored("new", says="amber amber"))
    plugin.rig.rows.reconfigure()
    rest = plugin.search("amber", cursor=first.nextCursor)
    assert sorted({*first.ids, *rest.ids} - {"new"}) == [f"s{number}" for number in range(6)]
    assert not {*first.ids} & {*rest.ids}


@pytest.mark.parametrize("largest_page", [1, 3])
def test_an_index_with_small_pages_gives_every_session(largest_page, mount):
    plugin = mount("startup")
    plugin.restart_service(defaultLimit=largest_page, maxLimit=largest_page)
    plugin.given(
        *(live(f"s{number}", says="C++ " + "C " * (number % 4) if number % 3 else "C") for number in range(12))
    )
    assert sorted(follow(plugin, SEARCH, [3], query="C++")) == sorted(f"s{n}" for n in range(12) if n % 3)
