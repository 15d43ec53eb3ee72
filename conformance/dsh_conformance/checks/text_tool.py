import re
from collections.abc import Callable
from functools import partial

from dsh_conformance.checks import clause
from dsh_conformance.contract.contracts import NO_MATCH, TEXT_SEARCH
from dsh_conformance.contract.expect import NotApplicable, expect
from dsh_conformance.drivers.faults import INJECTED
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.waiting import poll
from dsh_fixtures.corpus import live, stored
from dsh_fixtures.named import many

MORE = "(more results available — refine your query)"


def lines_for(plugin: Plugin, query: str, **arguments: object) -> list[str]:
    return re.split(r"\r?\n", plugin.call(TEXT_SEARCH, query=query, **arguments).text.rstrip("\r\n"))


def count_hits(plugin: Plugin, **arguments: object) -> int:
    return sum(line.startswith("• ") for line in lines_for(plugin, "nginx", **arguments))


def given_matches(plugin: Plugin, count: int) -> None:
    """No argument widens this tool's scan, so config that narrows it is set aside."""
    plugin.given(*many(count, "nginx"))
    if not plugin.has_index and plugin.configured("maxScan", 200, 200) <= count:
        plugin.rig.rows.reconfigure(maxScan=200)


@clause("text-tool.finds")
def test_a_planted_word_is_found(plugin: Plugin) -> None:
    plugin.given(stored("past", says="rotate Nginx"), live("open", says="nginx again"), stored("other", says="lunch"))
    text = "\n".join(lines_for(plugin, "nginx", limit=10))
    named = [name for name in plugin.world.sessions if plugin.world.id_of(name) in text]
    expect(text, "the text").satisfies(named == ["past", "open"], "the ids of past and open, and of no other session")


@clause("text-tool.limit")
def test_limit_is_clamped(plugin: Plugin) -> None:
    given_matches(plugin, 102)
    for limit, count in ((1, 1), (2, 2), (100, 100), (101, 100), (0, 1), (-3, 1)):
        expect(count_hits(plugin, limit=limit), f"the hits for `limit: {limit}`").equals(count)


@clause("text-tool.default-limit")
def test_default_limit(plugin: Plugin) -> None:
    default = plugin.configured("maxResults", 20, 100)
    given_matches(plugin, max(default, 5) + 2)
    expect(count_hits(plugin), "the number of hits").equals(default)
    plugin.rig.rows.reconfigure(maxResults=3)
    expect(count_hits(plugin), "the number of hits").equals(3)
    expect(count_hits(plugin, limit=5), "the hits for `limit: 5`").equals(5)


@clause("text-tool.hit-format")
def test_a_hit_is_two_lines(plugin: Plugin) -> None:
    says = "zebra\nnginx\r\n\nwalrus"
    plugin.given(stored("past", says=says, title="A title"), live("open", says=says))
    lines = lines_for(plugin, "nginx", limit=10)
    snippets = set()
    for name in plugin.world.sessions:
        heading = re.compile(rf"• \S.* \[{re.escape(plugin.world.id_of(name))}\]")
        places = [number for number, line in enumerate(lines) if heading.match(line)]
        expect(lines, "the lines").satisfies(len(places) == 1, f"one line `• Title [id]` for {name}")
        snippet = "".join(lines[places[0] + 1 : places[0] + 2])
        expect(snippet, f"the line after {name}'s").satisfies(re.match(r"\s+.*nginx", snippet), "an indented snippet")
        snippets.add(places[0] + 1)
    spilled = [
        line for number, line in enumerate(lines) if number not in snippets and "walrus" in line and line[0] != "•"
    ]
    expect(spilled, "snippet text on further lines").is_empty()


@clause("text-tool.more-marker")
def test_more_results_are_announced(plugin: Plugin) -> None:
    plugin.given(*many(3, "nginx"))
    for limit in (1, 2):
        expect(lines_for(plugin, "nginx", limit=limit)[-1], f"the last line for {limit} of 3 hits").equals(MORE)
    for limit in (3, 4):
        expect(lines_for(plugin, "nginx", limit=limit), "the lines for all 3 hits").lacks(MORE)
    given_matches(plugin, 101)
    expect(lines_for(plugin, "nginx", limit=100)[-1], "the last line for 100 of 101 hits").equals(MORE)


@clause("text-tool.no-match")
def test_no_match_is_said(plugin: Plugin) -> None:
    plugin.given(live("past", says="nginx"))
    expect(lines_for(plugin, "absent"), "the lines of a miss").includes(NO_MATCH)
    expect(lines_for(plugin, "nginx"), "the lines of a hit").lacks(NO_MATCH)


@clause("text-tool.failure")
def test_a_failure_is_said(plugin: Plugin) -> None:
    plugin.given(stored("past", says="nginx"))
    fail_index = partial(plugin.faults.fail_index, "SESSION_QUERY_INDEX_FAILED")
    faults: list[Callable[[], None]] = [fail_index, plugin.faults.fail_listing]
    for inject in faults if plugin.has_index else faults[1:]:
        inject()
        lines = lines_for(plugin, "nginx")
        # The registry puts "Error: " before the message of a thrown error.
        is_said = any(re.match(rf"(Error: )?session_search: error: .*{INJECTED}", line) for line in lines)
        expect(lines, "the lines").satisfies(is_said, f"`session_search: error: ` and the message, {INJECTED!r}")
        plugin.faults.clear()


@clause("text-tool.cancel")
def test_cancellation_reaches_the_backend(plugin: Plugin) -> None:
    plugin.given(stored("past", says="nginx"))
    plugin.faults.hold_index()
    call = plugin.start(TEXT_SEARCH, query="nginx")
    if not plugin.faults.await_held(call):
        raise NotApplicable("the tool did not ask the index")
    plugin.faults.abort(call)
    aborted = poll(lambda: all(held.aborted for held in plugin.faults.held()), plugin.rig.patience)
    plugin.faults.clear()
    plugin.finish(TEXT_SEARCH, call)
    expect(aborted, "`exec.signal.aborted` in searchSessions, after the abort").equals(True)


@clause("text-tool.title")
def test_the_title_is_the_sessions(plugin: Plugin) -> None:
    plugin.given(
        stored("past", says="nginx", title="Rotate the keys"), live("open", says="nginx nginx", title="Still open")
    )
    text = "\n".join(lines_for(plugin, "nginx", limit=10))
    for name, session in plugin.world.sessions.items():
        expect(text, "the text").includes(f"• {session.title} [{plugin.world.id_of(name)}]")
