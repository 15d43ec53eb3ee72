"""One subject in one harness, shared by a run of checks and put back in order between them."""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dsh_conformance.contract.expect import Violation
from dsh_conformance.drivers.activation import Activation
from dsh_conformance.drivers.booting import PROFILES, activate
from dsh_conformance.drivers.calls import CallLedger, NotRun
from dsh_conformance.drivers.rows import Rows
from dsh_conformance.drivers.transcript import Transcript
from dsh_conformance.drivers.waiting import Grace, patience_of
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.dialect import Dialect
from dsh_conformance.harness.harness import Harness, HarnessDown, Host
from dsh_conformance.harness.probe import Probe
from dsh_conformance.harness.profile import Setup
from dsh_conformance.modes import Mode
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import QUERY_ROW
from dsh_fixtures.values import Json


class Rig:
    """It boots when it is first used. `tools` are those that a survey has found; without any, it waits for some."""

    def __init__(self, setup: Setup, host: Host, tools: Collection[str] | None = None) -> None:
        least = setup.subject.config.profile if setup.subject else setup.profile
        self.setup = replace(setup, profile=max(setup.profile, least, key=PROFILES.index))
        self.host = host
        self.patience = patience_of(host)
        self.grace = Grace(self.patience * 2 / 3)
        self.calls = CallLedger()
        self.label, self.corpora = "", 0  # Together they make the ids of each corpus new.
        self.usual_caller: Json | None = None  # The header of a calling agent that the next corpus can keep.
        self.turns_work: bool | None = None  # Without the subject, once that has been tried.
        self.earlier_stdout = ""  # That of the processes which ran on this home before.
        self.held: Harness | None = None  # One whose boot has begun, for the first use.
        self._tools = tools
        self._booted: tuple[Activation, Rows] | None = None
        self._is_spent = self._is_at_risk = False

    @property
    def subject(self) -> Subject:
        assert self.setup.subject
        return self.setup.subject

    @property
    def transcript(self) -> Transcript:
        return self.calls.transcript

    @property
    def activation(self) -> Activation:
        return self._boot()[0]

    @property
    def rows(self) -> Rows:
        return self._boot()[1]

    @property
    def harness(self) -> Harness:
        """The running harness, with the subject active in it."""
        if problem := self.activation.problem:
            where = "a new process" if self.setup.profile == "small" else f"the {self.setup.profile} profile"
            raise Violation(f"the subject on {where}", "it to be active", problem)
        return self.activation.harness

    @property
    def probe(self) -> Probe:
        return self.harness.probe

    @cached_property
    def dialect(self) -> Dialect:
        return self.probe.dialect()

    @property
    def is_up(self) -> bool:
        return self._booted is not None and self.activation.harness.is_up

    def adopt_survey(self, tools: Collection[str], open_at: Mode | None) -> None:
        """Lets the harness that was surveyed serve checks too."""
        self._tools, self.setup = tools, replace(self.setup, open_at=open_at)
        if self._booted:
            self.rows.tools = sorted(tools)

    def begin(self, label: str) -> None:
        self.label, self.corpora, self._is_at_risk = label, 0, False
        self.calls.transcript, self.calls.in_flight = Transcript(), None
        if self._booted:
            self.rows.were_touched = False

    def end(self, passed: bool) -> None:
        """Undoes what the check did to the harness. Where that is in doubt, the next check gets a new one."""
        if self._booted is None or self.activation.problem:
            return
        rows = self.rows
        if self._can_be_reused(passed):
            self.probe.clear_faults()
            if rows.changed:
                self.empty_store()
            if not rows.changed or rows.restore():
                return
        self.close()

    def change_mode(self, open_at: Mode | None) -> None:
        """In the running harness if the subject takes that well, else in the next."""
        self.setup = replace(self.setup, open_at=open_at)
        if self.is_up and not self.activation.problem and not self.activation.stands_for("sessionQuery"):
            with contextlib.suppress(HarnessDown, NotRun, NoVerdict):
                self.empty_store()
                if not self.rows.restart(QUERY_ROW, openAt=open_at) and self.rows.await_tools():
                    self.rows.keep_changes()
                    return
        self.close()

    def spend(self) -> None:
        """The harness is not to be used after this check."""
        self._is_spent = True

    def spend_on_failure(self) -> None:
        """A subject that fails this check may be left in a state that would fail the next ones too."""
        self._is_at_risk = True

    def close(self) -> None:
        if self._booted:
            self.activation.harness.close()
        if self.held:
            self.held.close()
        self.held = None
        self._booted, self.usual_caller, self._is_spent, self.earlier_stdout = None, None, False, ""

    def restart_process(self, kill: bool = False) -> None:
        """Disposes of the subject, unless it is to be killed, and starts a new harness on the same home."""
        self.transcript.note("kill dsh with SIGKILL, and start it again" if kill else "restart dsh")
        self.spend_on_failure()
        if not kill:
            self.probe.dismiss_caller()
            self.rows.stop(*self.rows.of_subject)
            self.harness.flush_output()
        self.earlier_stdout += self.harness.process.stdout.text
        self.harness.keep_mode(self.setup.open_at)
        self.harness.stop()
        self.usual_caller, self.calls.in_flight = None, "a restart"
        self.harness.start()
        self.calls.in_flight = None
        self.rows.keep_changes()
        if problem := replace(self.activation).problem:
            raise Violation("the subject after a restart", "it to be active", problem)
        self.rows.expect_tools("after the restart")

    def empty_store(self, spared: Path | None = None) -> None:
        """Of all sessions, or of all but the usual caller's, which lies in `spared`."""
        probe = self.probe
        probe.clear_faults()
        probe.close_live()
        if spared is None:
            probe.dismiss_caller()
            self.usual_caller = None
        probe.remove(self.harness.home.store, spared)

    def _can_be_reused(self, passed: bool) -> bool:
        # A backend is started anew for each corpus, so nothing that it suffers outlasts a check.
        is_at_risk = self._is_at_risk or (self.rows.were_touched and self.rows.tools)
        return self.is_up and not (self._is_spent or self.rows.lost_tools) and (passed or not is_at_risk)

    def _boot(self) -> tuple[Activation, Rows]:
        if self._booted is None:
            harness, self.held = self.held or Harness(self.setup, self.host), None
            activation = activate(harness, self._tools)
            self.setup = replace(self.setup, profile=activation.harness.setup.profile)
            tools = [tool.name for tool in activation.tools] if self._tools is None else self._tools
            self._booted = (activation, Rows(activation, self.calls, tools))
        return self._booted
