"""The generated checks of the plugin contract. They are apart so that other checks need not import Hypothesis."""

from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.history import History, Step
from dsh_conformance.checks.support.truth import (
    expect_true_events,
    expect_true_hits,
    expect_true_summary,
    expect_true_total,
)
from dsh_conformance.contract import oracle
from dsh_conformance.contract.expect import expect
from dsh_conformance.drivers.tools import Plugin
from dsh_fixtures import strategies


@clause("search.generated")
def test_generated_searches(plugin: Plugin, explorer: Explorer) -> None:
    @explorer.examples(8)
    def searches_agree_with_the_oracle(data: st.DataObject) -> None:
        plugin.given(*(corpus := data.draw(strategies.corpora())))
        for _ in range(4):
            query = data.draw(strategies.queries(corpus))
            limit, max_scan = data.draw(st.sampled_from([50, 1, 2])), data.draw(st.sampled_from([500, 1, 3]))
            found = plugin.search(query, limit=limit, maxScan=max_scan)
            expect_true_hits(plugin, found, query, limit, max_scan)
            for hit in found.sessions:
                expect_true_summary(plugin, hit)


@clause("list.generated")
def test_generated_lists(plugin: Plugin, explorer: Explorer) -> None:
    @explorer.examples(4)
    def lists_agree_with_the_oracle(data: st.DataObject) -> None:
        plugin.given(*data.draw(strategies.corpora(least=2)))
        for _ in range(4):
            part, sort = (
                data.draw(st.sampled_from(["/", "project", "r p", "项"])),
                data.draw(st.sampled_from(["newest", "oldest"])),
            )
            limit = data.draw(st.sampled_from([100, 1, 2]))
            names = [
                session.name for session in oracle.newest_first(plugin.world.visible) if part in (session.cwd or "")
            ]
            listed = plugin.list(cwd=part, sort=sort, limit=limit)
            expect(listed.ids, "the sessions listed").equals((names if sort == "newest" else names[::-1])[:limit])
            for summary in listed.sessions:
                expect_true_summary(plugin, summary)


@clause("read.generated")
def test_generated_reads(plugin: Plugin, explorer: Explorer) -> None:
    @explorer.examples(8)
    def reads_agree_with_the_oracle(data: st.DataObject) -> None:
        plugin.given(data.draw(strategies.sessions("only")))
        count = data.draw(st.sampled_from([200, 1, 2, 5]))
        read = plugin.read("only", maxEvents=count)
        expect_true_events(plugin, read, "only", count)
        expect_true_total(plugin, read, "only")
        expect_true_summary(plugin, read)


class PluginHistory(History):
    def __init__(self, plugin: Plugin, explorer: Explorer) -> None:
        self.plugin = plugin
        super().__init__(plugin, explorer)

    def upheavals(self) -> list[Step]:
        return [self.plugin.restart_service]

    def verify(self) -> None:
        plugin, sessions = self.plugin, oracle.newest_first(self.world.visible)
        for word in self.words:
            expect_true_hits(plugin, plugin.search(word), word)
        listed = plugin.list()
        expect(listed.ids, "the sessions listed").equals([session.name for session in sessions][:20])
        for summary in listed.sessions:
            expect_true_summary(plugin, summary)
        for session in sessions[-1:]:
            expect_true_events(plugin, plugin.read(session.name), session.name)


@clause("search.sequence")
def test_generated_sequences(plugin: Plugin, explorer: Explorer) -> None:
    explorer.sequences(lambda: PluginHistory(plugin, explorer), count=3, steps=6)
