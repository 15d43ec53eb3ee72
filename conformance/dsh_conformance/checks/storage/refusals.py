"""What the store must not take, and must not give."""

from dataclasses import replace

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import (
    CLOSED,
    NOT_FOUND,
    READ_ONLY,
    UNSUPPORTED,
    expect_absent,
    expect_error,
    expect_one_winner,
    expect_read,
    expect_refusal,
    expect_whole,
)
from dsh_conformance.contract.expect import NotApplicable
from dsh_conformance.drivers.storage import Storage, unwanted
from dsh_conformance.harness.storage_probe import ABORTED, NO_JSON
from dsh_fixtures.corpus import stored


def expect_only_the_next_seq(storage: Storage, name: str) -> None:
    log, turn = storage.logs[name], storage.next_turn(name)
    batches = [turn[1:], turn[:2] + turn[3:], turn[:2] + turn[1:], turn[::-1]]
    for batch in batches + ([log, log[-1:], log[-1:] + turn] if log else []):
        expect_refusal(storage, storage.api.append(name, batch))
    storage.run(storage.api.append(name, []), storage.extend(name))
    expect_read(storage, name, "writer")


@clause("storage.contiguous")
def test_a_gap_or_repeat_is_refused(storage: Storage) -> None:
    api = storage.api
    storage.begin("log")
    storage.run(api.create("log"))
    for _ in ("empty", "begun"):
        expect_only_the_next_seq(storage, "log")
    twice = storage.extend("log")
    expect_one_winner(storage, twice, twice)
    storage.run(api.close("log"))
    storage.restart()
    storage.run(api.open("log"))
    expect_only_the_next_seq(storage, "log")
    expect_whole(storage)


@clause("storage.append-order")
def test_appends_that_overlap_keep_their_order(storage: Storage) -> None:
    api, names = storage.api, ("first", "second", "third")
    storage.begin(*names)
    storage.run(*map(api.create, names))
    # A long batch, which takes longer to write, goes before a short one.
    plan = [(name, length) for length in (600_000, 1, 50_000, 1) for name in names]
    appends = [(name, len(storage.logs[name]), storage.extend(name, "x" * length)) for name, length in plan]
    outcomes = storage.at_once(*(calls for _, _, calls in appends))
    # A store may refuse a batch that comes before the last one is in. Then it has to refuse the later ones too.
    for (name, start, _), outcome in zip(appends, outcomes, strict=True):
        if outcome.error and not start:
            raise unwanted(outcome.error)
        if outcome.error or start > len(storage.logs[name]):
            expect_error(outcome.error)
            storage.logs[name] = storage.logs[name][:start]
    storage.run(*map(api.close, names))
    storage.restart()
    expect_whole(storage)


