from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.filter_cases import passing_sessions
from dsh_conformance.checks.support.history import History, Step
from dsh_conformance.checks.support.service import expect_true_event_search, expect_true_search
from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.filters import Filter, between, event_passes, one_of
from dsh_conformance.contract.shapes import published
from dsh_conformance.drivers.backend import Backend
from dsh_fixtures import strategies
from dsh_fixtures.corpus import Said, Session

TYPES = ["user/message", "assistant/message", "tool/call", "tool/result", "todo/write", "turn/end"]


def given_common_word(backend: Backend, data: st.DataObject) -> list[Session]:
    """A generated corpus in which "amber" is everywhere, so that there is much to page and to filter."""
    corpus = data.draw(strategies.corpora(least=2))
    backend.given(*(session.then(*[Said("amber")] * data.draw(st.integers(1, 3))) for session in corpus))
    return backend.world.visible


def some_of(kind: str, values: list[object]) -> st.SearchStrategy[Filter]:
    return st.lists(st.sampled_from(values), min_size=1, max_size=3).map(lambda chosen: one_of(kind, *chosen))


def span_of(kind: str, values: list[int]) -> st.SearchStrategy[Filter]:
    bounds = st.sampled_from(values)
    return st.tuples(bounds, bounds).map(lambda pair: between(kind, min(pair), max(pair)))


@clause("backend.generated")
def test_generated_searches(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(8)
    def searches_agree_with_the_oracle(data: st.DataObject) -> None:
        backend.given(*(corpus := data.draw(strategies.corpora())))
        for _ in range(4):
            query = data.draw(strategies.queries(corpus))
            if not oracle.words_of(query) and backend.call("searchSessions", {"query": query}).error:
                continue  # A backend may refuse a query that has no word.
            expect_true_search(backend, query)
            expect_true_event_search(backend, corpus[-1].name, query)


@clause("backend.generated-pages")
def test_generated_pages(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(4)
    def pages_concatenate(data: st.DataObject) -> None:
        name, limit = given_common_word(backend, data)[0].name, data.draw(st.integers(1, 3))
        expect(backend.find("amber", limit=limit), f"the sessions on pages of {limit}").equals(backend.find("amber"))
        paged = backend.find_seqs(name, "amber", limit=limit)
        expect(paged, f"the events on pages of {limit}").equals(backend.find_seqs(name, "amber"))


@clause("backend.generated-filters")
def test_generated_filters(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(4)
    def filters_only_narrow(data: st.DataObject) -> None:
        sessions = given_common_word(backend, data)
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
            expect(backend.find("amber", sessionFilters=filters), "the sessions").holds_exactly(
                passing_sessions(backend, filters)
            )
            filters, records = data.draw(st.lists(of_events, min_size=1, max_size=2)), backend.world.log(name).records
            narrowed = [seq for seq in backend.find_seqs(name, "amber") if event_passes(records[seq], filters)]
            expect(backend.find_seqs(name, "amber", filters=filters), "the events").holds_exactly(narrowed)


@clause("backend.generated-restart")
def test_generated_restarts(backend: Backend, explorer: Explorer) -> None:
    @explorer.examples(4)
    def a_restart_changes_nothing(data: st.DataObject) -> None:
        def answers() -> list[object]:
            # Sorted: the order of ties is the backend's own, and may depend on when it met each session.
            hits = [hit.model_dump(by_alias=True) for word in words for hit in backend.session_hits(word)]
            return sorted(published(hits), key=str)

        given_common_word(backend, data)
        words = ["amber", data.draw(strategies.words)]
        before = answers()
        backend.restart()
        expect(answers(), "the hits after the restart").equals(before)


class BackendHistory(History):
    def __init__(self, backend: Backend, explorer: Explorer) -> None:
        self.backend = backend
        super().__init__(backend, explorer)

    def upheavals(self) -> list[Step]:
        return [self.backend.restart, self.world.unmount if self.world.is_mounted else self.world.mount]

    def verify(self) -> None:
        for word in self.words:
            expect_true_search(self.backend, word)
        for session in self.world.visible[:1]:
            expect_true_event_search(self.backend, session.name, self.words[1])


@clause("backend.sequence")
def test_generated_sequences(backend: Backend, explorer: Explorer) -> None:
    explorer.sequences(lambda: BackendHistory(backend, explorer), count=4, steps=8)
