"""A state machine over the life of sessions. Subclasses say what must be true after each step."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.trial import Trial
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.subject.cases import CaseSession, Step
from dsh_fixtures.corpus import live, stored

COMMON_WORD = "amber"
# Unlike each other, so that no fuzzy search takes one for another.
FRESH_WORDS = (
    "falcon",
    "igloo",
    "jigsaw",
    "nutmeg",
    "oyster",
    "pyramid",
    "quiver",
    "saddle",
    "tulip",
    "wharf",
    "yodel",
)


class History(RuleBasedStateMachine):
    """Every session holds the common word. Each change brings a word of its own, so that none can go unnoticed."""

    def __init__(self, driver: SearchTool | Backend, explorer: Explorer) -> None:
        super().__init__()
        self.trial, self.world = Trial(driver), driver.world
        self._explorer = explorer
        self._words = 0
        explorer.begin_attempt()
        with explorer.judging():
            self.trial.given(live("first", says=COMMON_WORD), stored("second", says=COMMON_WORD))
            self.verify()

    @property
    def words(self) -> list[str]:
        """Worth searching for now."""
        return [COMMON_WORD, FRESH_WORDS[self._words % len(FRESH_WORDS)]]

    @property
    def _next_word(self) -> str:
        return FRESH_WORDS[(self._words + 1) % len(FRESH_WORDS)]

    def verify(self) -> None:
        raise NotImplementedError

    def upheavals(self) -> list[Step]:
        """What can happen to the services."""
        raise NotImplementedError

    # One rule: among several, Hypothesis turns some off for each example, and a short run could miss a whole kind.
    @rule(kind=st.integers(0, 5), which=st.integers(0, 5))
    def step(self, kind: int, which: int) -> None:
        kinds = [steps for steps in self.possible_steps() if steps]
        steps = kinds[kind % len(kinds)]
        step = steps[which % len(steps)]
        self._words += bool(step.add or step.append)
        with self._explorer.judging():
            self.trial.take(step)
            self.verify()

    def possible_steps(self) -> list[list[Step]]:
        world = self.world
        names = [session.name for session in world.visible]
        closed = [name for name in names if not world.sessions[name].live]
        closable = [name for name in names if name not in closed and world.is_mounted]
        storing = [self.adding(), self.adding(live=True, stored=True)] if world.is_mounted else []
        return [
            [self.appending(name) for name in names],
            [self.adding(live=True), *storing],
            [Step(close=name) for name in closable],
            [Step(resume=name) for name in closed],
            [Step(delete=name) for name in closed],
            self.upheavals(),
        ]

    def appending(self, name: str) -> Step:
        return Step(append=name, says=[self._next_word])

    def adding(self, live: bool = False, stored: bool | None = None) -> Step:
        says = [f"{COMMON_WORD} {self._next_word}"]
        return Step(add=CaseSession(name=f"s{self._words + 1}", says=says, live=live, stored=stored))