@clause("storage.read-only")
def test_a_read_handle_cannot_write(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.given(stored("past", says="hello"))
    storage.run(api.open("past", "read"))
    expect_refusal(storage, api.append("past", storage.next_turn("past"), "reader"), READ_ONLY)
    expect_refusal(storage, api.handle("past", "flush", role="reader"), READ_ONLY)
    expect_read(storage, "past")
    expect_whole(storage)


@clause("storage.closed")
def test_a_closed_handle_does_nothing(storage: Storage) -> None:
    storage.need_handles()
    api = storage.api
    storage.given(stored("past", says="hello"))
    storage.run(api.close("past"), api.open("past", "read"), api.close("past", "reader"), api.close("past", "reader"))
    for calls in (api.append("past", storage.next_turn("past")), api.flush("past"), api.read("past", role="writer")):
        expect_refusal(storage, calls, CLOSED)
    expect_refusal(storage, api.read("past"), CLOSED)
    expect_whole(storage)


@clause("storage.no-json")
def test_data_that_is_no_json_is_refused(storage: Storage) -> None:
    api = storage.api
    storage.begin("log")
    storage.run(api.create("log"))
    for kind, value in NO_JSON.items():
        *good, last = storage.next_turn("log")
        (call,) = api.append("log", [*good, last | {"data": last["data"] | {"extra": value}}])
        expect_refusal(storage, [replace(call, label=f"{call.label}, the last with `{kind}` in its data")])
    storage.run(storage.extend("log"), api.close("log"))
    expect_whole(storage)


@clause("storage.bad-header")
def test_a_bad_header_is_refused(storage: Storage) -> None:
    api = storage.api
    storage.begin("log")
    for changes in ({"createdAt": 1.5}, {"createdAt": -1}, {"isSeeded": True}):
        expect_refusal(storage, api.create("log", "writer", **changes))
    storage.run(api.create("log"), storage.extend("log"), api.close("log"))
    expect_whole(storage)


@clause("storage.unknown-id")
def test_an_unknown_id_is_refused(storage: Storage) -> None:
    api = storage.api
    storage.begin("nobody")
    for _ in range(2):  # The first refusal is to leave no claim behind.
        opening = api.open("nobody") or api.service("load", api.id_of("nobody"), about="nobody")
        expect_refusal(storage, opening, NOT_FOUND)
        expect_absent(storage, "nobody")
    storage.run(api.create("nobody"), storage.extend("nobody"), api.close("nobody"))
    expect_whole(storage)


def expect_unsupported(storage: Storage, name: str) -> None:
    api = storage.api
    for _ in range(2):  # The first refusal is to leave no claim behind.
        expect_refusal(storage, api.open(name) or api.service("load", api.id_of(name), about=name), UNSUPPORTED)
        expect_refusal(storage, api.read_anew(name), UNSUPPORTED)


@clause("storage.unknown-event")
def test_a_log_with_an_unknown_event_is_refused(storage: Storage) -> None:
    storage.given(stored("bystander", says="hello"))
    storage.declare(stored("foreign", says="hello"))
    log = storage.logs["foreign"]
    log.append({"type": "future/event", "seq": len(log), "time": log[-1]["time"], "data": {}})
    log += storage.next_turn("foreign")
    if error := storage.error_of(storage.write("foreign")):
        expect_error(error, UNSUPPORTED)
    else:
        expect_unsupported(storage, "foreign")
    expect_whole(storage, "bystander")


@clause("storage.newer-format")
def test_a_newer_format_is_refused(storage: Storage) -> None:
    # The stock store of harness 0.1.2 lists nothing once it holds such a log, so another may do the same.
    if any(server.address for server in storage.rig.subject.config.servers.values()):
        raise NotApplicable("that log would stay on a server which outlives the run, and might spoil the next one")
    storage.begin()
    storage.declare(stored("newer", says="hello"))
    storage.headers["newer"]["version"] += 1
    storage.rig.spend()
    # A store that does not take such a log cannot be given one in any other way.
    if not storage.error_of(storage.write("newer")):
        expect_unsupported(storage, "newer")


@clause("storage.abort")
def test_an_aborted_call_does_nothing(storage: Storage) -> None:
    api, options = storage.api, {"signal": ABORTED}
    storage.given(stored("past", says="hello"))
    storage.run(api.open("past"))
    session_id, about = api.id_of("past"), "an aborted signal"
    if api.has_handles:
        calls = [
            *api.service("list", options, about=about),
            *api.service("stat", session_id, options, about=about),
            *api.service("open", session_id, "read", options, about=about),
            *api.handle("past", "read", 0, 1, options, about=about),
            *api.handle("past", "append", storage.next_turn("past"), options, about=about),
        ]
    else:
        calls = [
            *api.service("list", ABORTED, about=about),
            *api.service("listSnapshots", ABORTED, about=about),
            *api.service("inspect", session_id, ABORTED, about=about),
            *api.service("readFrom", session_id, 0, ABORTED, about=about),
        ]
    for call in calls:
        expect_refusal(storage, [call])
    expect_whole(storage)
