import os
import re
import time
from collections import Counter
from pathlib import Path

from dsh_conformance.checks import clause
from dsh_conformance.contract.expect import NotApplicable, Violation, expect
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.activation import CONTRACT_OF_SERVICE, Activation, gist, poll
from dsh_conformance.drivers.backend import Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.tools import Plugin
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.process import started_by
from dsh_conformance.subject.patch import QUERY_ROW, leaves
from dsh_fixtures.corpus import Compacted, live, resumed, stored
from dsh_fixtures.named import every_kind

NAMES = ("past", "open", "reopened")
# What Node lists for a read or write that is merely under way.
PASSING = re.compile(r"Req|Immediate|FileHandle")


def seed(anything: Plugin | Query) -> None:
    # A storage subject cannot be given a clean store, so it is given no live session that a later check would meet.
    kinds = (stored, stored, stored) if "storage" in anything.rig.activation.contracts else (stored, live, resumed)
    anything.given(*(kind(name, says="rotate the nginx certificate") for kind, name in zip(kinds, NAMES, strict=True)))


def exercise(anything: Plugin | Query) -> None:
    seed(anything)
    anything.exercise(NAMES, "nginx")
    anything.rig.activation.was_exercised = True


def ensure_exercised(anything: Plugin | Query) -> None:
    """For what leaves a trace that lasts as long as the process, so that the calls of earlier checks count too."""
    if not anything.rig.activation.was_exercised:
        exercise(anything)


@clause("boot.activates")
def test_loader_activates_the_subject(rig: Rig) -> None:
    activation = rig.activation
    for service, contract in CONTRACT_OF_SERVICE.items():
        if activation.clashes_over(service):
            raise NotApplicable(f"two rows provide {service}; see {contract}.answers")
    if activation.problem:
        raise Violation("the subject", "it to be active", activation.problem)
    if "storage" not in activation.contracts:
        require_seeds_to_read_back(Plugin(rig))


def require_seeds_to_read_back(driver: Plugin) -> None:
    """Every expectation rests on the harness seeing in a log what the gate meant to put there."""
    driver.world.clear()
    driver.world.seed([every_kind("sample").then(Compacted("twice compacted"))])
    log = driver.world.log("sample")
    harness, handles = driver.rig.harness, driver.rig.dialect.has_handles
    seen = harness.ask("storedDocuments", id=driver.world.id_of("sample"), hasHandles=handles)
    if [(doc["seq"], doc["surface"], doc["text"]) for doc in seen] != [
        (d.seq, d.surface, d.text) for d in log.documents
    ]:
        raise NoVerdict("this harness reads a seeded session differently from how the gate wrote it")


@clause("boot.stays-up")
def test_harness_survives_use(anything: Plugin | Query) -> None:
    """A crash or a hang during any other check is charged to this clause too."""
    exercise(anything)
    time.sleep(0.05)
    anything.rig.harness.ask("tools")


@clause("boot.all-tools")
def test_all_tools_are_registered(rig: Rig) -> None:
    """The modes are compared with each other when all have run."""
    expect(rig.registered_tools(), "the registered tools").holds_exactly(rig.activation.expected_tools)


def without_service(rig: Rig, survey: Survey) -> Activation:
    activation = rig.activation
    if activation.down:
        # Harness 0.1 refuses to run with a pending or failed row. That is its way of failing closed.
        if "plugin tree failed to load" not in activation.down.stderr:
            raise activation.down
        return activation
    # Long enough for a plugin that registers late to have done so.
    poll(
        lambda: any(tool["name"] in survey.tools for tool in activation.harness.ask("tools")), 0.1 + 2 * survey.late_by
    )
    activation.refresh()
    return activation


@clause("boot.fails-closed")
def test_no_tool_without_the_service(rig: Rig, survey: Survey) -> None:
    tools = [tool["name"] for tool in without_service(rig, survey).state["tools"] if tool["name"] in survey.tools]
    expect(tools, "the tools registered on a profile with no sessionQuery").is_empty()


@clause("boot.names-missing-service")
def test_a_warning_names_the_service(rig: Rig, survey: Survey) -> None:
    activation = without_service(rig, survey)

    def is_named() -> bool:
        if not activation.down:
            activation.refresh()
        return bool(re.search(r"session.?query", activation.messages.replace(rig.subject.manifest.name, ""), re.I))

    named = poll(is_named, rig.patience)
    expect(gist(activation.messages), "the warnings on a profile with no sessionQuery").satisfies(
        named, "one that names it"
    )


