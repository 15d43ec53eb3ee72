"""What a backend's hidden bounds cut off, and logs that it cannot take in."""

import json

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.service import expect_found
from dsh_conformance.contract.expect import NotApplicable, Violation, expect
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.harness.storage_probe import StorageProbe
from dsh_fixtures.corpus import Foreign, Marker, Replied, live, stored
from dsh_fixtures.logs import Log
from dsh_fixtures.named import LARGE_STORE, LONG_MESSAGE, LONG_SESSION, buried, many

# V8 holds no string of 2**29 characters.
PIECE, PIECES = 2**23, 65
STRETCHED = "a long thought"


@clause("backend.far-end")
def test_both_ends_of_everything_are_found(backend: Backend) -> None:
    long_session = ["first agate", *["filler"] * LONG_SESSION, "last obsidian"]
    long_event = f"opening feldspar {buried('midway dolomite', LONG_MESSAGE // 2)} closing tourmaline"
    backend.given(stored("past", says=[*long_session, long_event]), live("open", says=[long_event, *long_session]))
    for word in ("agate", "obsidian", "feldspar", "dolomite", "tourmaline"):
        expect_found(backend, word, "past", "open")

    # A store lists its sessions in any order, so no one of them is sure to be at the far end.
    def expect_all() -> None:
        missed = set(backend.world.sessions) - set(backend.find("nginx", **limit))
        expect(len(missed), f"the number of the {LARGE_STORE} sessions that are not found").satisfies(
            not missed, "0", ""
        )

    backend.slowness = 10  # A legal backend may list the store once for each log that it reads.
    backend.given(*many(LARGE_STORE, "nginx", stored))
    # Each page costs a listing or two. A backend may refuse so large a page.
    limit = {} if backend.call("searchSessions", {"query": "nginx", "limit": 100}).error else {"limit": 100}
    backend.eventually(expect_all)


@clause("backend.foreign-log")
def test_a_log_of_a_newer_harness_does_not_fail_every_search(backend: Backend) -> None:
    foreign = stored("foreign", says="lunch")
    event = {"type": "future/event", "seq": len(Log(foreign, backend.rig.dialect.log_format).events), "time": 1}
    foreign = foreign.then(Foreign(json.dumps(event | {"data": {}})))
    backend.prepare(stored("older", says="nginx"), foreign, stored("newer", says="nginx"))
    backend.rig.transcript.note_fault("foreign ends in an event of a type that this harness does not know")
    backend.start_up()
    expect_found(backend, "nginx", "older", "newer")


@clause("backend.huge-session")
def test_a_huge_session_does_not_fail_every_search(backend: Backend) -> None:
    rig = backend.rig
    if rig.dialect.stores_live_sessions:
        raise NotApplicable("this harness would have to store that session, and cannot")
    backend.given(stored("past", says="nginx"), live("huge", says="hello"))
    backend.catch_up()
    backend.slowness = 10
    rig.spend()
    rig.transcript.note_fault(f"add {PIECES} replies to huge, each with {PIECE:,} characters of reasoning")
    grown = backend.world.sessions["huge"].then(Marker("appended"), *[Replied("ok", reasoning=STRETCHED)] * PIECES)
    events = Log(grown, rig.dialect.log_format).events[len(backend.world.log("huge").events) :]
    StorageProbe(rig.harness).append_stretched(backend.world.id_of("huge"), events, STRETCHED, PIECE)
    try:
        expect_found(backend, "nginx", "past")
    except HarnessDown as down:  # No must is broken by that: nobody promises to hold such a session.
        raise Violation("the harness", "it to keep running", str(down)) from None
