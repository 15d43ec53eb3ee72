"""dsh-conform try."""

import argparse
import contextlib
import difflib
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.panel import Panel

from dsh_conformance.commands.defaults import subject_here
from dsh_conformance.commands.notices import give_notices
from dsh_conformance.commands.progress import announce
from dsh_conformance.contract.expect import Violation
from dsh_conformance.drivers.activation import gist
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.driver import Driver
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.tools import Tools
from dsh_conformance.drivers.transcript import describe_session
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import UsageError
from dsh_conformance.harness import servers
from dsh_conformance.harness.dialect import WATCHED
from dsh_conformance.harness.harness import HarnessDown, Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.harness.replies import ServiceCall
from dsh_conformance.modes import Mode
from dsh_conformance.report.terminal import Terminal, plain
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.judging import own_frames
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.cases import with_session_ids
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.model import STOCK, Subject
from dsh_conformance.subject.prepare import config_for, prepare
from dsh_conformance.subject.tool import Tool
from dsh_fixtures.corpus import Session
from dsh_fixtures.named import SAMPLES

LONGEST_LINE = 100_000


def run(options: argparse.Namespace) -> int:
    named, name, arguments = split(options.words)
    config = config_for(named, options.config)
    give_notices(named, config, not options.no_pack)
    sessions = sessions_of(config, options.case)
    with scratch_folder() as scratch, servers.running(config.servers, scratch) as addresses:
        subject = prepare(named, config, scratch, pack=not options.no_pack)
        runtime = find_runtime(options.dsh, scratch, announce)
        setup = Setup(
            runtime, subject, scratch, options.open_at or usual_mode(subject), allow_version=options.allow_version
        )
        screen = Screen(Cleaner(passed_on(config.pass_env).values(), scratch))
        with contextlib.closing(Rig(setup, Host(options.timeout, servers=addresses))) as rig:
            try:
                driver = seeded(rig, sessions, name)
                return call(driver, name, arguments, screen) if name else describe(driver, screen)
            except Violation as violation:
                screen.show("Failed", [str(violation)], "red")
            except HarnessDown as down:
                screen.show("Failed", [str(down), gist(down.stderr), *own_frames(down.stderr)], "red")
    return 1


def split(words: Sequence[str]) -> tuple[str | None, str | None, Any]:
    """The subject, the tool and its arguments. A word that stands alone is a tool unless it can only be a subject."""
    *named, last = words or [""]
    arguments: Any = {}
    if len(words) == 3 or last.lstrip().startswith(("{", "[")):
        try:
            arguments = json.loads(last)
        except json.JSONDecodeError as error:
            raise UsageError(
                f"""the arguments must be JSON, such as '{{"query": "nginx"}}'; see character {error.pos + 1}"""
            ) from None
    else:
        named = list(words)
    if len(named) == 1 and len(words) == 1 and (last == STOCK or Path(last).exists() or not re.fullmatch(r"\w+", last)):
        return last, None, arguments
    if len(named) > 2 or (words and not named) or not isinstance(arguments, dict | list):
        raise UsageError("give [SUBJECT] [TOOL [JSON]], with the JSON as one quoted word")
    return named[0] if len(named) == 2 else subject_here(), named[-1] if named else None, arguments


def sessions_of(config: Config, case_name: str | None) -> Sequence[Session]:
    cases = {case.name: case for case in config.case}
    if case_name is not None and case_name not in cases:
        raise UsageError(f"the config has no case {case_name!r}; it has {', '.join(cases) or 'none'}")
    return SAMPLES if case_name is None else cases[case_name].corpus


def usual_mode(subject: Subject) -> Mode | None:
    """A backend is of no use with its index off."""
    modes = subject.modes()
    return next(iter(modes[-1:] if subject.means_to_replace("sessionQuery") else modes), None)


