"""Times one subject's calls in a harness of its own."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from pydantic import BaseModel

from dsh_conformance.bench.store import Store
from dsh_conformance.contract.expect import Violation, show
from dsh_conformance.drivers.activation import LIST, READ
from dsh_conformance.drivers.backend import Outcome, Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.tools import Answer, Plugin
from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.process import family, memory_of
from dsh_conformance.harness.profile import Setup
from dsh_fixtures.lifelike import ABSENT, PLANTED, PLANTED_IN

HIT, MISS, LISTING, READING = "search hit", "search miss", "list", "read"


class Sample(BaseModel):
    seconds: float
    listings: int
    log_reads: int
    peak_mib: float  # The harness's peak so far, plus what its children hold now.
    children_mib: float


class Sampler:
    """An answer that is wrong is refused: it would be fast for nothing."""

    def __init__(self, rig: Rig, store: Store) -> None:
        self._rig = rig
        if problem := rig.activation.problem:
            raise NoVerdict(f"{rig.subject.manifest.name} is not active: {problem}")
        contracts = rig.activation.contracts
        if not contracts or "storage" in contracts:
            raise UsageError(f"bench measures search plugins and backends, and {rig.subject.manifest.name} is neither")
        self._planted, self._newest = store.id_of(PLANTED_IN[0]), store.id_of(0)
        self.operations = self._of_backend() if "backend" in contracts else self._of_plugin()

    def _of_plugin(self) -> dict[str, Callable[[], Answer | Outcome]]:
        plugin = Plugin(self._rig)
        [(tool, hit), *_], [(_, miss), *_] = plugin.search_calls(PLANTED), plugin.search_calls(ABSENT)
        searches: dict[str, Callable[[], Answer | Outcome]] = {
            HIT: lambda: plugin.call(tool, **hit),
            MISS: lambda: plugin.call(tool, **miss),
        }
        if "session-tools" not in self._rig.activation.contracts:
            return searches
        return searches | {
            LISTING: lambda: plugin.call(LIST),
            READING: lambda: plugin.call(READ, sessionId=self._planted),
        }

    def _of_backend(self) -> dict[str, Callable[[], Answer | Outcome]]:
        query = Query(self._rig)
        self._rig.settle()
        reads: dict[str, Callable[[], Answer | Outcome]] = {
            LISTING: lambda: query.call("listSessions"),
            READING: lambda: query.call("filterEvents", self._planted, []),
        }
        if not query.has_index:
            return reads
        return {
            HIT: lambda: query.call("searchSessions", {"query": PLANTED}),
            MISS: lambda: query.call("searchSessions", {"query": ABSENT}),
        } | reads

    def take(self, operation: str) -> Sample:
        answer = self.operations[operation]()
        text = answer.text if isinstance(answer, Answer) else show(answer.value)
        signs = {HIT: (self._planted, "remember the"), MISS: (), LISTING: (self._newest,), READING: (self._planted,)}
        is_right = any(sign in text for sign in signs[operation]) if signs[operation] else self._planted not in text
        if answer.error or not is_right:
            raise Violation(operation, "the right answer", show(answer.error) if answer.error else text)
        children = memory_of(family(self._rig.harness.process.pid)[1:]) / 2**20
        return Sample(
            seconds=answer.seconds,
            listings=sum(call.is_listing for call in answer.calls),
            log_reads=sum(call.is_log_read for call in answer.calls),
            peak_mib=self._rig.harness.ask("peakKibibytes") / 1024 + children,
            children_mib=children,
        )


@contextlib.contextmanager
def sampler(setup: Setup, store: Store, timeout: float) -> Iterator[Sampler]:
    with contextlib.closing(Rig(replace(setup, store=store.folder), Host(timeout))) as rig:
        yield Sampler(rig, store)
