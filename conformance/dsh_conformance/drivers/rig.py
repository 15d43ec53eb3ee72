"""One subject in one harness, shared by a run of checks and put back in order between them."""

import contextlib
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from dsh_conformance.contract.expect import Violation, expect, show
from dsh_conformance.drivers.activation import ACTIVE, Activation, activate, patience_of, poll
from dsh_conformance.drivers.transcript import Transcript
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.channel import Json
from dsh_conformance.harness.dialect import STORE_LISTINGS, STORE_READS, STORE_WRITES, Dialect
from dsh_conformance.harness.harness import Harness, HarnessDown, Host, Ticket
from dsh_conformance.harness.profile import Setup
from dsh_conformance.modes import Mode
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import QUERY_ROW, changed

RELOAD = "a reload"


class NotRun(Exception):
    """The check needs a call that is known to hang."""


@dataclass(frozen=True)
class ServiceCall:
    service: str
    method: str
    id: str | None = None
    access: str | None = None

    @property
    def is_listing(self) -> bool:
        return self.method in STORE_LISTINGS

    @property
    def is_log_read(self) -> bool:
        return self.method in STORE_READS and not self.is_write

    @property
    def is_write(self) -> bool:
        return self.service == "sessions" or self.method in STORE_WRITES or self.access == "write"


