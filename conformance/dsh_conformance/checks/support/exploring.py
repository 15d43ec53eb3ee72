"""Runs generated checks: seeded, bounded, and with the evidence of the smallest failure."""

import contextlib
from collections.abc import Callable, Iterator

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from dsh_conformance.contract.expect import Violation, reporting_to
from dsh_conformance.drivers.calls import NotRun
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.transcript import Transcript
from dsh_conformance.errors import NoVerdict

THOROUGH_FACTOR = 20
SHRINK_ATTEMPTS = 250

# Hypothesis parses each module outside site-packages for literals to draw. In a checkout that takes two boots' time,
# and makes a seed's examples depend on which checks are loaded. No setting turns it off.
vars(providers)["is_local_module_file"] = lambda _path: False


class Stop(BaseException):
    """Ends the exploration. Hypothesis lets a BaseException through."""


class Explorer:
    def __init__(self, rig: Rig, run_seed: int, thorough: bool) -> None:
        self._rig = rig
        self._seed = f"{run_seed}/{rig.setup.open_at}"
        self._factor = THOROUGH_FACTOR if thorough else 1
        self._failure: tuple[Exception, Transcript] | None = None
        # Each failing attempt waits for the whole deadline.
        self._attempts_left = int(SHRINK_ATTEMPTS / (1 + 20 * rig.subject.config.settle_seconds))

    def examples(self, count: int) -> Callable[[Callable[[st.DataObject], None]], None]:
        """A decorator that runs the function at once, on `count` examples that it draws from its argument."""

        def run(check: Callable[[st.DataObject], None]) -> None:
            def attempt(data: st.DataObject) -> None:
                self.begin_attempt()
                with self.judging():
                    check(data)

            self._run(seed(self._seed)(self._settings(count)(given(st.data())(attempt))))

        return run

    def sequences(self, machine: Callable[[], RuleBasedStateMachine], count: int, steps: int) -> None:
        limits = settings(self._settings(count), stateful_step_count=steps)
        self._run(lambda: run_state_machine_as_test(seed(self._seed)(machine), settings=limits))  # type: ignore[arg-type]

    def begin_attempt(self) -> None:
        """Each attempt to shrink costs real calls, so their number is bounded."""
        if self._failure:
            self._attempts_left -= 1
            if self._attempts_left < 0:
                raise Stop

    @contextlib.contextmanager
    def judging(self) -> Iterator[None]:
        try:
            yield
        except (Violation, NoVerdict, NotRun) as failure:
            self._failure = (failure, self._rig.transcript)
            if isinstance(failure, Violation):
                raise
            raise Stop from failure

    def _settings(self, count: int) -> settings:
        # All are given: the defaults change when CI is set.
        return settings(
            max_examples=count * self._factor,
            phases=[Phase.generate, Phase.shrink],
            database=None,
            deadline=None,
            derandomize=False,
            print_blob=False,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )

    def _run(self, explore: Callable[[], object]) -> None:
        try:
            with reporting_to(None):  # Hypothesis shrinks on what is raised.
                explore()
        except Stop, Violation, Flaky:
            # A breach that does not come again on replay was a breach all the same.
            if self._failure is None:
                raise
            failure, self._rig.calls.transcript = self._failure
            raise failure from None
