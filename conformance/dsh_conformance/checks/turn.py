from dsh_conformance.checks import clause
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.activation import LIST, READ, SEARCH
from dsh_conformance.drivers.turn import Agent
from dsh_fixtures.corpus import live, stored


@clause("turn.offers-tools")
def test_the_model_is_offered_the_tools(agent: Agent, survey: Survey) -> None:
    agent.given()
    offered = agent.turn("caller").offered
    expect([tool for tool in survey.tools if tool not in offered], "tools that the model was not offered").is_empty()


@clause("turn.model-sees-session")
def test_the_model_receives_the_session(agent: Agent) -> None:
    agent.given(stored("past", says="zebra nginx walrus"), live("open", says="okapi nginx narwhal", cwd="/srv/other"))
    past, is_open = agent.world.id_of("past"), agent.world.id_of("open")
    calls = list(agent.search_calls("nginx"))
    # For each call, what it must show of each session; any one item of a tuple will do.
    needs: list[list[tuple[str, ...]]] = [[(past,), (is_open,)] for _ in calls]
    if agent.rig.subject.config.any_tool:
        needs[-1] = [(past, "zebra", "walrus"), (is_open, "okapi", "narwhal")]
    if "session-tools" in agent.rig.activation.contracts:
        calls += [(LIST, {}), (READ, {"sessionId": "past"})]
        needs += [[(past,), (is_open,)], [("zebra nginx walrus",)]]
    for (tool, _), text, wanted in zip(calls, agent.turn("caller", *calls).received, needs, strict=True):
        for signs in wanted:
            holds = any(sign in text for sign in signs)
            expect(text, f"the text that the model got from {tool}").satisfies(holds, f"it to hold {show(signs[0])}")


@clause("turn.no-self-match")
def test_a_search_does_not_find_itself(agent: Agent) -> None:
    agent.given(stored("other", says="lunch"))
    [text] = agent.turn("caller", (SEARCH, {"query": "kumquat"})).received
    expect(text, "the result for a word that is only in the call").lacks(agent.world.id_of("caller"))


@clause("turn.no-crowding")
def test_earlier_results_do_not_crowd_out_the_original(agent: Agent) -> None:
    agent.given(stored("original", says="we settled on the kumquat design after a long debate about its many merits"))
    search = (SEARCH, {"query": "kumquat", "limit": 1})
    agent.turn("earlier", search)
    [text] = agent.turn("caller", search).received
    is_first = agent.world.id_of("original") in text and agent.world.id_of("earlier") not in text
    expect(text, "the one hit, after an earlier search for the word").satisfies(is_first, "the original session")


@clause("turn.read-fits")
def test_a_default_read_arrives_whole(agent: Agent) -> None:
    agent.given(
        stored("long", says=[f"event {number} " + 'a "quoted" 池 line\n' * 150 + "end" for number in range(60)])
    )
    rendered = agent.call(READ, sessionId="long").text
    [text] = agent.turn("caller", (READ, {"sessionId": "long"})).received
    # Not compared for equality: a result may hold a clock reading.
    expect(len(text), "the characters that reached the model").is_between(len(rendered) - 200, len(rendered) + 2000)
    expect(text, "the text that the model got").includes("event 59 ")