class Rig:
    def __init__(self, setup: Setup, host: Host) -> None:
        wants_stock = setup.subject is not None and setup.subject.config.profile == "stock"
        self.setup = replace(setup, stock_profile=setup.stock_profile or wants_stock)
        self.host = host
        self.patience = patience_of(host)
        self.transcript = Transcript()
        self.label = ""
        self.in_flight: str | None = None
        self.answered: set[str] = set()
        self.hanging: Collection[str] = ()
        self.writes: list[str] = []  # Each change to a session that a call has made, over all checks.
        self._activation: Activation | None = None
        self._changed_rows: set[str] = set()
        self._is_spent = self._is_at_risk = False

    @property
    def subject(self) -> Subject:
        assert self.setup.subject
        return self.setup.subject

    @property
    def activation(self) -> Activation:
        if self._activation is None:
            self._activation = activate(self.setup, self.host)
            self.setup = replace(self.setup, stock_profile=self._activation.harness.setup.stock_profile)
        return self._activation

    @property
    def harness(self) -> Harness:
        """The running harness, with the subject active in it."""
        activation = self.activation
        if activation.problem:
            profile = "the stock profile" if self.setup.stock_profile else "a new process"
            raise Violation(f"the subject on {profile}", "it to be active", activation.problem)
        return activation.harness

    @cached_property
    def dialect(self) -> Dialect:
        abilities = self.harness.ask("abilities")
        return Dialect(abilities["logFormat"], abilities["hasHandles"])

    @property
    def is_up(self) -> bool:
        return self._activation is not None and self._activation.harness.is_up

    def begin(self, label: str) -> None:
        self.label, self.transcript, self.in_flight, self._is_at_risk = label, Transcript(), None, False

    def end(self, passed: bool) -> None:
        """Undoes what the check did to the harness. Where that is in doubt, the next check gets a new one."""
        activation = self._activation
        if activation is None or activation.problem:
            return
        if activation.harness.is_up and not self._is_spent and (passed or not self._is_at_risk):
            activation.harness.ask("clearFaults")
            if not self._changed_rows or self._restore_rows():
                return
        self.close()

    def change_mode(self, open_at: Mode | None) -> None:
        """In the running harness if the subject takes that well, else in the next."""
        self.setup = replace(self.setup, open_at=open_at)
        if self.is_up and not self.activation.problem:
            row = self.row(QUERY_ROW)
            row["config"] = changed(row["config"], {"openAt": open_at})
            with contextlib.suppress(HarnessDown, NotRun, NoVerdict):
                if not self.restart_rows(QUERY_ROW) and self.await_tools():
                    return
        self.close()

    def spend(self) -> None:
        """The harness is not to be used after this check."""
        self._is_spent = True

    def spend_on_failure(self) -> None:
        """A subject that fails this check may be left in a state that would fail the next ones too."""
        self._is_at_risk = True

    def close(self) -> None:
        if self._activation:
            self._activation.harness.close()
        self._activation, self._changed_rows, self._is_spent = None, set(), False

    def start_call(self, name: str, operation: str, arguments: Json, shown: str) -> Ticket:
        self._require_responsive(name)
        self.transcript.note_call(shown)
        self.in_flight = name
        return self.harness.send(operation, arguments, shown)

    def finish_call(self, name: str, ticket: Ticket) -> Any:
        self.in_flight = name
        if name != RELOAD:
            self.transcript.call = ticket.label
        reply = self.harness.wait(ticket)
        self.in_flight = None
        self.answered.add(name)
        return reply

    def take_calls(self) -> list[ServiceCall]:
        """The calls to the harness's services since this was last asked."""
        return [ServiceCall(**call) for call in self.harness.ask("takeCalls")]

    def note_writes(self, calls: Iterable[ServiceCall]) -> None:
        self.writes += [f"{call.method} during {self.transcript.call}" for call in calls if call.is_write]

    def row(self, row_id: str) -> Json:
        """A row as it was at boot."""
        rows: list[Json] = self.activation.state["rows"]
        return next(row for row in rows if row["id"] == row_id)

    @property
    def subject_rows(self) -> list[str]:
        return [row["id"] for row in self.activation.rows if not row["disabled"]]

    @property
    def own_rows(self) -> list[str]:
        """The subject's rows that load its own code."""
        others = {row.get("id") for row in self.subject.rows if not self.subject.is_own(row)}
        return [row_id for row_id in self.subject_rows if row_id not in others] or self.subject_rows

    def config_of(self, row_ids: Iterable[str]) -> Json:
        """The rows' configs in one, with `!!js` evaluated."""
        configs = (self.harness.ask("evaluatedConfig", id=row_id) for row_id in row_ids)
        return {key: value for config in configs if isinstance(config, dict) for key, value in config.items()}

    def stop_rows(self, *row_ids: str) -> None:
        self._set_rows([{"id": row_id, "disabled": True} for row_id in row_ids])

    def restart_rows(self, *row_ids: str, **changes: object) -> list[str]:
        """Starts the rows anew, with `changes` to their config. Returns the errors of those that did not start."""
        configs = {row_id: self.row(row_id).get("config") for row_id in row_ids}
        rows = [
            {"id": key, "config": changed(config or {}, changes) if changes else config}
            for key, config in configs.items()
        ]
        errors = self._set_rows(rows)
        if not changes:
            self._changed_rows -= {row_id for row_id in row_ids if not self.row(row_id)["disabled"]}
        states = [row for row in self.harness.ask("state")["rows"] if row["id"] in row_ids]
        return errors or [
            row.get("error") or f"row {row['id']} is not active" for row in states if row.get("state") != ACTIVE
        ]

    def registered_tools(self) -> list[str]:
        """Those of the subject's tools that are registered now."""
        return [tool["name"] for tool in self.harness.ask("tools") if tool["name"] in self.activation.expected_tools]

    def await_tools(self) -> bool:
        wanted = sorted(self.activation.expected_tools)
        return poll(lambda: sorted(self.registered_tools()) == wanted, self.patience)

    def expect_tools(self, when: str) -> None:
        if not self.await_tools():
            self.spend()
            expect(self.registered_tools(), f"the tools {when}").holds_exactly(self.activation.expected_tools)

    def reconfigure(self, **changes: object) -> None:
        """Reloads the subject with other config, as dsh does when a user edits the profile."""
        self.transcript.note(f"reload the plugin with config {show(changes)}" if changes else "reload the plugin")
        expect(self.restart_rows(*self.own_rows, **changes), "errors of the reload").is_empty()
        self.expect_tools("after the reload")

    def accepts_config(self, **changes: object) -> bool:
        """Reloads the subject with config that it is free to refuse."""
        self.transcript.note(f"reload the plugin with config {show(changes)}")
        return not self.restart_rows(*self.own_rows, **changes) and self.await_tools()

    def restart_process(self) -> None:
        """Disposes of the subject, and starts a new harness on the same home."""
        self.stop_rows(*self.subject_rows)
        self.harness.stop()
        self.harness.start()
        self._changed_rows = set()
        self.activation.refresh()

    def empty_store(self) -> None:
        self.harness.ask("clearFaults")
        self.harness.ask("closeLive")
        self.harness.ask("remove", path=str(self.harness.home.store))

    def settle(self) -> None:
        time.sleep(self.subject.config.settle_seconds)

    def _set_rows(self, rows: list[Json]) -> list[str]:
        self._changed_rows |= {row["id"] for row in rows}
        # A backend is started anew for each corpus, so nothing that it suffers outlasts a check.
        self._is_at_risk |= bool(self.activation.tool_contracts)
        self._require_responsive(RELOAD)
        label = f"the {'disposal' if all(row.get('disabled') for row in rows) else 'restart'} of "
        label += ", ".join(row["id"] for row in rows)
        return list(
            self.finish_call(RELOAD, self.harness.send("setRows", {"rows": rows}, label, self.harness.own_timeout))
        )

    def _require_responsive(self, name: str) -> None:
        if name in self.hanging:
            raise NotRun(f"not run: {name} hangs, as other checks have shown")

    def _restore_rows(self) -> bool:
        self.empty_store()
        rows = [self.row(row_id) for row_id in sorted(self._changed_rows)]
        errors = self._set_rows([{key: row.get(key) for key in ("id", "disabled", "config")} for row in rows])
        self._changed_rows = set()
        return not errors and self.await_tools()
