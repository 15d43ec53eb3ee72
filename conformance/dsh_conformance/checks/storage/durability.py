"""What the store has acknowledged survives the process.

Each call on trial gets a kill of its own, at once. In any time between, a timer could store what the call had left.
"""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import BACKLOG, bulk, expect_prefix, expect_whole, resume
from dsh_conformance.contract.expect import NotApplicable
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.storage_api import unawaited
from dsh_conformance.drivers.storage_faults import PAGE, Midway, StorageFaults
from dsh_fixtures.corpus import stored
from dsh_fixtures.named import many

UNSTOPPABLE = "the gate could not stop this store in mid-write"
BYSTANDERS = 30  # Their headers fill more than a page.


@clause("storage.flush")
def test_a_flush_survives_a_kill(storage: Storage) -> None:
    api = storage.api
    storage.given(stored("reopened", says="hello"))
    storage.run(api.open("reopened"), storage.extend("reopened"), api.flush("reopened"), then_kill=True)
    expect_whole(storage)
    if api.has_handles:
        storage.declare(stored("empty"))
        storage.run(api.create("empty"), api.flush("empty"), then_kill=True)
        expect_whole(storage)
    storage.declare(stored("new"))
    storage.run(api.create("new"), storage.extend("new", *BACKLOG), api.flush("new"), then_kill=True)
    expect_whole(storage)

    storage.begin("busy")
    storage.run(api.create("busy"), storage.extend("busy"), api.flush("busy"))
    # The second flush finds the first under way, which began before the last append.
    storage.run(storage.extend("busy", *bulk(20)))
    later = [storage.extend("busy") for _ in range(3)]
    storage.run(unawaited(api.flush("busy")), *later, api.flush("busy"), then_kill=True)
    expect_whole(storage)


@clause("storage.flush-live")
def test_a_flushed_live_session_survives_a_kill(storage: Storage) -> None:
    api = storage.api
    storage.begin("open")
    storage.run(api.go_live("open"), storage.say("open"), api.flush_live("open"))
    # The second flush finds the first under way, which began before the last events came.
    earlier, later = storage.say("open", *bulk(20)), storage.say("open", *BACKLOG)
    storage.run(earlier, unawaited(api.flush_live("open")), later, api.flush_live("open"), then_kill=True)
    expect_whole(storage)


@clause("storage.flush-all")
def test_the_services_flush_covers_every_writer(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.begin("empty", "appended", "open", "closing")
    storage.run(api.create("closing"), storage.extend("closing"), api.open("closing", "read"))
    storage.run_at_once(api.close("closing"), api.service("flush"))
    storage.run(api.create("empty"), api.create("appended"), api.go_live("open"))
    storage.run(storage.extend("appended"), storage.say("open", *BACKLOG), api.service("flush"), then_kill=True)
    expect_whole(storage)


@clause("storage.close-drains")
def test_closing_a_handle_drains_it(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.begin("appended")
    storage.run(api.create("appended"), storage.extend("appended"), api.close("appended"), then_kill=True)
    expect_whole(storage)

    storage.declare(stored("busy"))
    # `close` finds a write under way, which began before the last events came.
    storage.run(api.go_live("busy"))
    earlier, later = storage.say("busy", *bulk(20)), storage.say("busy")
    storage.run(earlier, unawaited(api.flush_live("busy")), later, api.close("busy"), then_kill=True)
    expect_whole(storage)

    storage.declare(stored("open"))
    storage.run(api.go_live("open"), storage.say("open", *BACKLOG), api.close("open"), then_kill=True)
    expect_whole(storage)


@clause("storage.dispose-drains")
def test_disposing_of_the_service_drains_it(storage: Storage) -> None:
    api = storage.api
    storage.begin("appended", "first", "second")
    storage.run(api.create("appended"), api.go_live("first"), api.go_live("second"))
    storage.run(storage.extend("appended"), storage.say("first"), storage.say("second", *BACKLOG))
    storage.restart()
    expect_whole(storage)


@clause("storage.torn-append")
def test_a_kill_in_mid_append_leaves_a_prefix(storage: Storage) -> None:
    api, faults = storage.api, StorageFaults(storage)
    storage.given(stored("bystander", says="hello"), stored("torn", says="hello"))
    storage.run(api.open("torn"))
    midway = faults.rehearse(storage.extend("torn", *bulk(20)), api.flush("torn"))
    flushed = len(storage.logs["torn"])
    # The last event is for a store that gives each one a file of its own.
    was_cut = faults.kill_during(midway, storage.extend("torn", *bulk(30), "".join(bulk(30))), api.flush("torn"))
    if not was_cut:  # A store that writes into room which its files already have.
        flushed = len(storage.logs["torn"])
        steps = api.open("torn"), storage.extend("torn", *bulk(20)), api.flush("torn")
        was_cut = faults.kill_during(Midway(PAGE, PAGE), *steps)
    expect_whole(storage, "bystander")
    expect_prefix(storage, "torn", flushed if was_cut else len(storage.logs["torn"]))
    if not was_cut:
        raise NotApplicable(UNSTOPPABLE)

    resume(storage, "torn")
    storage.run(storage.say("torn"), api.flush_live("torn"), then_kill=True)
    expect_whole(storage)


@clause("storage.torn-create")
def test_a_kill_in_a_first_write_harms_no_other_session(storage: Storage) -> None:
    bystanders, faults = many(BYSTANDERS, "hello", stored), StorageFaults(storage)
    storage.given(*bystanders)
    storage.declare(stored("torn", says=bulk(10)), stored("small", says="hello"))
    # The small one fits into a page, so that the kill comes in a file that all sessions share, if there is one.
    cuts = [
        faults.kill_during(midway, storage.write(name))
        for name, midway in (("torn", Midway(0, 20_000)), ("small", Midway(PAGE, 1_000)))
    ]
    expect_whole(storage, bystanders[0].name, bystanders[-1].name)
    for name in ("torn", "small"):
        if storage.snapshots(name):
            expect_prefix(storage, name, 0)
    if not any(cuts):
        raise NotApplicable(UNSTOPPABLE)
