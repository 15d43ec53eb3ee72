"""One run of the gate: subject, then harnesses, then checks, then the record."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dsh_conformance import __version__
from dsh_conformance.contract.registry import Clause, clauses
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import servers
from dsh_conformance.harness.runtimes import Runtime, find_runtime
from dsh_conformance.modes import MODES
from dsh_conformance.options import CONFIG_NAME, Options
from dsh_conformance.report.record import Checked, Record, Result, unique
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.dispatch import Dispatch, Progress
from dsh_conformance.run.messages import Context
from dsh_conformance.run.plan import Plan
from dsh_conformance.run.pool import Worker
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from dsh_session_search.bundle import NAME, write_bundle

NO_CONTRACT = (
    "the subject is active, but no contract applies: it registers no agent_session_* tool and no "
    "session_search(query, limit), and provides neither sessionQuery nor sessionPersistence. "
    f"For a search tool of another name, add [any_tool] to {CONFIG_NAME}"
)


class Run:
    def __init__(
        self, options: Options, config: Config, selected: Sequence[Clause], scratch: Path, cleaner: Cleaner
    ) -> None:
        self._options, self._config, self._selected, self._scratch = options, config, selected, scratch
        self._cleaner = cleaner
        self._record = Record(
            gate=__version__,
            subject=Checked(name=cleaner.line(options.subject or NAME)),
            only=[cleaner.line(pattern) for pattern in options.only],
            strict=options.strict,
            thorough=options.thorough,
            seed=options.seed,
        )

    def unfinished(self) -> Record:
        return self._record.model_copy(update={"errors": ["the run did not finish"]})

    def execute(self, workers: Sequence[Worker], progress: Progress, announce: Callable[[str], None]) -> Record:
        """What kept the gate from checking is in the record. Only wrong usage is raised."""
        try:
            runtimes = self._find_runtimes(announce)
            plan = self._prepare(workers, progress)
            for runtime, spelled in runtimes.items():
                self._check_on(runtime, spelled, plan, workers, progress)
            if not self._record.errors and all(result.status == "not-applicable" for result in self._record.results):
                raise NoVerdict("none of the selected clauses applies to this subject in these modes")
        except NoVerdict as error:
            self._fail_to_check(str(error))
        except OSError as error:
            self._fail_to_check(f"the gate could not go on: {error}")
        except KeyboardInterrupt:
            self._fail_to_check("the run was interrupted")
        return self._record.decided()

    def _fail_to_check(self, cause: str) -> None:
        self._record.errors = unique([*self._record.errors, self._cleaner.lines(cause)])

    def _find_runtimes(self, announce: Callable[[str], None]) -> dict[Runtime, str | None]:
        """Each with how the user named it."""
        found: dict[Runtime, str | None] = {}
        wanted: Sequence[str | None] = self._options.dsh or (None,)
        for spelled in wanted:
            runtime = find_runtime(spelled, self._scratch, announce)
            if runtime not in found:
                if any(other.label == runtime.label for other in found):
                    runtime = runtime.model_copy(update={"label": f"{runtime.label}#{len(found) + 1}"})
                found[runtime] = spelled
        self._record.dsh = [runtime.label for runtime in found]
        return found

    def _prepare(self, workers: Sequence[Worker], progress: Progress) -> Plan:
        options = self._options
        if options.container:
            from dsh_conformance.harness.container import require_image  # Late: slow to import.

            progress(0, 0, "getting the image")
            require_image(options.container)
        progress(0, 0, "installing the subject")
        subject = prepare(
            options.subject, self._config, self._scratch, pack=not options.no_pack, trusted=not options.container
        )
        version = None if subject.is_stock else self._cleaner.line(subject.manifest.version)
        self._record.subject = Checked(name=subject.manifest.name, version=version, digest=subject.digest)
        claimed = options.open_at or subject.config.open_at or MODES
        self._record.open_at = [mode for mode in MODES if mode in claimed] if subject.has_open_at else []

        companion = self._scratch / NAME
        if subject.means_to_replace("sessionQuery"):
            write_bundle(companion)
        context = Context(
            subject=subject,
            scratch=self._scratch,
            companion=companion,
            timeout=options.timeout,
            image=options.container,
            allow_version=options.allow_version,
            seed=options.seed,
            thorough=options.thorough,
        )
        for worker in workers:
            worker.tell(context.model_dump_json())
        claims_never = "never" in (subject.config.open_at or MODES)
        return Plan(self._selected, self._record.open_at, has_package=not subject.is_stock, claims_never=claims_never)

    def _check_on(
        self, runtime: Runtime, spelled: str | None, plan: Plan, workers: Sequence[Worker], progress: Progress
    ) -> None:
        with servers.running(self._config.servers, self._scratch) as addresses:
            dispatch = Dispatch(plan, plan.lanes(runtime), addresses, progress)
            try:
                # Lanes that shared a server would see each other's sessions come and go.
                dispatch.run(workers[:1] if addresses else workers)
            finally:
                self._record.results += [
                    self._explained(result, dispatch.provoked_by(result), spelled) for result in dispatch.results()
                ]
        contracts = [contract for survey in dispatch.surveys.values() for contract in survey.contracts]
        self._record.subject.contracts = sorted({*self._record.subject.contracts, *contracts})
        if dispatch.surveys and not contracts:
            self._fail_to_check(NO_CONTRACT)

    def _explained(self, result: Result, repeated_by: str, dsh: str | None) -> Result:
        if result.status != "fail":
            return result
        clause = clauses()[result.clause]
        replay = self._options.replay(repeated_by, dsh, result.open_at, strict=result.level == "should")
        return result.model_copy(
            update={"promise": clause.promise, "fix": clause.fix, "replay": self._cleaner.line(replay, 4000)}
        )
