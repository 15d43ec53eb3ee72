"""Stops, restarts and reconfigures the rows of a running harness, as dsh does when a user edits the profile."""

from collections.abc import Collection, Iterable

from dsh_conformance.contract.expect import expect, show
from dsh_conformance.drivers.activation import Activation
from dsh_conformance.drivers.calls import CallLedger
from dsh_conformance.drivers.waiting import patience_of, poll
from dsh_conformance.harness.replies import ACTIVE, RowState
from dsh_conformance.subject.patch import changed
from dsh_fixtures.values import Json

RELOAD = "a reload"


class Rows:
    def __init__(self, activation: Activation, calls: CallLedger, tools: Collection[str]) -> None:
        self._activation, self._calls, self._probe = activation, calls, activation.harness.probe
        self.tools = sorted(tools)  # Those that must be back after a reload.
        self.changed: set[str] = set()
        self.were_touched = False
        self.lost_tools = False

    def at_boot(self, row_id: str) -> RowState | None:
        return next((row for row in self._activation.state.rows if row.id == row_id), None)

    def config_at_boot(self, row_id: str) -> Json:
        row = self.at_boot(row_id)
        return row.config if row and isinstance(row.config, dict) else {}

    def provider_of(self, service: str) -> str:
        return self._activation.state.providers[service]

    @property
    def of_subject(self) -> list[str]:
        """Without the rows of a group, which stop and start with it."""
        groups = [row.get("config") or [] for row in self._activation.subject.rows if row.get("group")]
        grouped = {member.get("id") for members in groups for member in members}
        return [row.id for row in self._activation.rows if not row.disabled and row.id not in grouped]

    @property
    def with_own_code(self) -> list[str]:
        subject = self._activation.subject
        others = {row.get("id") for row in subject.rows if not subject.is_own(row)}
        return [row_id for row_id in self.of_subject if row_id not in others] or self.of_subject

    def evaluated_config(self, row_ids: Iterable[str]) -> Json:
        """The rows' configs in one, with `!!js` evaluated."""
        configs = map(self._probe.evaluated_config, row_ids)
        return {key: value for config in configs if isinstance(config, dict) for key, value in config.items()}

    def stop(self, *row_ids: str) -> None:
        self._set([{"id": row_id, "disabled": True} for row_id in row_ids])

    def restart(self, *row_ids: str, **changes: object) -> list[str]:
        """Starts the rows anew, with `changes` to their config. Returns the errors of those that did not start."""
        at_boot = [row for row in map(self.at_boot, row_ids) if row]
        errors = self._set(
            [{"id": row.id, "config": changed(row.config or {}, changes) if changes else row.config} for row in at_boot]
        )
        if not changes:
            self.changed -= {row.id for row in at_boot if not row.disabled}
        now = [row for row in self._probe.state().rows if row.id in row_ids]
        return errors or [row.error or f"row {row.id} is not active" for row in now if row.state != ACTIVE]

    def keep_changes(self) -> None:
        """From now on, the rows are put back to how they are now."""
        self._activation.refresh()
        self.changed = set()

    def restore(self) -> bool:
        """Whether all is as it was at boot."""
        rows = [row for row in map(self.at_boot, sorted(self.changed)) if row]
        errors = self._set([row.model_dump(include={"id", "disabled", "config"}) for row in rows])
        self.changed = set()
        return not errors and self.await_tools()

    def registered_tools(self) -> list[str]:
        """Those of `tools` that are registered now."""
        return sorted(name for name in self._activation.tools_now() if name in self.tools)

    def await_tools(self) -> bool:
        return poll(lambda: self.registered_tools() == self.tools, patience_of(self._activation.harness.host))

    def expect_tools(self, when: str) -> None:
        if not self.await_tools():
            self.lost_tools = True
            expect(self.registered_tools(), f"the tools {when}").holds_exactly(self.tools)

    def reconfigure(self, **changes: object) -> None:
        """Reloads the subject with other config."""
        expect(self._reload(changes), "errors of the reload").is_empty()
        self.expect_tools("after the reload")

    def accepts_config(self, **changes: object) -> bool:
        """Reloads the subject with config that it is free to refuse."""
        return not self._reload(changes) and self.await_tools()

    def _reload(self, changes: Json) -> list[str]:
        self._calls.transcript.note(
            f"reload the plugin with config {show(changes)}" if changes else "reload the plugin"
        )
        return self.restart(*self.with_own_code, **changes)

    def _set(self, rows: list[Json]) -> list[str]:
        self.changed |= {row["id"] for row in rows}
        self.were_touched = True
        doing = "disposal" if all(row.get("disabled") for row in rows) else "restart"
        label = f"the {doing} of {', '.join(row['id'] for row in rows)}"
        pending = self._calls.start(RELOAD, lambda: self._probe.start_setting_rows(rows, label), is_step=False)
        return self._calls.finish(RELOAD, self._probe, pending, is_step=False)
