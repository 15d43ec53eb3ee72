"""A state machine over the life of sessions. Subclasses say what must be true after each step."""

from collections.abc import Callable
from functools import partial

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.drivers.driver import Driver
from dsh_fixtures.corpus import Said, Session, live, resumed, stored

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
Step = Callable[[], None]


class History(RuleBasedStateMachine):
    """Every session holds the common word. Each change brings a word of its own, so that none can go unnoticed."""

    def __init__(self, driver: Driver, explorer: Explorer) -> None:
        super().__init__()
        self._driver, self.world = driver, driver.world
        self._explorer = explorer
        self._words = 0
        explorer.begin_attempt()
        with explorer.judging():
            driver.given(live("first", says=COMMON_WORD), stored("second", says=COMMON_WORD))
            self.verify()

    @property
    def words(self) -> list[str]:
        """Worth searching for now."""
        return [COMMON_WORD, FRESH_WORDS[self._words % len(FRESH_WORDS)]]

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
        with self._explorer.judging():
            steps[which % len(steps)]()
            self.verify()

    def possible_steps(self) -> list[list[Step]]:
        world = self.world
        names = [session.name for session in world.visible]
        closed = [name for name in names if not world.sessions[name].live]
        closable = [name for name in names if name not in closed and world.is_mounted]
        return [
            [partial(self.append, name) for name in names],
            [partial(self.add, kind) for kind in ((live, stored, resumed) if world.is_mounted else (live,))],
            [partial(world.close, name) for name in closable],
            [partial(world.resume, name) for name in closed],
            [partial(world.delete, name) for name in closed],
            self.upheavals(),
        ]

    def append(self, name: str) -> None:
        self._words += 1
        self._driver.append(name, Said(self.words[1]))

    def add(self, kind: Callable[..., Session]) -> None:
        self._words += 1
        self._driver.add(kind(f"s{self._words}", says=" ".join(self.words)))
