"""Generated searches, and generated sequences of changes."""

from functools import partial

from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.history import History, Step
from dsh_conformance.checks.support.truth import (
    expect_legal_hits,
    expect_true_events,
    expect_true_flags,
    expect_true_hits,
)
from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_fixtures import strategies
from dsh_fixtures.corpus import stored


@clause("search.generated")
def test_generated_searches(tool: SearchTool, explorer: Explorer) -> None:
    @explorer.examples(8)
    def searches_agree_with_the_oracle(data: st.DataObject) -> None:
        tool.given(*(corpus := data.draw(strategies.corpora())))
        for _ in range(4):
            if not tool.surface.is_parsed:
                expect_legal_hits(tool, data.draw(strategies.word_queries(corpus)))
                continue
            query = data.draw(strategies.queries(corpus))
            limit, max_scan = data.draw(st.sampled_from([50, 1, 2])), data.draw(st.sampled_from([500, 1, 3]))
            found = tool.search(query, limit, maxScan=max_scan).answer.parsed(SearchResult)
            expect_true_hits(tool, found, query, limit, max_scan)
            for hit in found.sessions:
                expect_true_flags(tool, hit)


class ToolHistory(History):
    def __init__(self, tool: SearchTool, explorer: Explorer) -> None:
        self.tool = tool
        super().__init__(tool, explorer)

    def possible_steps(self) -> list[list[Step]]:
        if self.tool.surface.scope != "session":
            return super().possible_steps()
        appends: list[Step] = [partial(self.append, passage.name) for passage in self.tool.sessions]
        return [appends, [partial(self.add, stored)], self.upheavals()]

    def upheavals(self) -> list[Step]:
        return [self.tool.restart_service if self.tool.surface.uses_query else self.tool.reload]

    def verify(self) -> None:
        self.tool.catch_up()
        for word in self.words:
            expect_legal_hits(self.tool, word)
        if self.tool.surface.is_parsed:
            plugin, sessions = self.tool.as_plugin(), oracle.newest_first(self.world.visible)
            listed = plugin.list()
            expect(listed.ids, "the sessions listed").equals([session.name for session in sessions][:20])
            for summary in listed.sessions:
                expect_true_flags(plugin, summary)
            for session in sessions[-1:]:
                expect_true_events(plugin, plugin.read(session.name), session.name)


@clause("search.sequence")
def test_generated_sequences(tool: SearchTool, explorer: Explorer) -> None:
    explorer.sequences(lambda: ToolHistory(tool, explorer), count=3, steps=6)
