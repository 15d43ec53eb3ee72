"""What the store has acknowledged survives the process. Each kill comes at once after the call that is on trial."""

import random

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import LOST, expect_prefix, expect_whole, last_error, resume
from dsh_conformance.contract.expect import NotApplicable
from dsh_conformance.drivers.storage import Storage, unwanted
from dsh_conformance.drivers.storage_faults import Midway, StorageFaults
from dsh_fixtures.corpus import stored


def bulk(count: int) -> list[str]:
    """Texts that do not compress much. Most of their bytes lie inside a character."""
    chance = random.Random(count)
    return ["".join(map(chr, chance.choices(range(0x4E00, 0x9F00), k=2000))) for _ in range(count)]


@clause("storage.flush")
def test_a_flush_survives_a_kill(storage: Storage) -> None:
    api = storage.api
    storage.given(stored("reopened", says="hello"))
    storage.declare(stored("new"), *[stored("empty")] * api.has_handles)
    if api.has_handles:
        storage.run(api.create("empty"), api.flush("empty"))
    storage.run(api.open("reopened"), storage.extend("reopened"), api.flush("reopened"))
    storage.run(api.create("new"), storage.extend("new"), api.flush("new"), then_kill=True)
    expect_whole(storage)

    storage.begin("busy")
    storage.run(api.create("busy"), storage.extend("busy"), api.flush("busy"))
    # The second flush finds the first under way, which began before the last append.
    storage.run(storage.extend("busy", *bulk(20)))
    storage.launch(api.flush("busy"))
    storage.run(*(storage.extend("busy") for _ in range(3)), api.flush("busy"), then_kill=True)
    expect_whole(storage)


@clause("storage.flush-live")
def test_a_flushed_live_session_survives_a_kill(storage: Storage) -> None:
    api = storage.api
    storage.begin("open")
    storage.run(api.go_live("open"), storage.say("open"), api.flush_live("open"))
    storage.run(storage.say("open"), api.flush_live("open"), then_kill=True)
    expect_whole(storage)


@clause("storage.flush-all")
def test_the_services_flush_covers_every_writer(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.begin("empty", "appended", "open", "closing")
    storage.run(api.create("closing"), storage.extend("closing"), api.open("closing", "read"))
    storage.run_at_once(api.close("closing"), api.service("flush"))
    storage.run(api.create("empty"), api.create("appended"), api.go_live("open"))
    storage.run(storage.extend("appended"), storage.say("open"), api.service("flush"), then_kill=True)
    expect_whole(storage)


@clause("storage.close-drains")
def test_closing_a_handle_drains_it(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.begin("appended", "open")
    storage.run(api.create("appended"), storage.extend("appended"), api.close("appended"))
    storage.run(api.go_live("open"), storage.say("open"), api.close("open"), then_kill=True)
    expect_whole(storage)


@clause("storage.dispose-drains")
def test_disposing_of_the_service_drains_it(storage: Storage) -> None:
    api = storage.api
    storage.begin("appended", "first", "second")
    storage.run(api.create("appended"), api.go_live("first"), api.go_live("second"))
    storage.run(storage.extend("appended"), storage.say("first"), storage.say("second"))
    storage.restart()
    expect_whole(storage)


@clause("storage.torn-append")
def test_a_kill_in_mid_append_leaves_a_prefix(storage: Storage) -> None:
    api, faults = storage.api, StorageFaults(storage)
    storage.given(stored("bystander", says="hello"), stored("torn", says="hello"))
    storage.run(api.open("torn"))
    midway = faults.rehearse(storage.extend("torn", *bulk(20)), api.flush("torn"))
    flushed = len(storage.logs["torn"])
    was_cut = faults.kill_during(midway, storage.extend("torn", *bulk(60)), api.flush("torn"))
    expect_whole(storage, "bystander")
    expect_prefix(storage, "torn", flushed if was_cut else len(storage.logs["torn"]))
    if not was_cut:
        raise NotApplicable("the gate could not stop this store in mid-write")

    resume(storage, "torn")
    storage.run(storage.say("torn"), api.flush_live("torn"), then_kill=True)
    expect_whole(storage)


@clause("storage.torn-create")
def test_a_kill_in_a_first_write_harms_no_other_session(storage: Storage) -> None:
    storage.given(stored("bystander", says="hello"))
    storage.declare(stored("torn", says=bulk(10)))
    was_cut = StorageFaults(storage).kill_during(Midway(sent_bytes=20_000), storage.write("torn"))
    expect_whole(storage, "bystander")
    if storage.snapshots("torn"):
        expect_prefix(storage, "torn", 0)
    if not was_cut:
        raise NotApplicable("the gate could not stop this store in mid-write")


def expect_to_outlast_full_disk(storage: Storage, is_halfway: bool) -> None:
    api, faults = storage.api, StorageFaults(storage)
    if storage.rig.harness.relays:
        raise NotApplicable("the store writes to a server; see storage.outage")
    storage.begin("open")
    storage.run(api.go_live("open"))
    midway = faults.rehearse(storage.say("open", *bulk(20)), api.flush_live("open"))
    flushed = len(storage.logs["open"])
    with faults.full_disk(midway if is_halfway else Midway()):
        error = storage.error_of(storage.say("open", *bulk(60)), api.flush_live("open"))
    if error:  # Otherwise it has been acknowledged, and must be there as it is.
        storage.run(storage.say("open"))
        error = last_error(storage, api.flush_live("open"), unless=LOST)
    if error and error.type != LOST:
        raise unwanted(error)
    storage.kill()
    expect_prefix(storage, "open", flushed if error else len(storage.logs["open"]))


@clause("storage.failed-write")
def test_a_failed_write_is_reported_and_retried(storage: Storage) -> None:
    expect_to_outlast_full_disk(storage, is_halfway=False)


@clause("storage.short-write")
def test_a_write_that_fails_halfway_is_undone(storage: Storage) -> None:
    expect_to_outlast_full_disk(storage, is_halfway=True)
