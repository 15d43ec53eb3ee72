"""Generated searches, and generated sequences of changes."""

from hypothesis import strategies as st

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.history import History
from dsh_conformance.checks.support.trial import Trial
from dsh_conformance.contract import oracle
from dsh_conformance.contract.contracts import LIST, READ
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.subject.cases import Step
from dsh_fixtures import strategies

BOUNDS = st.fixed_dictionaries({"limit": st.sampled_from([50, 1, 2]), "maxScan": st.sampled_from([500, 1, 3])})


@clause("search.generated")
def test_generated_searches(tool: SearchTool, explorer: Explorer) -> None:
    @explorer.examples(8)
    def searches_agree_with_the_oracle(data: st.DataObject) -> None:
        trial = Trial(tool)
        trial.given(*(corpus := data.draw(strategies.corpora())))
        for _ in range(4):
            if tool.surface.is_parsed:
                trial.hold(search=data.draw(strategies.queries(corpus)), arguments=data.draw(BOUNDS))
            else:
                trial.hold(search=data.draw(strategies.word_queries(corpus)))


class ToolHistory(History):
    def __init__(self, tool: SearchTool, explorer: Explorer) -> None:
        self.tool = tool
        super().__init__(tool, explorer)

    def possible_steps(self) -> list[list[Step]]:
        if self.tool.surface.scope != "session":
            return super().possible_steps()
        return [[self.appending(each.name) for each in self.tool.sessions], [self.adding()], self.upheavals()]

    def upheavals(self) -> list[Step]:
        return [Step(restart="sessionQuery" if self.tool.surface.uses_query else "subject")]

    def verify(self) -> None:
        for word in self.words:
            self.trial.hold(search=word)
        if self.tool.surface.is_parsed:
            self.trial.hold(tool=LIST)
            for session in oracle.newest_first(self.world.visible)[-1:]:
                self.trial.hold(tool=READ, arguments={"sessionId": session.name})


@clause("search.sequence")
def test_generated_sequences(tool: SearchTool, explorer: Explorer) -> None:
    explorer.sequences(lambda: ToolHistory(tool, explorer), count=3, steps=6)
