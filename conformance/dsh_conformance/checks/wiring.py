"""The checks without which no other would mean anything. They run whatever is selected."""

import difflib

from dsh_conformance.checks import clause
from dsh_conformance.contract.contracts import ANY_TOOL, SERVICES, SESSION_TOOLS, STORAGE, Role
from dsh_conformance.contract.expect import NotApplicable, Violation, expect, show
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.world import World
from dsh_conformance.errors import NoVerdict
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.patch import STOCK_ROW_OF
from dsh_fixtures.corpus import Compacted, stored
from dsh_fixtures.named import every_kind


@clause("boot.activates")
def test_loader_activates_the_subject(rig: Rig) -> None:
    activation = rig.activation
    for service, contract in SERVICES.items():
        if activation.clashes_over(service):
            raise NotApplicable(f"two rows provide {service}; see {contract.name}.answers")
    if activation.problem:
        raise Violation("the subject", "it to be active", activation.problem)
    if rig.setup.sidelined_store or not activation.stands_for(STORAGE.service or ""):
        require_seeds_to_read_back(rig)
        if not activation.answers_as("sessionQuery") or rig.subject.is_stock:
            require_calls_to_be_seen(rig)


def require_seeds_to_read_back(rig: Rig) -> None:
    """Every expectation rests on the harness seeing in a log what the gate meant to put there."""
    world = World(rig)
    world.clear()
    world.seed([every_kind("sample").then(Compacted("twice compacted"))])
    seen = [(each["seq"], each["surface"], each["text"]) for each in rig.probe.stored_documents(world.id_of("sample"))]
    if seen != [(each.seq, each.surface, each.text) for each in world.log("sample").documents]:
        raise NoVerdict("this harness reads a seeded session differently from how the gate wrote it")


def require_calls_to_be_seen(rig: Rig) -> None:
    """Counts and faults rest on the names of the store's methods. Under other names, nothing would be counted."""
    query = Query(rig)
    query.world.clear()
    query.world.seed([stored("sample", says="hello")])
    calls = query.call("listSessions").calls + query.call("observeSession", "sample", {"projectionMode": "none"}).calls
    if not (any(call.is_listing for call in calls) and any(call.is_log_read for call in calls)):
        raise NoVerdict("the gate does not see the calls by which this harness lists its store and reads a log")


@clause("boot.registers")
def test_no_registration_throws(rig: Rig) -> None:
    activation = rig.activation
    if activation.problem:
        raise NotApplicable("the subject is not active")
    own, registered = {None, *(row.id for row in activation.rows)}, activation.tools_now()
    for refusal in rig.probe.state().refusals:
        if refusal.row in own and refusal.tool not in registered:  # A second try, in another form, is legal.
            rig.transcript.stack = str(refusal.stack)
            what = f"the registration of {refusal.tool or 'a tool'}"
            raise Violation(what, "it to succeed", f"the error {show(refusal.message)}")


def misspelling(config: Config, missing: list[str], registered: list[str]) -> str:
    """The gate cannot tell a mistyped name from a tool that a release has lost, so it fails and names the config."""
    for key, table in (("any_tool", config.any_tool), ("read_tool", config.read_tool)):
        if table and table.name and table.name in missing:
            nearest = difflib.get_close_matches(table.name, registered, n=1)
            guess = f"; did you mean {nearest[0]!r}?" if nearest else ""
            return f". The name {table.name!r} is from [{key}] in the config{guess}"
    return ""


@clause("boot.all-tools")
def test_all_tools_are_registered(rig: Rig, survey: Survey) -> None:
    registered = rig.activation.tools_now()
    if missing := [name for name in survey.promised_tools if name not in registered]:
        actual = (", ".join(registered) or "none") + misspelling(rig.subject.config, missing, registered)
        raise Violation("the registered tools", ", ".join(missing) + " among them", actual)
    late = [name for name in registered if name in SESSION_TOOLS.tools and name not in survey.tools]
    is_other_mode = rig.setup.open_at != survey.open_at
    expect(late if is_other_mode else [], "tools that are registered in this mode only").is_empty()
    if Role(ANY_TOOL.name) in survey.roles:
        tried = " ".join(survey.tried) or "no tool that speaks of searching"
        raise Violation("the contract any-tool, which the config pins", "a tool that brings back a planted word", tried)


def expect_to_answer_as(rig: Rig, service: str) -> None:
    activation, stock_row = rig.activation, STOCK_ROW_OF[service]
    provider = activation.state.providers.get(service)
    if activation.clashes_over(service):
        actual = f"a clash with the stock row {stock_row}, which is still enabled"
    elif not activation.answers_as(service):
        actual = f"the row {provider}" if provider else "no row at all"
    else:
        return
    wanted = f"the subject's row, after `{{id: {stock_row}, disabled: true}}` in its patch"
    raise Violation(f"what answers as {service}", wanted, actual)


@clause("backend.answers")
def test_the_backend_answers(rig: Rig) -> None:
    expect_to_answer_as(rig, "sessionQuery")


@clause("storage.answers")
def test_the_store_answers(rig: Rig) -> None:
    expect_to_answer_as(rig, "sessionPersistence")
