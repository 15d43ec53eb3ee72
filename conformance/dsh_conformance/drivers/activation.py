"""Boots a subject, and finds out whether the loader took it and which contracts it is under."""

import codecs
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from dsh_conformance.contract.survey import Survey
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.channel import Json
from dsh_conformance.harness.harness import Harness, HarnessDown, Host
from dsh_conformance.harness.profile import Setup
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import QUERY_ROW, config_of

T = TypeVar("T")
SEARCH, LIST, READ = SESSION_TOOLS = ("agent_session_search", "agent_session_list", "agent_session_read")
TEXT_SEARCH = "session_search"
CONTRACT_OF_SERVICE = {"sessionPersistence": "storage", "sessionQuery": "backend"}
PENDING, ACTIVE = 0, 2


@dataclass
class Activation:
    harness: Harness
    state: Json = field(default_factory=lambda: {"rows": [], "tools": [], "providers": {}, "warnings": []})
    down: HarnessDown | None = None
    was_exercised: bool = False
    late_by: float = 0  # How long after the loader had settled the last tool came.

    @property
    def subject(self) -> Subject:
        assert self.harness.setup.subject
        return self.harness.setup.subject

    @property
    def rows(self) -> list[Json]:
        """The subject's rows, as the loader has them."""
        if self.subject.is_stock:
            return [row for row in self.state["rows"] if row["id"] == QUERY_ROW]
        ids = {row.get("id") for row in self.subject.rows}
        unnamed = tuple(str(row.get("name")).lstrip(".") for row in self.subject.rows if "id" not in row)
        return [row for row in self.state["rows"] if row["id"] in ids or str(row.get("name")).endswith(unnamed)]

    @property
    def messages(self) -> str:
        """All that the harness and the subject have warned of."""
        return "\n".join([self.harness.process.stderr.text, *self.state["warnings"]]).strip()

    def answers_as(self, service: str) -> bool:
        provider = self.state["providers"].get(service)
        stock_code = "@deepseek-ai/dsh-" + str(provider)
        return any(row["id"] == provider and (row["name"] != stock_code or self.subject.is_stock) for row in self.rows)

    def clashes_over(self, service: str) -> bool:
        """Whether two rows tried to provide the service. Which of them lost is a race."""
        errors = [self.messages, *(row.get("error", "") for row in self.state["rows"])]
        return any(f'service "{service}" has been registered' in error for error in errors)

    @property
    def tool_contracts(self) -> list[str]:
        tools = {tool["name"]: tool for tool in self.state["tools"]}
        declared = self.subject.config.any_tool
        found = {
            "session-tools": any(name in tools for name in SESSION_TOOLS if not declared or name != declared.name),
            # The harness has a tool of that name too, with no `limit`.
            "text-tool": "limit" in (tools.get(TEXT_SEARCH, {}).get("parameters") or {}).get("properties", {})
            and not (declared and declared.name == TEXT_SEARCH),
            "any-tool": declared is not None,
        }
        return [contract for contract, applies in found.items() if applies]

    @property
    def expected_tools(self) -> list[str]:
        declared = self.subject.config.any_tool
        names = {
            "session-tools": SESSION_TOOLS,
            "text-tool": [TEXT_SEARCH],
            "any-tool": [declared.name] if declared else [],
        }
        return list(dict.fromkeys(name for contract in self.tool_contracts for name in names[contract]))

    @property
    def missing_tools(self) -> list[str]:
        return [name for name in self.expected_tools if name not in {tool["name"] for tool in self.state["tools"]}]

    @property
    def contracts(self) -> list[str]:
        """A subject that replaces a service is checked as that service alone: the other checks need the stock one."""
        for service, contract in CONTRACT_OF_SERVICE.items():
            if self.subject.means_to_replace(service) or self.answers_as(service) or self.clashes_over(service):
                return [contract]
        looks_like_backend = any("openAt" in config_of(row) for row in self.subject.rows)
        return self.tool_contracts or (["backend"] if looks_like_backend else [])

    @cached_property
    def problem(self) -> str | None:
        """Why the boot did not leave the subject active, if it did not."""
        subject = self.subject
        if not subject.is_stock and not subject.manifest.patch_files:
            return "package.json names no patch, so dsh mounts nothing"
        if subject.patch_problem:
            return subject.patch_problem
        if self.down:
            return f"{self.down}: {gist(self.down.stderr)}".removesuffix(": ")
        if subject.rows and not self.rows:
            if subject.folder and (subject.folder / "package.json").read_bytes().startswith(codecs.BOM_UTF8):
                return "dsh skipped the bundle: its package.json starts with a byte order mark, which only npm accepts"
            return f"dsh skipped the bundle: {gist(self.messages)}"
        for row in self.state["rows"]:
            if row.get("error") and subject.config_given_to(row["id"]) is not None:
                return f"its patch replaces the whole config of row {row['id']}, which then fails: {row['error']}"
        enabled = [row for row in self.rows if not row["disabled"]]
        for row in enabled:
            if row.get("state") == PENDING:
                return f"row {row['id']} is pending: it waits for {', '.join(row['missing'])}"
            if row.get("state") != ACTIVE:
                return f"row {row['id']} failed: {row.get('error') or gist(self.messages)}"
        if not enabled and not any(map(subject.means_to_replace, CONTRACT_OF_SERVICE)):
            return f"the patch inserts no enabled row. {gist(self.messages)}".strip()
        return None

    @property
    def survey(self) -> Survey:
        registered = [name for name in self.expected_tools if name not in self.missing_tools]
        stock_profile = self.harness.setup.stock_profile
        unchecked = [contract for contract in self.tool_contracts if contract not in self.contracts]
        return Survey(
            contracts=self.contracts,
            unchecked=unchecked,
            tools=registered,
            late_by=self.late_by,
            stock_profile=stock_profile,
        )

    def refresh(self) -> None:
        self.state = self.harness.ask("state")

    def refresh_tools(self) -> None:
        self.state["tools"] = self.harness.ask("tools")

    def await_tools(self, patience: float) -> None:
        """Waits for tools that are registered after `apply` has returned."""
        started = time.monotonic()

        def complete() -> bool:
            self.refresh_tools()
            return bool(self.expected_tools) and not self.missing_tools

        if not complete() and poll(complete, patience):
            self.late_by = time.monotonic() - started
            time.sleep(0.25)  # One late tool may be followed by another.
        self.refresh()


