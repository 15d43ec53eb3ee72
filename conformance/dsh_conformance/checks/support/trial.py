"""Carries out a case, whether an author wrote it or Hypothesis draws it as it goes."""

from typing import Any

from dsh_conformance.checks.support import holding
from dsh_conformance.contract.expect import Violation, expect, show
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.search_tool import Hits, SearchTool, names_of
from dsh_conformance.errors import NoVerdict
from dsh_conformance.subject.case_text import session_table
from dsh_conformance.subject.cases import Question, Step, with_session_ids
from dsh_fixtures.corpus import Session


class Trial:
    def __init__(self, driver: SearchTool | Backend) -> None:
        self.driver, self.world = driver, driver.world
        self._sessions: dict[str, Session] = {}
        self._corpus: tuple[Session, ...] = ()
        self._steps: list[Step] = []

    def given(self, *sessions: Session) -> None:
        self._corpus, self._steps, self._sessions = sessions, [], {session.name: session for session in sessions}
        self.driver.given(*sessions)

    def take(self, step: Step) -> None:
        driver, world = self.driver, self.world
        self._steps.append(step)
        driver.rig.transcript.case = None  # The last one was about the call before this step.
        if step.add:
            driver.add(self._sessions.setdefault(step.add.name, step.add.session(self._sessions)))
        elif step.append is not None:
            driver.append(step.append, *step.happened)
        elif step.restart:
            self._restart(step.restart)
        elif step.mount is not None:
            (world.mount if step.mount else world.unmount)()
        else:
            [(verb, name)] = step.model_dump(exclude_defaults=True).items()
            if name not in world.sessions:
                raise NoVerdict(f"a tool that searches its caller's session has no other to {verb}")
            getattr(world, verb)(name)
        if isinstance(driver, SearchTool) and not step.add:
            driver.catch_up()

    def hold(self, **question: Any) -> None:
        """Holds the answer to the contract, and leaves the case that would repeat it with the evidence."""
        asked = Question(**question)
        self.driver.rig.transcript.case = {
            "sessions": [session_table(each).model_dump(exclude_defaults=True) for each in self._corpus],
            "steps": [step.model_dump(exclude_defaults=True) for step in self._steps],
            **({"tool": self.driver.surface.tool} if isinstance(self.driver, SearchTool) else {}),
            **asked.model_dump(exclude_defaults=True),
            **({"open_at": [mode]} if (mode := self.driver.rig.setup.open_at) else {}),
        }
        self.judge(asked)

    def judge(self, question: Question) -> None:
        if question.has_expectations or not holding.hold(self.driver, self._with_ids(question)):
            self._expect(question)

    def _expect(self, question: Question) -> None:
        error, text, found = self.ask(question)
        if question.error:
            is_as_told = error and (question.error is True or question.error in error)
            expect(error or text, "the answer").satisfies(
                is_as_told, "an error" if question.error is True else f"an error that says {show(question.error)}"
            )
        elif error:
            raise Violation("the answer", "a result", f"the error {show(error)}")
        if question.finds is not None:
            if isinstance(self.driver, SearchTool) and isinstance(found, Hits):
                self.driver.expect_hits(found, question.finds, by="by the call")
            else:
                expect(found, "the sessions found").holds_exactly(question.finds)
        for part in question.text_has:
            expect(text, "the text").includes(self._with_ids(part))
        for part in question.text_lacks:
            expect(text, "the text").lacks(self._with_ids(part))

    def ask(self, question: Question) -> tuple[str | None, str, Hits | list[str]]:
        """The error if there is one, the text, and the sessions that the answer shows."""
        driver, question = self.driver, self._with_ids(question)
        if isinstance(driver, Backend):
            return self._ask_service(driver, question)
        if question.search is None:
            answer = driver.call(question.tool or "", **question.request)
            return answer.error, answer.text, names_of(driver.signs_in(answer.text))
        answer = driver.call(driver.surface.tool, **driver.request(question.search) | question.request)
        error = driver.error_in(answer)
        return error, answer.text, [] if error else driver.hits_in(answer)

    def _ask_service(self, backend: Backend, question: Question) -> tuple[str | None, str, list[str]]:
        arguments: Any = question.arguments
        if question.search is not None:
            arguments = {"query": question.search, **question.request}
        listed = arguments if isinstance(arguments, list) else [arguments] * bool(arguments)
        outcome = backend.call(question.method or "searchSessions", *listed)
        if outcome.error:
            return show(outcome.error), show(outcome.error), []
        text = show(outcome.value)
        if question.search is not None:
            return None, text, backend.find(question.search, **question.request)
        return None, text, [name for name in self.world.sessions if show(name) in text]

    def _restart(self, what: str) -> None:
        driver = self.driver
        if isinstance(driver, SearchTool):
            {"subject": driver.reload, "sessionQuery": driver.restart_service, "dsh": driver.restart}[what]()
            return
        if what == "dsh":
            self.world.restart()
        driver.restart()

    def _with_ids(self, value: Any) -> Any:
        """A backend's driver speaks of sessions by name throughout."""
        id_of = self.world.id_of if isinstance(self.driver, SearchTool) else str
        ids = {name: id_of(name) for name in self._sessions}
        if isinstance(value, Question):
            return value.model_copy(update={"arguments": with_session_ids(value.arguments, ids)})
        return with_session_ids(value, ids)
