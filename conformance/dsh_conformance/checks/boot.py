import re
import time
from collections import Counter
from pathlib import Path

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import expect_readable_caller
from dsh_conformance.contract.contracts import Role
from dsh_conformance.contract.expect import NotApplicable, Violation, expect, reporting_to
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers import traces
from dsh_conformance.drivers.activation import Activation, gist
from dsh_conformance.drivers.backend import Query
from dsh_conformance.drivers.calls import NotRun
from dsh_conformance.drivers.discovery import brings_back, past_session
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.harness.process import started_by
from dsh_conformance.subject.tool import Tool
from dsh_fixtures.corpus import CALLER, live, resumed, stored

NAMES = ("past", "open", "reopened")
# What Node lists for a read or write that is merely under way.
PASSING = re.compile(r"Req|Immediate|FileHandle")


def seed(anything: SearchTool | Query) -> None:
    # A storage subject cannot be given a clean store, so it is given no live session that a later check would meet.
    kinds = (stored, stored, stored) if isinstance(anything, Storage) else (stored, live, resumed)
    try:
        with reporting_to(None):
            anything.given(*(kind(name, says="rotate nginx") for kind, name in zip(kinds, NAMES, strict=True)))
    except Violation as violation:  # Another clause is about that.
        raise NotRun(f"not checked: the subject could not be given sessions; {violation}") from None


def exercise(anything: SearchTool | Query) -> None:
    seed(anything)
    anything.exercise(NAMES, "nginx")


@clause("boot.stays-up")
def test_harness_survives_use(anything: SearchTool | Query) -> None:
    """A crash or a hang during any other check is charged to this clause too."""
    exercise(anything)
    time.sleep(0.05)
    anything.rig.probe.tools()


def without_service(rig: Rig, survey: Survey) -> list[str]:
    """The subject's tools on a profile with no sessionQuery."""
    activation = rig.activation
    if activation.down:
        # Harness 0.1 refuses to run with a pending or failed row. That is its way of failing closed.
        if "plugin tree failed to load" not in activation.down.stderr:
            raise activation.down
        return []
    # Long enough for a plugin that registers late to have done so.
    return poll(
        lambda: [name for name in activation.tools_now() if name in survey.promised_tools], 0.1 + 2 * survey.late_by
    )


def works(tool: SearchTool) -> bool:
    tool.given(past_session())
    return brings_back(tool, "past", tool.time_left)


@clause("boot.fails-closed")
def test_no_dead_tool_without_the_service(tool: SearchTool, role: Role, survey: Survey) -> None:
    if registered := [name for name in without_service(tool.rig, survey) if name in role.tools]:
        still_works = tool.surface.tool in registered and not tool.rig.activation.problem and works(tool)
        expect(registered, "the tools registered on a profile with no sessionQuery").satisfies(
            still_works, "none, or a search that works without it"
        )


def names_the_service(activation: Activation) -> bool:
    if not activation.down:
        activation.refresh()
    return bool(re.search(r"session.?query", activation.messages.replace(activation.subject.manifest.name, ""), re.I))


@clause("boot.names-missing-service")
def test_a_warning_names_the_service(rig: Rig, survey: Survey) -> None:
    if set(without_service(rig, survey)) == set(survey.promised_tools):
        raise NotApplicable("the tools are registered all the same; see boot.fails-closed")
    named = poll(lambda: names_the_service(rig.activation), rig.patience)
    expect(gist(rig.activation.messages), "the warnings on a profile with no sessionQuery").satisfies(
        named, "one that names it"
    )


def is_sound_schema(tool: Tool) -> bool:
    schema = tool.parameters if isinstance(tool.parameters, dict) else {}
    listed, required = schema.get("properties", {}), schema.get("required", [])
    if schema.get("type") != "object" or not isinstance(listed, dict) or not isinstance(required, list):
        return False
    # `required: true` on an argument is the shorthand of defineTool, which a model's API refuses.
    is_plain = all(isinstance(each, dict) and each.get("required") is not True for each in listed.values())
    return is_plain and all(isinstance(name, str) and name in listed for name in required)


