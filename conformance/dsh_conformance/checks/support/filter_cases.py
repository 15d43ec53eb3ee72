"""Corpora and filters that tell right filtering from wrong, for the searches and the reads alike."""

from dsh_conformance.contract.filters import Filter, between, event_passes, one_of, session_passes
from dsh_conformance.contract.oracle import is_substring
from dsh_conformance.drivers.backend import Query
from dsh_fixtures.corpus import Compacted, Planned, Replied, Said, live, resumed, stored

FAMILY = (
    stored("root", says="nginx", cwd="/code/a"),
    live("child", says="nginx", cwd="/code/a", parent="root"),
    resumed("grandchild", says="nginx", cwd="/code/a/b", parent="child"),
    stored("upper", says="nginx", cwd="/code/A"),
    live("bare", says="nginx", cwd=None),
)
EVENTS = (
    Said("nginx nginx"),
    Replied("nginx two"),
    Planned("nginx three"),
    Compacted("nginx four"),
    Said("nginx five"),
)
EVENTFUL = (stored("past", *EVENTS), live("open", *EVENTS[:2]))

BAD_SESSION_FILTERS: list[Filter] = [
    {"kind": "colour", "values": ["red"]},
    between("created-at", 2, 1),
    {"kind": "created-at", "from": "yesterday"},
    one_of("availability", "archived"),
    {"kind": "id", "values": "root"},
    one_of("cwd", 7),
]
BAD_EVENT_FILTERS: list[Filter] = [
    {"kind": "colour", "values": ["red"]},
    between("seq", 2, 1),
    one_of("surface", "hidden"),
]


def session_filter_cases(query: Query) -> list[Filter]:
    """For FAMILY."""
    times = [session.created_at or 0 for session in query.world.visible]
    return [
        *(one_of("id", *names) for names in (["root"], ["child", "upper", "nobody"])),
        *(one_of("cwd", *folders) for folders in (["/code/a"], [None], ["/code/a/b", None], ["/code"], ["/code/%"])),
        *(one_of("parent", *names) for names in (["root"], [None], ["child", None])),
        *(one_of("availability", *places) for places in (["live"], ["persisted"], ["live", "persisted"])),
        *(between("created-at", *span) for span in ((times[1], times[3]), (times[2], times[2]), (times[3], None))),
        *(
            between("created-at", *span)
            for span in ((None, times[1]), (times[1] + 1, times[3] - 1), (None, 0), (None, None))
        ),
    ]


def event_filter_cases(query: Query) -> list[Filter]:
    """For EVENTFUL."""
    documents = query.world.log("past").documents
    seqs, times = [document.seq for document in documents], [document.time or 0 for document in documents]
    return [
        *(
            between("seq", *span)
            for span in ((seqs[1], seqs[3]), (seqs[2], seqs[2]), (seqs[3], None), (None, seqs[0]), (None, 0))
        ),
        *(between("time", *span) for span in ((times[1], times[3]), (times[1] + 1, times[3] - 1), (None, times[0]))),
        *(one_of("type", *kinds) for kinds in (["assistant/message"], ["todo/write", "user/message"], ["user"])),
        *(one_of("surface", *kinds) for kinds in (["current"], ["shadowed"], ["log-only"], ["shadowed", "log-only"])),
    ]


def passing_sessions(query: Query, filters: list[Filter]) -> list[str]:
    return [session.name for session in query.world.visible if session_passes(session, filters)]


def passing_events(query: Query, name: str, filters: list[Filter], holding: str = "") -> list[int]:
    documents = query.world.log(name).documents
    return [
        document.seq
        for document in documents
        if is_substring(holding, document.text) and event_passes(document, filters)
    ]