def poll(condition: Callable[[], T], patience: float) -> T:
    """The condition's first true value, or its last one when the time is up."""
    deadline, pause = time.monotonic() + patience, 0.002
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
    return value


def gist(stderr: str) -> str:
    """The first lines, without stack frames."""
    lines = [
        line.strip()
        for line in stderr.splitlines()
        if not re.match(r"\s*(at |$)|.*(ExperimentalWarning|trace-warnings)", line)
    ]
    return " ".join(lines[:4])


def patience_of(host: Host) -> float:
    """How long to wait for something that a legal subject may do a little later."""
    return host.timeout / 6


def boot(setup: Setup, host: Host) -> Activation:
    activation = Activation(Harness(setup, host))
    try:
        activation.harness.start()
        activation.harness.flush_output()
        activation.refresh()
        waits_for_tools = setup.subject and not setup.without_query and not activation.problem
        if waits_for_tools and not set(activation.contracts) & set(CONTRACT_OF_SERVICE.values()):
            activation.await_tools(patience_of(host))
    except HarnessDown as down:
        return replace(activation, down=down)
    return activation


def activate(setup: Setup, host: Host) -> Activation:
    """Boots on the small profile, and moves to the stock one if the subject may need more of it."""
    activation = boot(setup, host)
    hung = activation.down and activation.down.hung
    was_mounted = activation.rows or activation.down
    clashes = any(map(activation.clashes_over, CONTRACT_OF_SERVICE))
    is_idle = activation.problem or not activation.contracts or activation.missing_tools
    if is_idle and was_mounted and not (hung or clashes or setup.stock_profile or setup.without_query):
        activation.harness.close()
        activation = boot(replace(setup, stock_profile=True), host)
    if activation.problem and not setup.without_query and (activation.down or activation.subject.is_stock):
        require_working_harness(activation)
    return activation


def require_working_harness(failed: Activation) -> None:
    """Blame needs a control: the same boot without the subject."""
    control = boot(replace(failed.harness.setup, subject=None), failed.harness.host)
    control.harness.close()
    if control.down or failed.subject.is_stock:
        cause = f"{control.down}: {gist(control.down.stderr)}" if control.down else failed.problem
        failed.harness.close()
        raise NoVerdict(f"dsh {control.harness.setup.runtime.label} does not start, even without the subject: {cause}")
