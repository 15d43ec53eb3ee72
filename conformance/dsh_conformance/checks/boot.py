import os
import re
import time
from collections import Counter
from pathlib import Path

from dsh_conformance.checks import clause
from dsh_conformance.contract.contracts import Role
from dsh_conformance.contract.expect import NotApplicable, Violation, expect
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.activation import Activation, gist
from dsh_conformance.drivers.backend import Query
from dsh_conformance.drivers.discovery import brings_back, past_session
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.harness.process import started_by
from dsh_conformance.subject.patch import leaves
from dsh_fixtures.corpus import live, resumed, stored

NAMES = ("past", "open", "reopened")
# What Node lists for a read or write that is merely under way.
PASSING = re.compile(r"Req|Immediate|FileHandle")


def seed(anything: SearchTool | Query) -> None:
    # A storage subject cannot be given a clean store, so it is given no live session that a later check would meet.
    kinds = (stored, stored, stored) if isinstance(anything, Storage) else (stored, live, resumed)
    anything.given(*(kind(name, says="rotate the nginx certificate") for kind, name in zip(kinds, NAMES, strict=True)))


def exercise(anything: SearchTool | Query) -> None:
    seed(anything)
    anything.exercise(NAMES, "nginx")


def ensure_exercised(anything: SearchTool | Query, role: Role) -> None:
    """For what leaves a trace that lasts as long as the process, so that the calls of earlier checks count too."""
    if role.contract not in anything.rig.activation.exercised:
        exercise(anything)
        anything.rig.activation.exercised.add(role.contract)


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


@clause("boot.read-only")
def test_calls_leave_the_store_alone(anything: SearchTool | Query) -> None:
    seed(anything)
    anything.world.add(stored("damaged", says="nginx"))
    harness = anything.rig.harness
    for damage in (False, True):  # A reader may be tempted to repair or remove what it cannot read.
        if damage:
            anything.world.corrupt("damaged")
        before = harness.probe.list_files(harness.home.store)
        anything.exercise((*NAMES, "damaged"), "nginx")
        after = harness.probe.list_files(harness.home.store)
        changed = [
            os.path.relpath(path, harness.home.store) for path in before | after if before.get(path) != after.get(path)
        ]
        expect(sorted(changed), "files that changed in the store").is_empty()
    writes = [f"{call.method} during {during}" for call, during in anything.rig.calls.writes]
    expect(writes[:3], "changes to sessions, in this check or an earlier one").is_empty()


@clause("boot.quiet-stdout")
def test_nothing_on_stdout(anything: SearchTool | Query, role: Role) -> None:
    ensure_exercised(anything, role)
    anything.rig.harness.flush_output()
    expect(anything.rig.harness.process.stdout.text, "the output on stdout").is_empty()


@clause("boot.no-stray-files")
def test_no_file_outside_the_config(anything: SearchTool | Query, role: Role) -> None:
    ensure_exercised(anything, role)
    rig, harness = anything.rig, anything.rig.harness
    named = [*leaves(rig.rows.evaluated_config(rig.rows.of_subject)), *rig.subject.config.env.values()]
    # A name also covers its neighbours with a suffix, such as SQLite's -wal file.
    allowed = tuple(
        os.path.normpath(harness.home.workspace / value) for value in named if isinstance(value, str) and value
    )
    files = harness.probe.list_files(harness.home.root, harness.home.own_files)
    written = [path for path, (_, changed) in files.items() if harness.prepared_at < changed / 1000 <= time.time()]
    stray = [Path(path).relative_to(harness.home.root).as_posix() for path in written if not path.startswith(allowed)]
    expect(sorted(stray), "files written outside the config's paths").is_empty()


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
