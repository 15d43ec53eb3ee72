from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import expect_readable_caller, names, past_and_open
from dsh_conformance.contract.contracts import READ, SEARCH
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.search_tool import SearchTool, names_of
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.tools import PROMPT
from dsh_fixtures.corpus import CALLER, Said, live, stored


@clause("turn.completes")
def test_a_turn_completes_and_leaves_a_readable_log(tool: SearchTool) -> None:
    tool.given(stored("past", says="tapir"))
    tool.turn(*((tool.surface.tool, tool.request(query)) for query in ("tapir", "absent")))
    expect_readable_caller(tool)


@clause("turn.offers-tools")
def test_the_model_is_offered_the_tools(plugin: Plugin, survey: Survey) -> None:
    plugin.given()
    offered = plugin.turn().offered
    missing = [tool for tool in survey.promised_tools if tool not in offered]
    expect(missing, "tools that the model was not offered").is_empty()


@clause("turn.model-sees-session")
def test_the_model_receives_the_session(tool: SearchTool) -> None:
    surface, wanted = tool.surface, past_and_open(tool, Said("zebra meerkat walrus"))
    tool.given(*wanted)
    tool.await_hits("meerkat", *names(wanted))
    calls = [(surface.tool, tool.request("meerkat")), *([(surface.lister, {})] if surface.lister else [])]
    reader = surface.reader if surface.scope != "session" else None  # A passage has no id to be opened by.
    reads = [(reader.tool, reader.request("past"))] if reader else []
    received = tool.turn(*calls, *reads).received
    for (name, _), text in zip(calls, received, strict=False):
        for session in names(wanted):
            is_shown = session in names_of(tool.signs_in(text))
            expect(text, f"the text that the model got from {name}").satisfies(is_shown, f"it to show {session}")
    for (name, _), text in zip(reads, received[len(calls) :], strict=True):
        expect(text, f"the text that the model got from {name}").includes("zebra meerkat walrus")


@clause("turn.no-self-match")
def test_a_search_does_not_find_itself(tool: SearchTool) -> None:
    tool.given(stored("other", says="lunch"))
    miss = tool.search("quokka").answer.text  # A call outside a turn is not logged.
    [text] = tool.turn((tool.surface.tool, tool.request("quokka"))).received
    more = [sign for sign in (tool.world.id_of(CALLER), "quokka", PROMPT) if text.count(sign) > miss.count(sign)]
    expect(text, "the result for a word that is only in the call").satisfies(
        not more, f"a miss, as {show(miss)}", gist=""
    )


@clause("turn.no-crowding")
def test_earlier_results_do_not_crowd_out_the_original(plugin: Plugin) -> None:
    plugin.given(stored("original", says="we settled on the kumquat design after a long debate about its many merits"))
    search = (SEARCH, {"query": "kumquat", "limit": 1})
    for name in ("earlier", "later"):
        plugin.world.seat(live(name))
        [text] = plugin.turn(search).received
    is_first = plugin.world.id_of("original") in text and plugin.world.id_of("earlier") not in text
    expect(text, "the one hit, after an earlier search for the word").satisfies(is_first, "the original session")


@clause("turn.read-fits")
def test_a_default_read_arrives_whole(plugin: Plugin) -> None:
    plugin.given(
        stored("long", says=[f"event {number} " + 'a "quoted" 池 line\n' * 150 + "end" for number in range(60)])
    )
    size = plugin.call(READ, sessionId="long").size
    [text] = plugin.turn((READ, {"sessionId": "long"})).received
    # Not compared for equality: a result may hold a clock reading.
    expect(len(text), "the characters that reached the model").is_between(size - 200, size + 2000)
    expect(text, "the text that the model got").includes("event 59 ")
