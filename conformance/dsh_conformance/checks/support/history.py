"""A state machine over the life of sessions. Subclasses say what must be true after each step."""

from collections.abc import Callable

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.drivers.driver import Driver
from dsh_fixtures.corpus import Said, Session, live, resumed, stored

WORDS = ["amber", "birch", "cedar"]
Step = Callable[[], None]


class History(RuleBasedStateMachine):
    def __init__(self, driver: Driver, explorer: Explorer) -> None:
        super().__init__()
        self.world = driver.world
        self._explorer = explorer
        self._made = 0
        explorer.begin_attempt()
        with explorer.judging():
            driver.given(stored("first", says="amber"), live("second", says="birch"))
            self.verify()

    def verify(self) -> None:
        raise NotImplementedError

    def upheavals(self) -> list[Step]:
        """What can happen to the services."""
        raise NotImplementedError

    def _take(self, step: Step) -> None:
        with self._explorer.judging():
            step()
            self.verify()

    def _changes(self, session: Session, word: str) -> list[Step]:
        world, name = self.world, session.name
        append: Step = lambda: world.append(name, Said(word))  # noqa: E731
        if not world.is_mounted:
            return [append]
        if session.live:
            return [append, lambda: world.close(name)]
        return [append, lambda: world.resume(name), lambda: world.delete(name)]

    @rule(kind=st.sampled_from([live, stored, resumed]), word=st.sampled_from(WORDS))
    def add(self, kind: Callable[..., Session], word: str) -> None:
        self._made += 1
        session = (kind if self.world.is_mounted else live)(f"s{self._made}", says=word)
        self._take(lambda: self.world.add(session))

    @rule(which=st.integers(0, 5), change=st.integers(0, 5), word=st.sampled_from(WORDS))
    def change(self, which: int, change: int, word: str) -> None:
        if sessions := self.world.visible:
            steps = self._changes(sessions[which % len(sessions)], word)
            self._take(steps[change % len(steps)])

    @rule(which=st.integers(0, 1))
    def upheave(self, which: int) -> None:
        steps = self.upheavals()
        self._take(steps[which % len(steps)])
