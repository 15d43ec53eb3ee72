"""The store's server goes away, and comes back."""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import eventually, expect_prefix, expect_to_recover
from dsh_conformance.contract.expect import show
from dsh_conformance.drivers.backend import Outcome
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.storage_faults import StorageFaults
from dsh_fixtures.corpus import stored

MOST_REPLIES = 8


def expect_typed_or_cached(outcome: Outcome, sign: str) -> None:
    if show(sign) not in show(outcome.value):
        outcome.expect_refusal("PERSISTENCE_FAILED")


@clause("storage.lost-server")
def test_a_lost_server_is_a_typed_failure(storage: Storage) -> None:
    storage.given(stored("past", says="kumquat"), stored("unread", says="hello"))
    storage.get("listSessions")
    storage.rig.spend()
    StorageFaults(storage).cut_servers()
    expect_typed_or_cached(storage.call("listSessions"), "unread")
    expect_typed_or_cached(storage.call("observeSession", "unread", {"projectionMode": "none"}), "hello")


@clause("storage.outage")
def test_an_outage_loses_and_repeats_nothing(storage: Storage) -> None:
    api, faults = storage.api, StorageFaults(storage)
    storage.begin("open")
    storage.run(api.go_live("open"), storage.say("open"), api.flush_live("open"))
    flushed = len(storage.logs["open"])
    faults.cut_servers()
    faults.through_outage(storage.say("open"), api.flush_live("open"))
    is_whole = expect_to_recover(storage, "open")
    eventually(storage, api.snapshots())
    expect_prefix(storage, "open", len(storage.logs["open"]) if is_whole else flushed)


@clause("storage.lost-reply")
def test_a_write_whose_reply_is_lost_is_not_repeated(storage: Storage) -> None:
    api, faults = storage.api, StorageFaults(storage)
    storage.begin()
    storage.rig.spend()  # A writer that cannot tell what became of its batch may go on failing.
    for number in range(1, MOST_REPLIES + 1):
        storage.declare(stored(name := f"open{number}"))
        storage.run(api.go_live(name), storage.say(name), api.flush_live(name))
        flushed, cuts = len(storage.logs[name]), faults.cuts
        faults.lose_reply(number)
        faults.through_outage(storage.say(name), api.flush_live(name))
        eventually(storage, api.snapshots())
        error = storage.error_of(storage.say(name), api.flush_live(name))
        expect_prefix(storage, name, flushed if error else len(storage.logs[name]))
        if faults.cuts == cuts:  # The write took fewer replies.
            break
