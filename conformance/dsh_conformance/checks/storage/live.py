"""The store follows live sessions by itself."""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import (
    CLOSED,
    eventually,
    expect_absent,
    expect_events,
    expect_prefix,
    expect_refusal,
    expect_whole,
    resume,
)
from dsh_conformance.contract.expect import show
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.errors import NoVerdict
from dsh_fixtures.corpus import UsedTool, fork, stored
from dsh_fixtures.named import LONG_SESSION, every_kind


def begin_with_control(storage: Storage, name: str) -> None:
    """A write in the background has nobody to tell why it fails. One that is flushed shows the cause."""
    storage.begin("control", name)
    storage.run(storage.api.go_live("control"), storage.say("control"), storage.api.flush_live("control"))


def await_stored(storage: Storage, name: str) -> None:
    def is_stored() -> bool:
        return bool(storage.snapshots(name)) and storage.read(name).events == storage.logs[name]

    poll(is_stored, storage.rig.patience)
    expect_whole(storage, name)


@clause("storage.live")
def test_live_sessions_are_stored(storage: Storage) -> None:
    api, parent = storage.api, stored("parent", says="hello")
    storage.given(parent)
    storage.declare(stored("new"), fork("child", parent), every_kind("rich"))
    inherited, rich = storage.logs["child"][: storage.inherited["child"]], storage.logs["rich"]
    storage.run(api.start_agent("new"), api.start_agent("child", inherited), api.go_live("rich"))
    resume(storage, "parent")
    if storage.run([api.look("rich")]) == [[]]:  # Its compaction names seqs, which other plugins' events would shift.
        storage.run(api.publish("rich", rich))
    names = list(storage.logs)
    for _ in range(2):
        storage.run(*map(storage.say, names), *map(api.flush_live, names))
    storage.run(storage.say("new", *["one of many"] * LONG_SESSION), api.flush_live("new"))
    # An event that comes while a flush is under way is not to fall between two batches.
    storage.run_at_once(storage.say("child"), api.flush_live("child"), storage.say("child"))
    storage.run(*map(api.flush_live, names))
    storage.restart()
    expect_whole(storage)


@clause("storage.turn")
def test_a_real_turn_is_stored_and_resumed(storage: Storage) -> None:
    api, model = storage.api, storage.rig.rows.config_at_boot("agent-default-model")
    storage.begin()
    storage.declare(stored("chat", cwd=str(storage.rig.harness.home.workspace)))

    def take_turn(prompt: str) -> None:
        storage.run(api.prompt("chat", prompt), api.flush_live("chat"), [api.look("chat")], api.flush_live("chat"))
        endings = [event["data"]["reason"] for event in storage.logs["chat"] if event["type"] == "turn/end"]
        if [ending["kind"] for ending in endings[-1:]] != ["completed"]:
            raise NoVerdict(f"the gate could not drive a turn on this harness; it ended with {show(endings[-1:])}")

    def expect_stored() -> None:
        # The profile's plugins go on adding events, such as a title.
        log = storage.logs["chat"]
        events = storage.read("chat").events
        expect_events(storage, events[: len(log)] if isinstance(events, list) else events, log, "chat")

    storage.run(api.start_agent("chat", model=model))
    take_turn("Rotate the certificate, please.")
    storage.run(api.end_agent("chat"))
    storage.restart()
    expect_stored()
    resume(storage, "chat", model)
    take_turn("And reload nginx.")
    storage.run(api.end_agent("chat"))
    expect_stored()


@clause("storage.live-writer")
def test_live_events_go_to_the_current_writer(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.begin("unowned", "rebound")
    storage.run(api.go_live("unowned", has_writer=False), storage.say("unowned"), api.flush_live("unowned"))
    expect_absent(storage, "unowned")
    storage.run(api.go_live("rebound"), storage.say("rebound"), api.flush_live("rebound"), api.close("rebound"))
    storage.run(api.open("rebound"), api.open("rebound", "read"), storage.say("rebound"), api.flush_live("rebound"))
    storage.run(api.close("rebound", "reader"), storage.say("rebound"), api.flush_live("rebound"))
    expect_whole(storage, "rebound")


@clause("storage.live-unflushed")
def test_live_events_are_stored_without_a_flush(storage: Storage) -> None:
    begin_with_control(storage, "open")
    storage.run(storage.api.go_live("open"))
    for _ in range(2):
        storage.run(storage.say("open"))
        await_stored(storage, "open")


@clause("storage.session-ends")
def test_a_disposed_session_is_drained_and_closed(storage: Storage) -> None:
    api = storage.api
    begin_with_control(storage, "ending")
    storage.run(api.go_live("ending"), storage.say("ending"), api.end_live("ending"))
    await_stored(storage, "ending")
    if api.has_handles:
        eventually(storage, api.open("ending", role="next writer"))
        expect_refusal(storage, api.append("ending", []), CLOSED)


@clause("storage.interrupted-turn")
def test_an_interrupted_turn_is_kept_and_resumed(storage: Storage) -> None:
    api = storage.api
    storage.begin()
    storage.declare(stored("cut", UsedTool("bash", "{}", "never came"), says="run it"))
    log = storage.logs["cut"]
    up_to_the_call = log[: [event["type"] for event in log].index("tool/result")]
    storage.run(api.go_live("cut"), api.publish("cut", up_to_the_call), api.flush_live("cut"), then_kill=True)
    expect_whole(storage)
    resume(storage, "cut")
    storage.run(storage.say("cut"), api.flush_live("cut"))
    expect_prefix(storage, "cut", len(storage.logs["cut"]))
