"""A session is created once, and has one writer."""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import (
    EXISTS,
    OWNED,
    eventually,
    expect_absent,
    expect_moved,
    expect_one_winner,
    expect_read,
    expect_refusal,
    expect_whole,
)
from dsh_conformance.contract.expect import NotApplicable
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.harness.harness import HarnessDown
from dsh_fixtures.corpus import stored


@clause("storage.create-once")
def test_create_refuses_an_id_that_exists(storage: Storage) -> None:
    api = storage.api
    typed = [EXISTS] * api.has_handles
    storage.given(stored("past", says="hello"), stored("untouched", says="hello"))
    storage.declare(stored("pending"), stored("raced"))
    storage.run(api.create("pending"))
    expect_refusal(storage, api.create("pending", "rival"), *typed)
    winner = expect_one_winner(storage, api.create("raced"), api.create("raced", "rival"), *typed)
    role = ("writer", "rival")[winner]
    storage.logs["raced"] = storage.next_turn("raced")
    storage.run(api.append("raced", storage.logs["raced"], role), api.close("raced", role))
    storage.run(storage.extend("pending"), api.close("pending"))
    expect_refusal(storage, api.create("past"), *typed)
    storage.restart()
    expect_refusal(storage, api.create("untouched", cwd="/code/elsewhere"), *typed)
    expect_refusal(storage, api.create("past"), *typed)
    storage.run(api.open("past"), storage.extend("past"), api.close("past"))
    expect_whole(storage)
    if not api.has_handles:  # There, a live session creates its own log.
        storage.rig.spend()
        expect_refusal(storage, [*api.go_live("pending"), *api.flush_live("pending")])
        expect_whole(storage, "pending")


@clause("storage.abandoned")
def test_an_abandoned_session_leaves_nothing(storage: Storage) -> None:
    api = storage.api
    storage.begin("abandoned")
    storage.run(api.create("abandoned"), api.append("abandoned", []), api.close("abandoned"))
    expect_absent(storage, "abandoned")
    if api.has_handles:
        storage.run(api.create("abandoned"), storage.extend("abandoned"), api.close("abandoned"))
        expect_whole(storage)


@clause("storage.one-writer")
def test_a_session_has_one_writer(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.begin("owned")
    storage.run(api.create("owned", "creator"))
    expect_refusal(storage, api.open("owned", role="rival"), OWNED)
    storage.logs["owned"] = storage.next_turn("owned")
    storage.run(api.append("owned", storage.logs["owned"], "creator"), api.handle("owned", "flush", role="creator"))
    storage.run(api.open("owned", "read"), api.close("owned", "reader"))
    for _ in range(2):  # Neither the reader nor the first refusal is to free it.
        expect_refusal(storage, api.open("owned", role="rival"), OWNED)
    storage.run(api.close("owned", "creator"), api.open("owned", "read"), api.open("owned"))
    storage.run(api.close("owned", "creator"))
    expect_refusal(storage, api.open("owned", role="rival"), OWNED)
    storage.run(storage.extend("owned"), api.handle("owned", "asyncDispose"))
    expect_one_winner(storage, api.open("owned"), api.open("owned", role="rival"), OWNED)
    expect_whole(storage)


@clause("storage.two-processes")
def test_two_processes_share_a_store(storage: Storage) -> None:
    storage.need_handles()
    api, rig = storage.api, storage.rig
    storage.begin("shared")
    with rig.harness.second_process() as second:
        try:
            second.start()
            providers = second.probe.state().providers
        except HarnessDown:
            providers = {}
        if "sessionPersistence" not in providers:
            raise NotApplicable("the store does not start in a second process")
        storage.run(api.create("shared"), storage.extend("shared"), api.flush("shared"))

        storage.elsewhere = second
        expect_refusal(storage, api.open("shared"), OWNED)
        expect_refusal(storage, api.create("shared"), EXISTS)
        expect_whole(storage)
        storage.elsewhere = None
        storage.run(storage.extend("shared"), api.close("shared"))
        before = storage.snapshots()

        storage.elsewhere = second
        storage.run(api.open("shared"), storage.extend("shared"), api.close("shared"))
        storage.elsewhere = None
        expect_whole(storage)
        expect_moved([snapshot.get("revision") for snapshot in (*before, *storage.snapshots())])
        storage.run(api.open("shared"), storage.extend("shared"))
        expect_read(storage, "shared", "writer")


@clause("storage.killed-writer")
def test_a_killed_writer_frees_its_session(storage: Storage) -> None:
    api = storage.api
    storage.given(stored("reopened", says="hello"))
    storage.declare(stored("new"))
    storage.run(api.open("reopened"), api.create("new"), storage.extend("new"), api.flush("new"), then_kill=True)
    for name in storage.logs:
        eventually(storage, api.open(name))
        storage.run(storage.extend(name), api.close(name))
    expect_whole(storage)
