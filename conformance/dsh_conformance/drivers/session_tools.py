"""Calls the three session tools, and parses their answers."""

from functools import cached_property

from dsh_conformance.contract.contracts import LIST, READ, SEARCH
from dsh_conformance.contract.shapes import ListResult, ReadResult, SearchResult, Shape
from dsh_conformance.drivers.tools import Answer, Tools
from dsh_fixtures.values import Json


class Plugin(Tools):
    wants_whole_shapes = False  # The gate's checks read only the fields that they are about.

    def search(self, query: str, **arguments: object) -> SearchResult:
        return self._parsed(self.try_search(query, **arguments), SearchResult)

    def try_search(self, query: str, **arguments: object) -> Answer:
        return self.call(SEARCH, query=query, **self._floor | arguments)

    @cached_property
    def _floor(self) -> Json:
        """Arguments that keep a subject whose config sets low defaults from failing checks of something else."""
        usual = {"limit": ("maxResults", 10), "maxScan": ("maxScan", 200)}
        return {name: value for name, (key, value) in usual.items() if self.configured(key, value, value) < value}

    def list(self, **arguments: object) -> ListResult:
        return self._parsed(self.call(LIST, **arguments), ListResult)

    def read(self, name: str, **arguments: object) -> ReadResult:
        return self._parsed(self.call(READ, sessionId=name, **arguments), ReadResult)

    def configured(self, key: str, fallback: int, highest: int) -> int:
        """The default that the subject's own config gives a number."""
        value = self.rig.rows.evaluated_config(self.rig.rows.with_own_code).get(key)
        return min(max(int(value), 1), highest) if isinstance(value, int | float) else fallback

    def _parsed[AnyShape: Shape](self, answer: Answer, shape: type[AnyShape]) -> AnyShape:
        return answer.parsed(shape).require_whole() if self.wants_whole_shapes else answer.parsed(shape)