@clause("boot.tool-schemas")
def test_the_model_is_told_the_arguments(rig: Rig, survey: Survey) -> None:
    for tool in rig.activation.tools:
        parameters = expect(tool.parameters, f"the parameters of {tool.name}")
        parameters.satisfies(is_sound_schema(tool), 'a JSON Schema of `"type": "object"`')
        taken = [name for role in survey.roles for name in role.arguments_of(tool.name)]
        unlisted = [name for name in dict.fromkeys(taken) if name not in tool.arguments]
        parameters.satisfies(not unlisted, f"it to list {', '.join(unlisted)}")


@clause("boot.read-only")
def test_calls_leave_the_store_alone(anything: SearchTool | Query) -> None:
    seed(anything)
    anything.world.add(stored("damaged", says="nginx"))
    probe, store, caller = anything.rig.probe, anything.rig.harness.home.store, anything.world.id_of(CALLER)
    for damage in (False, True):  # A reader may be tempted to repair or remove what it cannot read.
        if damage:
            anything.world.corrupt("damaged")
        before = probe.list_files(store)
        anything.exercise((*NAMES, "damaged"), "nginx")
        after = probe.list_files(store)
        changed = [Path(path) for path in before | after if before.get(path) != after.get(path) and caller not in path]
        shown = [f"{anything.world.named(path.parent.name)}/{path.name}" for path in changed]
        expect(shown, "files that changed in the store").holds_exactly([])
    if isinstance(anything, SearchTool):
        expect_readable_caller(anything)
    traces.expect_no_writes(anything.rig)


@clause("boot.quiet-stdout")
def test_nothing_on_stdout(anything: SearchTool | Query) -> None:
    exercise(anything)
    traces.expect_quiet_stdout(anything.rig)


@clause("boot.no-stray-files")
def test_no_file_outside_the_config(anything: SearchTool | Query) -> None:
    exercise(anything)
    traces.expect_no_stray_files(anything.rig, in_packages=True)


def expect_tools_to_follow(tool: SearchTool, row_ids: list[str], what: str, may_stay: bool = False) -> None:
    rig, rows = tool.rig, tool.rig.rows
    worked = works(tool)
    for _ in range(2):
        rig.transcript.note(f"dispose of {what}")
        rows.stop(*row_ids)
        if not (may_stay and rows.registered_tools() == rows.tools and brings_back(tool, "past")):
            poll(lambda: not rows.registered_tools(), rig.patience)
            expect(rows.registered_tools(), f"the tools once {what} is gone").is_empty()
        rig.transcript.note(f"bring {what} back")
        expect(rows.restart(*row_ids), "errors of the restart").is_empty()
        rows.expect_tools(f"once {what} is back")
        if worked and not brings_back(tool, "past", rig.patience):
            raise Violation(f"the answer once {what} is back", "the session found before", str(rig.transcript.answer))


@clause("boot.follows-plugin")
def test_tools_follow_the_plugin(tool: SearchTool) -> None:
    expect_tools_to_follow(tool, tool.rig.rows.of_subject, "the plugin")


@clause("boot.follows-service")
def test_tools_follow_the_service(tool: SearchTool) -> None:
    expect_tools_to_follow(tool, [tool.rig.rows.provider_of("sessionQuery")], "sessionQuery", may_stay=True)


@clause("boot.clean-dispose")
def test_nothing_outlives_dispose(anything: SearchTool | Query) -> None:
    rig, harness = anything.rig, anything.rig.harness

    def running() -> Counter[str]:
        return Counter(kind for kind in harness.probe.running() if not PASSING.search(kind))

    def left_over() -> list[str]:
        return [*(running() - without_subject).elements(), *started_by(harness.process.pid, harness.home.root)]

    rig.rows.stop(*rig.rows.of_subject)
    without_subject = running()
    rig.rows.restart(*rig.rows.of_subject)
    rig.rows.await_tools()
    exercise(anything)
    rig.transcript.note("dispose of the subject")
    rig.rows.stop(*rig.rows.of_subject)
    poll(lambda: not left_over(), rig.patience)
    expect(left_over(), "what is still running").is_empty()
