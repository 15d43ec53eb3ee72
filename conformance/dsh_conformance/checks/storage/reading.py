"""`read`, `stat` and `list` agree with what was written, and with each other."""

from dataclasses import replace

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.stored import (
    expect_events,
    expect_header,
    expect_moved,
    expect_read,
    expect_refusal,
    expect_same,
    expect_whole,
)
from dsh_conformance.drivers.storage import Storage, field_of
from dsh_conformance.drivers.storage_api import Calls
from dsh_fixtures.corpus import stored
from dsh_fixtures.named import LARGE_STORE, many


@clause("storage.slices")
def test_a_read_gives_the_slice_asked_for(storage: Storage) -> None:
    api = storage.api
    storage.given(stored("log", says=["one", "two", "three"]))
    storage.run(api.open("log"), api.open("log", "read"), storage.extend("log"))
    log = storage.logs["log"]
    end = len(log)
    slices: list[tuple[int, ...]] = [(0,), (3,), (end - 1,), (end,), (end + 100,)]
    wrong: list[tuple[float, ...]] = [(-1,), (1.5,)]
    if api.has_handles:
        slices += [(0, 0), (0, 2), (1, 3), (4, 0), (5, 4), (end - 2, 100), (end, 1), (2, 2**53 - 1)]
        wrong += [(0, -1), (0, 1.5)]
    for role in ("writer", "reader"):
        for offset, *length in slices:
            (result,) = storage.run(api.read("log", offset, *length, role=role))
            expect_events(storage, field_of(result, "events"), log[offset:][: next(iter(length), end)], "the slice")
        for bounds in wrong:
            expect_refusal(storage, api.read("log", *bounds, role=role))


@clause("storage.fresh")
def test_a_write_is_seen_at_once(storage: Storage) -> None:
    api = storage.api
    storage.begin("log")
    for handle, access in zip(storage.run(api.create("log"), api.open("log", "read")), ("write", "read"), strict=False):
        if api.has_handles:
            facts = {key: field_of(handle, key) for key in ("id", "access", "inheritedEventCount")}
            expect_same(
                storage, facts, {"id": api.id_of("log"), "access": access, "inheritedEventCount": 0}, "the handle"
            )
            expect_header(storage, field_of(handle, "header"), "log", "on the handle")
            expect_header(storage, field_of(storage.run(api.stat("log"))[0], "header"), "log", "before any append")
            expect_whole(storage)
    for step in (api.append("log", []), api.flush("log"), api.close("log") + api.open("log")):
        storage.run(storage.extend("log"))
        for _ in ("before the step", "after it"):
            expect_read(storage, "log")
            expect_read(storage, "log", "writer")
            expect_whole(storage)
            storage.run(step)


@clause("storage.listing")
def test_every_session_is_listed(storage: Storage) -> None:
    storage.begin()
    storage.declare(*(replace(each, cwd=f"/code/p{n % 7}") for n, each in enumerate(many(LARGE_STORE, "hi", stored))))
    names, api = list(storage.logs), storage.api
    for start in range(0, len(names), 25):
        for step in (api.create, lambda name: api.append(name, storage.logs[name]), api.close):
            storage.run_at_once(*map(step, names[start : start + 25]))
    storage.restart()
    listed = storage.snapshots()
    expect_same(storage, len(listed), len(names), "the number of sessions listed")
    for snapshot in listed:
        expect_header(storage, snapshot["header"], storage.world.named(snapshot["header"]["id"]), "as listed")
    expect_whole(storage, names[0], names[len(names) // 2], names[-1])


def revision_after(storage: Storage, name: str, *steps: Calls) -> object:
    """The same from `stat` and `list`, and from one call to the next."""
    storage.run(*steps)
    snapshots = [*storage.snapshots(name), *storage.run(storage.api.stat(name)), *storage.snapshots(name)]
    count, revision = len(storage.logs[name]), field_of(next(iter(snapshots), None), "revision")
    for snapshot in snapshots:
        expect_same(storage, field_of(snapshot, "revision") == revision, True, "whether `stat` and `list` agree")
        if (claimed := field_of(snapshot, "eventCount")) is not None:
            expect_same(storage, claimed, count, "`eventCount`")
    return revision


@clause("storage.revision")
def test_the_revision_follows_the_log(storage: Storage) -> None:
    api = storage.api
    storage.given(stored("growing", says="hello"))
    revisions = [revision_after(storage, "growing")]
    untouched = revision_after(storage, "growing", api.open("growing"), api.close("growing"), api.open("growing"))
    expect_same(storage, untouched == revisions[0], True, "whether the revision stays when a writer comes and goes")
    for _ in range(4):
        revisions.append(revision_after(storage, "growing", storage.extend("growing")))
        observed = storage.get("observeSession", "growing", {"projectionMode": "none"})
        expect_events(storage, field_of(observed, "events"), storage.logs["growing"], "growing in sessionQuery")
    if api.has_handles:  # With no pause between them, so that a clock does not tell them apart.
        steps = [calls for _ in range(10) for calls in (storage.extend("growing"), api.stat("growing"))]
        revisions += [field_of(snapshot, "revision") for snapshot in storage.run(*steps)[1::2]]
    storage.run(api.close("growing"), api.open("growing"))
    expect_moved([*revisions, revision_after(storage, "growing", storage.extend("growing"))])


@clause("storage.detached")
def test_arguments_and_results_are_detached(storage: Storage) -> None:
    api = storage.api
    storage.begin("log")
    for calls in (api.create("log"), storage.extend("log"), storage.extend("log")):
        storage.run([replace(call, scribble="arguments", label=f"{call.label}, then overwritten") for call in calls])
    for step in (api.flush("log"), api.close("log") + api.open("log")):
        for call in (*api.read("log", role="writer"), *api.stat("log"), *api.snapshots()):
            storage.run([replace(call, scribble="result", label=f"{call.label}, whose result is then overwritten")])
        expect_read(storage, "log", "writer")
        expect_whole(storage)
        for snapshot in (*storage.snapshots(), *storage.run(api.stat("log"))):
            expect_header(storage, field_of(snapshot, "header"), "log", "as listed")
        storage.run(step)
