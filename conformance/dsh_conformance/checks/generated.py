"""Generated lists and reads. They are apart so that other checks need not import Hypothesis."""

from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.trial import Trial
from dsh_conformance.contract.contracts import LIST, READ
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_fixtures import strategies

LIST_REQUESTS = st.fixed_dictionaries(
    {
        "cwd": st.sampled_from(["/", "project", "r p", "项"]),
        "sort": st.sampled_from(["newest", "oldest"]),
        "limit": st.sampled_from([100, 1, 2]),
    }
)


@clause("list.generated")
def test_generated_lists(tool: SearchTool, explorer: Explorer) -> None:
    @explorer.examples(4)
    def lists_agree_with_the_oracle(data: st.DataObject) -> None:
        trial = Trial(tool)
        trial.given(*data.draw(strategies.corpora(least=2)))
        for _ in range(4):
            trial.hold(tool=LIST, arguments=data.draw(LIST_REQUESTS))


@clause("read.generated")
def test_generated_reads(tool: SearchTool, explorer: Explorer) -> None:
    @explorer.examples(8)
    def reads_agree_with_the_oracle(data: st.DataObject) -> None:
        trial = Trial(tool)
        trial.given(data.draw(strategies.sessions("only")))
        trial.hold(tool=READ, arguments={"sessionId": "only", "maxEvents": data.draw(st.sampled_from([200, 1, 2, 5]))})