class Screen:
    def __init__(self, cleaner: Cleaner) -> None:
        self._cleaner, self._terminal = cleaner, Terminal()

    def show(self, title: str, texts: Sequence[str], style: str = "dim") -> None:
        """Inside a frame, so that no line of the subject's can begin a workflow command."""
        lines = [self._cleaner.line(line.expandtabs(), LONGEST_LINE) for text in texts for line in text.split("\n")]
        if lines:
            self._terminal.print(Panel(plain("\n".join(lines)), title=title, title_align="left", border_style=style))


def seeded(rig: Rig, sessions: Sequence[Session], name: str | None) -> Driver:
    if problem := rig.activation.problem:
        raise Violation("the subject", "it to be active", problem)
    tools = [tool.name for tool in rig.activation.tools]
    methods = WATCHED["sessionQuery"] if rig.activation.answers_as("sessionQuery") else ()
    if name and name not in tools and not methods:
        nearest = "".join(f"; did you mean {each!r}?" for each in difflib.get_close_matches(name, tools, 1, 0))
        raise UsageError(f"the subject has no tool {name!r}{nearest}")
    rig.begin("try")
    driver = Backend(rig) if methods and name not in tools else Tools(rig)
    driver.given(*sessions)
    if isinstance(driver, Tools) and name:
        rig.rows.reconfigure()  # A tool may read the store only as it starts.
    return driver


def describe(driver: Driver, screen: Screen) -> int:
    activation, world = driver.rig.activation, driver.world
    screen.show(
        "Sessions", [f"{world.id_of(each.name)}\n  {describe_session(each)}" for each in driver.rig.transcript.corpus]
    )
    screen.show("Tools, as the model is offered them", [signature(tool) for tool in activation.tools], "green")
    if activation.answers_as("sessionQuery"):
        screen.show("Methods of sessionQuery", [", ".join(WATCHED["sessionQuery"])], "green")
    screen.show("Log", [activation.messages] if activation.messages else [])
    announce("In the JSON of a call, {NAME} stands for a session's id.")
    return 0


def signature(tool: Tool) -> str:
    arguments = [
        f"  {name}{'?' * (name not in tool.required)}: {schema.get('type', 'any')}  {schema.get('description', '')}"
        for name, schema in tool.arguments.items()
    ]
    return "\n".join([f"{tool.name}: {tool.description}", *arguments])


def call(driver: Driver, name: str, arguments: Any, screen: Screen) -> int:
    rig, world = driver.rig, driver.world
    if isinstance(driver, Backend):
        named = with_session_ids(arguments, {each: each for each in world.sessions})
        outcome = driver.call(name, *(named if isinstance(named, list) else [named] * bool(named)))
        text = json.dumps(outcome.error or outcome.value, ensure_ascii=False, indent=2)
        title, is_error, calls, seconds = "The answer", bool(outcome.error), outcome.calls, outcome.seconds
    else:
        assert isinstance(driver, Tools)
        if not isinstance(arguments, dict):
            raise UsageError("a tool's arguments must be a JSON object")
        answer = driver.call(name, **with_session_ids(arguments, {each: world.id_of(each) for each in world.sessions}))
        text = answer.text
        title, is_error, calls, seconds = "What the model sees", bool(answer.error), answer.calls, answer.seconds
    rig.harness.flush_output()
    screen.show("Service calls", tallied(calls))
    screen.show("Log", rig.transcript.log)
    screen.show("On stdout", rig.harness.process.stdout.text.splitlines())
    screen.show("Stack", own_frames(rig.transcript.stack or ""))
    facts = f"{len(text):,} characters, {seconds * 1000:.0f} ms, openAt {rig.setup.open_at or 'as the subject has it'}"
    screen.show(f"{title} ({facts})", [text], "red" if is_error else "green")
    return int(is_error)


def tallied(calls: Sequence[ServiceCall]) -> list[str]:
    counts = Counter(f"{call.service}.{call.method}" + f" → {call.failure}" * bool(call.failure) for call in calls)
    return [f"{count:4} × {described}" for described, count in counts.items()]