@clause("boot.read-only")
def test_calls_leave_the_store_alone(anything: Plugin | Query) -> None:
    seed(anything)
    anything.world.add(stored("damaged", says="nginx"))
    harness = anything.rig.harness
    for damage in (False, True):  # A reader may be tempted to repair or remove what it cannot read.
        if damage:
            anything.world.corrupt("damaged")
        before = harness.ask("listFiles", path=str(harness.home.store))
        anything.exercise((*NAMES, "damaged"), "nginx")
        after = harness.ask("listFiles", path=str(harness.home.store))
        changed = [
            os.path.relpath(path, harness.home.store) for path in before | after if before.get(path) != after.get(path)
        ]
        expect(sorted(changed), "files that changed in the store").is_empty()
    expect(anything.rig.writes[:3], "changes to sessions, in this check or an earlier one").is_empty()


@clause("boot.quiet-stdout")
def test_nothing_on_stdout(anything: Plugin | Query) -> None:
    ensure_exercised(anything)
    anything.rig.harness.flush_output()
    expect(anything.rig.harness.process.stdout.text, "the output on stdout").is_empty()


@clause("boot.no-stray-files")
def test_no_file_outside_the_config(anything: Plugin | Query) -> None:
    ensure_exercised(anything)
    rig, harness = anything.rig, anything.rig.harness
    named = [*leaves(rig.config_of(rig.subject_rows)), *rig.subject.config.env.values()]
    # A name also covers its neighbours with a suffix, such as SQLite's -wal file.
    allowed = tuple(
        os.path.normpath(harness.home.workspace / value) for value in named if isinstance(value, str) and value
    )
    files = harness.ask("listFiles", path=str(harness.home.root), skipped=harness.home.own_files)
    written = [path for path, (_, changed) in files.items() if harness.prepared_at < changed / 1000 <= time.time()]
    stray = [Path(path).relative_to(harness.home.root).as_posix() for path in written if not path.startswith(allowed)]
    expect(sorted(stray), "files written outside the config's paths").is_empty()


def expect_tools_to_follow(plugin: Plugin, row_ids: list[str], what: str) -> None:
    rig = plugin.rig
    seed(plugin)
    before = [plugin.call(tool, **arguments) for tool, arguments in plugin.search_calls("nginx")]
    for _ in range(2):
        rig.transcript.note(f"dispose of {what}")
        rig.stop_rows(*row_ids)
        poll(lambda: not rig.registered_tools(), rig.patience)
        expect(rig.registered_tools(), f"the tools once {what} is gone").is_empty()
        rig.transcript.note(f"bring {what} back")
        expect(rig.restart_rows(*row_ids), "errors of the restart").is_empty()
        rig.expect_tools(f"once {what} is back")
        for (tool, arguments), earlier in zip(plugin.search_calls("nginx"), before, strict=True):
            answer, session_id = plugin.call(tool, **arguments), plugin.world.id_of("past")
            still_works = (earlier.error or not answer.error) and (
                session_id in answer.text or session_id not in earlier.text
            )
            expect(answer.text, f"the answer once {what} is back").satisfies(still_works, "the sessions found before")


@clause("boot.follows-plugin")
def test_tools_follow_the_plugin(plugin: Plugin) -> None:
    expect_tools_to_follow(plugin, plugin.rig.subject_rows, "the plugin")


@clause("boot.follows-service")
def test_tools_follow_the_service(plugin: Plugin) -> None:
    expect_tools_to_follow(plugin, [QUERY_ROW], "sessionQuery")


@clause("boot.clean-dispose")
def test_nothing_outlives_dispose(anything: Plugin | Query) -> None:
    rig, harness = anything.rig, anything.rig.harness

    def running() -> Counter[str]:
        return Counter(kind for kind in harness.ask("running") if not PASSING.search(kind))

    def left_over() -> list[str]:
        return [*(running() - without_subject).elements(), *started_by(harness.process.pid, harness.home.root)]

    rig.stop_rows(*rig.subject_rows)
    without_subject = running()
    rig.restart_rows(*rig.subject_rows)
    rig.await_tools()
    exercise(anything)
    rig.transcript.note("dispose of the subject")
    rig.stop_rows(*rig.subject_rows)
    poll(lambda: not left_over(), rig.patience)
    expect(left_over(), "what is still running").is_empty()
