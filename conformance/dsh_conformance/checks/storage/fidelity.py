"""What was stored comes back exactly, in a process that has never seen it."""

import json

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import expect_events, expect_header, expect_same, expect_whole
from dsh_conformance.contract.expect import Violation, report
from dsh_conformance.drivers.storage import Storage, described, field_of
from dsh_fixtures.corpus import Replied, Said, UsedTool, fork, stored
from dsh_fixtures.named import LONG_SESSION, every_kind

AWKWARD_TEXTS = {
    "emoji": "emoji 😀 𠮷 kumquat",
    "nul": "nul \0 byte",
    "backslash": "backslash before nul \\\0 and two \\\\\0",
    "quotes": "quotes ' \" \\ \\u0000 \\\\u0000 \\n %s ? $1 $& :name",
    "lines": "lines \r\n \r \u2028 \u2029 \x85 \x1a \x1e \x7f",
    "unnormalised": "\ufeff cafe\u0301 \ufb01 \ufffd \uffff  ",
    "surrogates": "half \ud83d pair \ude00",
    "date": "2026-01-02T03:04:05.000Z",
    "empty": "",
}
AWKWARD_DATA = {
    "numbers": [0, -1, 0.1, 1e21, 5e-324, 2**53 - 1, 1.7976931348623157e308, 0.30000000000000004],
    "blanks": [None, False, True, "", [], {}, [[]], {"inner": None}],
    "lookalikes": ["1", "true", "null", "{}", "007"],
    "keys": {"": 1, "a.b": 2, "$set": 3, "A": 4, "a": 5, "constructor": 6, "__proto__": {"x": 7}, "nul\0": 8},
}


def expect_back(storage: Storage, is_restarted: bool = False) -> None:
    """From the service itself, and as the harness reads it."""
    if not is_restarted:
        storage.restart()
    expect_whole(storage)
    for name, log in storage.logs.items():
        observed = storage.get("observeSession", name, {"projectionMode": "none"})
        expect_events(storage, field_of(observed, "events"), log, f"{name} in sessionQuery")


@clause("storage.event-kinds")
def test_every_kind_of_event_comes_back(storage: Storage) -> None:
    storage.given(every_kind("rich"), stored("long", says=[f"line {number}" for number in range(LONG_SESSION + 100)]))
    storage.declare(stored("piecemeal"))
    api = storage.api
    storage.run(api.create("piecemeal"))
    for _ in range(12):  # More than ten batches, whose numbers sort otherwise as text.
        storage.run(storage.extend("piecemeal"), api.flush("piecemeal"))
    storage.run(api.close("piecemeal"))
    expect_back(storage)


@clause("storage.ignorable")
def test_an_ignorable_event_comes_back(storage: Storage) -> None:
    storage.begin()
    storage.declare(stored("extended", says="hello"))
    log = storage.logs["extended"]
    # Its clock has gone back, as clocks do.
    log.append({"type": "plugin:notes/added", "seq": len(log), "time": 1, "data": AWKWARD_DATA, "ignorable": True})
    log += storage.next_turn("extended")
    log[-1]["ignorable"] = True
    storage.run(storage.write("extended"))
    expect_back(storage)


@clause("storage.headers")
def test_headers_come_back(storage: Storage) -> None:
    storage.begin()
    storage.declare(
        stored("plain", says="hello", cwd="/srv/项目 😀/" + "deep/" * 60 + "End"),
        stored("bare", says="hello", cwd=None),
        stored("helper", says="hello", parent="plain", origin="subagent"),
    )
    storage.headers["helper"] |= {"agentPreset": "reviewer 审阅", "delegationDepth": 3}
    storage.headers["bare"]["createdAt"] = 0
    del storage.headers["bare"]["delegationDepth"]
    storage.run(*map(storage.write, storage.logs))
    storage.run(storage.api.open("helper"), storage.extend("helper"), storage.api.close("helper"))
    expect_back(storage)
    for name in storage.logs:
        expect_header(storage, storage.read(name).header, name, "as read", is_whole=True)
        for snapshot in (*storage.snapshots(name), *storage.run(storage.api.stat(name))):
            expect_header(storage, field_of(snapshot, "header"), name, "as listed", is_whole=True)


@clause("storage.any-text")
def test_awkward_text_comes_back(storage: Storage) -> None:
    storage.begin()
    for name, text in AWKWARD_TEXTS.items():  # Each alone, so that one which is refused hides no other.
        storage.declare(stored(name, says=text))
        if error := storage.error_of(storage.write(name)):
            report(Violation(f"the answer to storing {json.dumps(text)}", "a result", described(error)))
            del storage.logs[name]
    expect_back(storage)


@clause("storage.large-event")
def test_a_large_event_comes_back(storage: Storage) -> None:
    # Wherever a store cuts this into blocks, some cuts fall inside a character.
    output = " ".join(f"{number:06}池😀" for number in range(360_000))
    storage.given(stored("large", UsedTool("bash", "{}", output), Replied("done")))
    storage.restart()
    expect_whole(storage)


@clause("storage.forks")
def test_a_fork_comes_back(storage: Storage) -> None:
    api, parent = storage.api, stored("parent", says="kumquat")
    storage.given(parent, fork("child", parent, Said("rambutan")))
    for name in storage.logs:
        storage.run(api.open(name), storage.extend(name), api.close(name))
    storage.restart()
    for name in storage.logs:
        read, keys = storage.read(name), ("parentSession", "isSeeded")
        lineage = {key: field_of(read.header, key) for key in keys} | {"inheritedEventCount": read.inherited}
        wanted = {key: storage.headers[name].get(key) for key in keys}
        expect_same(storage, lineage, wanted | {"inheritedEventCount": storage.inherited[name]}, name)
    expect_back(storage, is_restarted=True)


@clause("storage.any-id")
def test_ids_that_look_alike_stay_apart(storage: Storage) -> None:
    storage.begin()
    stem, endings = storage.world.id_of("stem"), ["", "-a", "-A", "-a/b", "-a_b", "-a:b", "-a%2Fb", "-会话", "-对话"]
    for ending in endings:
        storage.world.use_id(f"id{ending}", stem + ending)
        storage.declare(stored(f"id{ending}", says=f"this is id{ending}"))
    storage.run(*map(storage.write, storage.logs))
    expect_back(storage)
