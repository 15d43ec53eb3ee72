"""Generated lists and reads. They are apart so that other checks need not import Hypothesis."""

from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.truth import (
    expect_listed,
    expect_true_events,
    expect_true_flags,
    expect_true_total,
)
from dsh_conformance.contract import oracle
from dsh_conformance.drivers.session_tools import Plugin
from dsh_fixtures import strategies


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
            expect_listed(listed, names if sort == "newest" else names[::-1], limit)
            for summary in listed.sessions:
                expect_true_flags(plugin, summary)


@clause("read.generated")
def test_generated_reads(plugin: Plugin, explorer: Explorer) -> None:
    @explorer.examples(8)
    def reads_agree_with_the_oracle(data: st.DataObject) -> None:
        plugin.given(data.draw(strategies.sessions("only")))
        count = data.draw(st.sampled_from([200, 1, 2, 5]))
        read = plugin.read("only", maxEvents=count)
        expect_true_events(plugin, read, "only", count)
        expect_true_total(plugin, read, "only")
        expect_true_flags(plugin, read)
