from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.history import History
from dsh_conformance.checks.support.trial import Trial
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.filters import Filter, between, one_of
from dsh_conformance.contract.shapes import published
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.subject.cases import Step
from dsh_fixtures import strategies
from dsh_fixtures.corpus import Said, Session

TYPES = ["user/message", "assistant/message", "tool/call", "tool/result", "todo/write", "turn/end"]


def given_common_word(trial: Trial, data: st.DataObject) -> list[Session]:
    """A generated corpus in which "amber" is everywhere, so that there is much to page and to filter."""
    corpus = data.draw(strategies.corpora(least=2))
    trial.given(*(session.then(*[Said("amber")] * data.draw(st.integers(1, 3))) for session in corpus))
    return trial.world.visible


def some_of(kind: str, values: list[object]) -> st.SearchStrategy[Filter]:
    return st.lists(st.sampled_from(values), min_size=1, max_size=3).map(lambda chosen: one_of(kind, *chosen))


def span_of(kind: str, values: list[int]) -> st.SearchStrategy[Filter]:
    bounds = st.sampled_from(values)
    return st.tuples(bounds, bounds).map(lambda pair: between(kind, min(pair), max(pair)))


@clause("backend.generated")
def test_generated_searches(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(8)
    def searches_agree_with_the_oracle(data: st.DataObject) -> None:
        trial = Trial(backend)
        trial.given(*(corpus := data.draw(strategies.corpora())))
        for _ in range(4):
            query = data.draw(strategies.queries(corpus))
            trial.hold(search=query, method="searchSessions")
            trial.hold(method="searchEvents", arguments={"sessionId": corpus[-1].name, "query": query})


@clause("backend.generated-pages")
def test_generated_pages(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(4)
    def pages_concatenate(data: st.DataObject) -> None:
        name, limit = given_common_word(trial := Trial(backend), data)[0].name, data.draw(st.integers(1, 3))
        trial.hold(search="amber", method="searchSessions", arguments={"limit": limit})
        trial.hold(method="searchEvents", arguments={"sessionId": name, "query": "amber", "limit": limit})


@clause("backend.generated-filters")
def test_generated_filters(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(4)
    def filters_only_narrow(data: st.DataObject) -> None:
        sessions = given_common_word(trial := Trial(backend), data)
        name, times = sessions[0].name, [session.created_at or 0 for session in sessions]
        of_sessions = (
            some_of("cwd", [*strategies.FOLDERS])
            | some_of("availability", ["live", "persisted"])
            | span_of("created-at", times)
        )
        of_events = (
            some_of("type", [*TYPES]) | some_of("surface", ["current", "log-only"]) | span_of("seq", list(range(12)))
        )
        for _ in range(3):
            filters = data.draw(st.lists(of_sessions, min_size=1, max_size=2))
            trial.hold(search="amber", method="searchSessions", arguments={"sessionFilters": filters})
            filters = data.draw(st.lists(of_events, min_size=1, max_size=2))
            trial.hold(method="searchEvents", arguments={"sessionId": name, "query": "amber", "filters": filters})


@clause("backend.generated-restart")
def test_generated_restarts(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(4)
    def a_restart_changes_nothing(data: st.DataObject) -> None:
        def answers() -> list[object]:
            # Sorted: the order of ties is the backend's own, and may depend on when it met each session.
            hits = [hit.model_dump(by_alias=True) for word in words for hit in backend.session_hits(word)]
            return sorted(published(hits), key=str)

        given_common_word(Trial(backend), data)
        words = ["amber", data.draw(strategies.words)]
        before = answers()
        backend.restart()
        expect(answers(), "the hits after the restart").equals(before)


class BackendHistory(History):
    def upheavals(self) -> list[Step]:
        return [Step(restart="subject"), Step(mount=not self.world.is_mounted)]

    def verify(self) -> None:
        for word in self.words:
            self.trial.hold(search=word, method="searchSessions")
        for session in self.world.visible[:1]:
            self.trial.hold(method="searchEvents", arguments={"sessionId": session.name, "query": self.words[1]})


@clause("backend.sequence")
def test_generated_sequences(backend: Backend, explorer: Explorer) -> None:
    explorer.sequences(lambda: BackendHistory(backend, explorer), count=4, steps=8)
