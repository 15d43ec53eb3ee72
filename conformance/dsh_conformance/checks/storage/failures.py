"""Writes fail for a while. The store says so, and loses nothing that it has acknowledged."""

from collections.abc import Callable

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import bulk, eventually, expect_prefix, expect_to_recover
from dsh_conformance.contract.expect import NotApplicable
from dsh_conformance.drivers.storage import Storage, field_of
from dsh_conformance.drivers.storage_api import Calls
from dsh_conformance.drivers.storage_faults import OUTAGE_SECONDS, Midway, StorageFaults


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
    # With no error it has been acknowledged, and must be there as it is.
    is_whole = not error or expect_to_recover(storage, "open")
    storage.kill()
    expect_prefix(storage, "open", len(storage.logs["open"]) if is_whole else flushed)


@clause("storage.failed-write")
def test_a_failed_write_is_reported_and_retried(storage: Storage) -> None:
    expect_to_outlast_full_disk(storage, is_halfway=False)


@clause("storage.short-write")
def test_a_write_that_fails_halfway_is_undone(storage: Storage) -> None:
    expect_to_outlast_full_disk(storage, is_halfway=True)


@clause("storage.failed-flush")
def test_no_flush_is_acknowledged_in_vain(storage: Storage) -> None:
    api, faults = storage.api, StorageFaults(storage)
    barriers: dict[str, Callable[[str], Calls]] = {"appended": api.flush}
    if api.has_handles:
        barriers |= {"swept": lambda _: api.service("flush"), "closed": api.close}
    barriers["open"] = api.flush_live  # Last, since the service's flush could make good what this one has dropped.
    storage.begin(*barriers)
    storage.run(api.create("appended"), storage.extend("appended"), api.flush("appended"))
    for name in list(barriers)[1:]:
        storage.run(api.go_live(name), storage.say(name), api.flush_live(name))
    least = {name: len(log) for name, log in storage.logs.items()}
    with faults.failing_writes():
        for name, barrier in barriers.items():
            faults.cut_servers()
            adding = storage.extend(name) if name == "appended" else storage.say(name)
            # Once for long enough to see what a client does when it has run out of retries.
            seconds = storage.rig.patience if name == "open" else OUTAGE_SECONDS
            if not faults.through_outage(adding, barrier(name), restore=False, seconds=seconds):
                least[name] = len(storage.logs[name])
        storage.rig.harness.stop()  # Before a retry can make good what was acknowledged too early.
    storage.kill()
    for name in barriers:
        expect_prefix(storage, name, least[name])


@clause("storage.failed-append")
def test_a_failed_append_leaves_no_gap(storage: Storage) -> None:
    api, faults = storage.api, StorageFaults(storage)
    storage.begin("log")
    storage.run(api.create("log"), storage.extend("log"), api.flush("log"))
    least = len(storage.logs["log"])
    with faults.failing_writes():
        faults.through_outage(storage.extend("log"), api.flush("log"))
    eventually(storage, api.snapshots())
    # The store may have kept the batch or dropped it, and may refuse all from now on. What it takes must last.
    if not storage.error_of(storage.extend("log"), api.flush("log")):
        least = len(storage.logs["log"])
    elif (read := storage.at_once(api.read("log", role="writer"))[0]).error is None:
        storage.logs["log"] = storage.logs["log"][: max(least, len(field_of(read.value, "events") or ()))]
        if not storage.error_of(storage.extend("log"), api.flush("log")):
            least = len(storage.logs["log"])
    storage.kill()
    if least < len(storage.logs["log"]):  # Which of the refused batches it holds is open.
        storage.logs["log"] = storage.logs["log"][:least] + (storage.read("log").events or [])[least:]
    expect_prefix(storage, "log", least)


@clause("storage.failed-close")
def test_a_failed_close_frees_the_session(storage: Storage) -> None:
    storage.need_handles()
    api, faults = storage.api, StorageFaults(storage)
    storage.begin("open")
    storage.run(api.go_live("open"), storage.say("open"), api.flush_live("open"))
    with faults.failing_writes():
        faults.through_outage(storage.say("open"), api.close("open"))
    eventually(storage, api.open("open", role="next writer"))
