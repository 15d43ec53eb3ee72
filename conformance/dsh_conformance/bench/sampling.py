"""Times one subject's calls in a harness of its own."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import BaseModel

from dsh_conformance.bench.store import Store
from dsh_conformance.contract.contracts import STORAGE
from dsh_conformance.contract.expect import Violation, show
from dsh_conformance.contract.surface import Surface
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Outcome, Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.drivers.surveying import surveyed
from dsh_conformance.drivers.tools import Answer
from dsh_conformance.drivers.world import USUAL_CALLER
from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.process import family, memory_of
from dsh_conformance.harness.profile import Setup
from dsh_conformance.harness.relay import Address
from dsh_conformance.modes import Mode
from dsh_fixtures.corpus import CALLER
from dsh_fixtures.lifelike import ABSENT, PLANTED, PLANTED_IN

HIT, MISS, LISTING, READING = "search hit", "search miss", "list", "read"


class Sample(BaseModel):
    seconds: float
    listings: int
    log_reads: int
    peak_mib: float  # The harness's peak so far, plus what its children hold now.
    children_mib: float


def memory_in(rig: Rig) -> dict[str, Any]:
    children = memory_of(family(rig.harness.process.pid)[1:]) / 2**20
    return {"peak_mib": rig.probe.peak_kibibytes() / 1024 + children, "children_mib": children}


class Sampler:
    """An answer that is wrong is refused: it would be fast for nothing."""

    def __init__(self, rig: Rig, survey: Survey, store: Store) -> None:
        self._rig = rig
        if problem := rig.activation.problem:
            raise NoVerdict(f"{rig.subject.manifest.name} is not active: {problem}")
        surfaces = [surface for surface in survey.surfaces if surface.scope != "session"]
        if not (surfaces or survey.query_row):
            name = rig.subject.manifest.name
            raise UsageError(
                f"bench measures storage, and tools and backends that search past sessions; {name} is none of these"
            )
        self._planted, self._newest = store.id_of(PLANTED_IN[0]), store.id_of(0)
        self._may_guess = bool(surfaces) and surfaces[0].matching == "ranked"
        self.operations = self._of_tool(surfaces[0], store.folder_of(PLANTED_IN[0])) if surfaces else self._of_backend()

    def _of_tool(self, surface: Surface, workspace: str | None) -> dict[str, Callable[[], Answer | Outcome]]:
        tool = SearchTool(self._rig, replace(surface, arguments={}) if surface.is_parsed else surface)
        tool.world.seat(replace(USUAL_CALLER, cwd=workspace))
        self._rig.probe.remove(tool.world.log_path(CALLER).parent)  # The store is shared, and is to keep its size.
        operations: dict[str, Callable[[], Answer | Outcome]] = {
            HIT: lambda: tool.ask(PLANTED),
            MISS: lambda: tool.ask(ABSENT),
        }
        if lister := surface.lister:
            operations[LISTING] = lambda: tool.call(lister)
        if surface.reader:
            operations[READING] = lambda: tool.read(self._planted)
        return operations

    def _of_backend(self) -> dict[str, Callable[[], Answer | Outcome]]:
        query = Query(self._rig)
        query.settle()  # A fixed wait: a search that polled would spoil the cold one.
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
        signs = {
            HIT: (self._planted, "remember the"),
            MISS: (),
            LISTING: (self._newest,),
            READING: (self._planted, "remember the"),
        }
        is_right = (
            any(sign in text for sign in signs[operation])
            if signs[operation]
            else self._may_guess or self._planted not in text
        )
        if answer.error or not is_right:
            raise Violation(operation, "the right answer", show(answer.error) if answer.error else text)
        return Sample(
            seconds=answer.seconds,
            listings=sum(call.is_listing for call in answer.calls),
            log_reads=sum(call.is_log_read for call in answer.calls),
            **memory_in(self._rig),
        )


@dataclass(frozen=True)
class Measured:
    """A subject, and what it was found to be."""

    setup: Setup
    survey: Survey
    servers: Mapping[str, Address]

    @classmethod
    def of(cls, setup: Setup, servers: Mapping[str, Address] | None = None) -> Self:
        survey = surveyed(setup, Host(servers=servers or {}))
        return cls(replace(setup, profile=survey.profile), survey, servers or {})

    @property
    def is_storage(self) -> bool:
        return any(role.contract == STORAGE.name for role in self.survey.roles)

    def rig(self, timeout: float) -> Rig:
        return Rig(self.setup, Host(timeout, servers=self.servers, is_tuned=False), self.survey.promised_tools)

    def in_mode(self, open_at: Mode) -> Self:
        return replace(self, setup=replace(self.setup, open_at=open_at))


@contextlib.contextmanager
def sampler(subject: Measured, store: Store, timeout: float) -> Iterator[Sampler]:
    on_store = replace(subject, setup=replace(subject.setup, store=store.folder))
    with contextlib.closing(on_store.rig(timeout)) as rig:
        yield Sampler(rig, subject.survey, store)
