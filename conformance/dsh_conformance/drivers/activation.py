"""What one boot has left: whether the loader took the subject, and what the subject registered and provides."""

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property

from dsh_conformance.contract.contracts import SERVICES
from dsh_conformance.harness.harness import Harness, HarnessDown
from dsh_conformance.harness.replies import ACTIVE, PENDING, RowState, State
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import QUERY_ROW
from dsh_conformance.subject.tool import Tool

WRAPPER = re.compile(r"failed to (?:apply|import) loader entry \S+ \([^)]*\): ")


@dataclass
class Activation:
    harness: Harness
    state: State = field(default_factory=State)
    down: HarnessDown | None = None
    late_by: float = 0  # How long after the loader had settled the last tool came.

    @property
    def subject(self) -> Subject:
        assert self.harness.setup.subject
        return self.harness.setup.subject

    @property
    def rows(self) -> list[RowState]:
        """The subject's rows, as the loader has them."""
        if self.subject.is_stock:
            return [row for row in self.state.rows if row.id == QUERY_ROW]
        ids = {row.get("id") for row in self.subject.rows}
        unnamed = tuple(str(row.get("name")).lstrip(".") for row in self.subject.rows if "id" not in row)
        return [row for row in self.state.rows if row.id in ids or str(row.name).endswith(unnamed)]

    @property
    def tools(self) -> list[Tool]:
        """The subject's own, when last looked at."""
        return self._own(self.state.tools)

    @property
    def injects(self) -> set[str]:
        return {service for row in self.rows for service in row.injects}

    @property
    def awaits_service(self) -> bool:
        """Whether any part of the subject waits for a service. Harness 0.1 says so as it exits."""
        return any(row.missing for row in self.rows) or bool(self.down and "(waiting for service" in self.down.stderr)

    @property
    def messages(self) -> str:
        """All that the harness and the subject have warned of."""
        return "\n".join([self.harness.process.stderr.text, *self.state.warnings]).strip()

    def answers_as(self, service: str) -> bool:
        provider = self.state.providers.get(service)
        stock_code = f"@deepseek-ai/dsh-{provider}"
        return any(row.id == provider and (row.name != stock_code or self.subject.is_stock) for row in self.rows)

    def clashes_over(self, service: str) -> bool:
        """Whether two rows tried to provide the service. Which of them lost is a race."""
        errors = [self.messages, *(row.error or "" for row in self.state.rows)]
        return any(f'service "{service}" has been registered' in error for error in errors)

    def stands_for(self, service: str) -> bool:
        """Whether the subject replaces the service, or tries to."""
        return self.subject.means_to_replace(service) or self.answers_as(service) or self.clashes_over(service)

    @cached_property
    def problem(self) -> str | None:
        """Why the boot did not leave the subject active, if it did not."""
        subject = self.subject
        if not subject.is_stock and not subject.manifest.patch_files:
            return "package.json names no patch, so dsh mounts nothing. For a bare module, add [row] to the config"
        if subject.patch_problem:
            return subject.patch_problem
        if self.down:
            return f"{self.down}: {gist(self.down.stderr)}".removesuffix(": ") + subject.blocked_scripts_note
        if subject.rows and not self.rows:
            if subject.folder and (subject.folder / "package.json").read_bytes().startswith(codecs.BOM_UTF8):
                return "dsh skipped the bundle: its package.json starts with a byte order mark, which only npm accepts"
            return f"dsh skipped the bundle: {gist(self.messages)}"
        for row in self.state.rows:
            if row.error and subject.config_given_to(row.id) is not None:
                return f"its patch replaces the whole config of row {row.id}, which then fails: {row.error}"
        enabled = [row for row in self.rows if not row.disabled]
        for row in enabled:
            if row.state == PENDING:
                return f"row {row.id} is pending: it waits for {', '.join(row.missing)}"
            if row.state != ACTIVE:
                return f"row {row.id} failed: {row.error or gist(self.messages)}{subject.blocked_scripts_note}"
        if not enabled and not any(map(subject.means_to_replace, SERVICES)):
            hint = "If users are to write the row themselves, add [row] to the config."
            return f"the patch inserts no enabled row. {gist(self.messages) or hint}"
        return None

    def refresh(self) -> None:
        self.state = self.harness.probe.state()

    def tools_now(self) -> list[str]:
        return [tool.name for tool in self._own(self.harness.probe.tools())]

    def _own(self, tools: list[Tool]) -> list[Tool]:
        # One that was registered on the root context has no row.
        ids = {None, *(row.id for row in self.rows)}
        return [tool for tool in tools if tool.row in ids]


def gist(stderr: str) -> str:
    """The first lines, without stack frames."""
    lines = [
        line.strip()
        for line in stderr.splitlines()
        if not re.match(r"\s*(at |$)|.*(ExperimentalWarning|trace-warnings)", line)
    ]
    # Node puts the failing line of source before the error, and the harness a long chain of wrappers around it.
    errors = [line for mark in (r"Error(:| \[)", r"Error\b") for line in lines if re.search(mark, line)]
    return WRAPPER.sub("", " ".join(dict.fromkeys([*errors[:1], *lines[:3]])))
