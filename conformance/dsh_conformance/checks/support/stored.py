"""Holds a store's answers against what it was given."""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from dsh_conformance.contract.expect import NotApplicable, Violation, expect, report, show
from dsh_conformance.drivers.storage import Storage, described, field_of, unwanted
from dsh_conformance.drivers.storage_api import Calls
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.harness.storage_probe import StoreError
from dsh_fixtures.values import Json

EXISTS, OWNED, LOST = "SessionAlreadyExistsError", "SessionAlreadyOwnedError", "SessionOwnershipLostError"
NOT_FOUND, UNSUPPORTED = "SessionPersistenceNotFoundError", "SessionFormatUnsupportedError"
READ_ONLY, CLOSED = "SessionReadOnlyError", "SessionHandleClosedError"
ABSENT = "(absent)"
SHOWN_CHARACTERS = 60
MOST_ALIKE = 10  # Events of one log that are reported for differing in the same fields.


def bulk(count: int) -> list[str]:
    """Texts that do not compress much. Most of their bytes lie inside a character."""
    chance = random.Random(count)
    return ["".join(map(chr, chance.choices(range(0x4E00, 0x9F00), k=2000))) for _ in range(count)]


def differences(actual: Any, expected: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The places at which two JSON values differ, and what each has there."""
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        for number, (has, wanted) in enumerate(zip(actual, expected, strict=True)):
            yield from differences(has, wanted, f"{path}[{number}]")
    elif isinstance(actual, dict) and isinstance(expected, dict):
        for key in expected | actual:
            yield from differences(actual.get(key, ABSENT), expected.get(key, ABSENT), f"{path}.{key}")
    elif actual == expected and isinstance(actual, bool) == isinstance(expected, bool):
        return
    elif isinstance(actual, str) and isinstance(expected, str) and len(expected) > SHOWN_CHARACTERS:
        pairs = enumerate(zip(actual, expected, strict=False))
        start = max(0, next((at for at, (a, b) in pairs if a != b), min(len(actual), len(expected))) - 10)
        yield f"{path} from character {start}", actual[start:][:SHOWN_CHARACTERS], expected[start:][:SHOWN_CHARACTERS]
    else:
        yield path, actual, expected


def expect_same(storage: Storage, actual: Any, expected: Any, what: str) -> None:
    for place, *values in differences(actual, expected):
        # In ASCII, since these texts differ in what cannot be seen.
        has, wanted = (json.dumps(storage.world.named(value)) for value in values)
        report(Violation(f"{what}, at {json.dumps(place.lstrip('.'))[1:-1]}" if place else what, wanted, has))


def expect_events(storage: Storage, actual: Any, expected: Sequence[Json], what: str) -> None:
    events = actual if isinstance(actual, list) else []
    faulty: Counter[str] = Counter()
    for event, wanted in zip(events, expected, strict=False):
        place = [field_of(event, "seq"), field_of(event, "type")]
        if place != [wanted["seq"], wanted["type"]]:  # All that follows is out of step.
            return expect_same(storage, show(place), show([wanted["seq"], wanted["type"]]), f"seq and type in {what}")
        if places := str([path for path, _, _ in differences(event, wanted)] or ""):
            faulty[places] += 1
            if faulty[places] <= MOST_ALIKE:
                expect_same(storage, event, wanted, f"event {wanted['seq']} of {what}")
    count = len(events) if events is actual else actual
    return expect_same(storage, count, len(expected), f"the number of events of {what}")


def expect_header(storage: Storage, actual: Any, name: str, where: str, is_whole: bool = False) -> None:
    """Most clauses need only to know that it is this session's header."""

    def compared(header: Any) -> Any:
        if not isinstance(header, dict):
            return header
        # The harness takes an absent depth for 0.
        return {"delegationDepth": 0} | header if is_whole else {key: header.get(key) for key in ("id", "cwd")}

    expect_same(storage, compared(actual), compared(storage.headers[name]), f"the header of {name} {where}")


def expect_prefix(storage: Storage, name: str, least: int) -> None:
    """The log, or at least `least` events from its start. What is there is the log from then on."""
    read, log = storage.read(name), storage.logs[name]
    count = max(least, len(read.events) if isinstance(read.events, list) else 0)
    expect_events(storage, read.events, log[:count], name)
    expect_header(storage, read.header, name, "as read")
    storage.logs[name] = log[:count]


def expect_whole(storage: Storage, *names: str) -> None:
    """Each session is listed once, and holds all that it was given. Without names: each that was declared."""
    listed = [snapshot["header"]["id"] for snapshot in storage.snapshots()]
    for name in names or storage.logs:
        expect_same(storage, listed.count(storage.api.id_of(name)), 1, f"how often {name} is listed")
        expect_prefix(storage, name, len(storage.logs[name]))


def expect_read(storage: Storage, name: str, role: str = "reader") -> None:
    (result,) = storage.run(storage.api.read(name, role=role))
    expect_events(storage, field_of(result, "events"), storage.logs[name], name)


def expect_absent(storage: Storage, name: str) -> None:
    seen = [*storage.snapshots(name), *filter(None, storage.run(storage.api.stat(name)))]
    expect_same(storage, len(seen), 0, f"how often `list` and `stat` show {name}")
    expect_refusal(storage, storage.api.read_anew(name), NOT_FOUND)


def expect_error(error: StoreError | None, *types: str, what: str = "the answer") -> None:
    """One of the harness's typed errors, or any error if none is named."""
    if error is None or (types and error.type not in types):
        actual = described(error) if error else "success"
        lookalike = ", which only has that name" if error and error.name in types else ""
        report(Violation(what, " or ".join(types) or "a rejection", actual + lookalike))


def expect_refusal(storage: Storage, calls: Calls, *types: str) -> None:
    expect_error(storage.error_of(calls), *types, what=f"the answer to {calls[0].label or calls[0].method}")


def expect_one_winner(storage: Storage, first: Calls, second: Calls, *types: str) -> int:
    """Of two calls at once, one is refused. Gives the number of the other."""
    errors = [outcome.error for outcome in storage.at_once(first, second)]
    if errors[0] and errors[1]:
        raise unwanted(errors[0])
    expect_error(errors[0] or errors[1], *types, what="one of two such calls at once")
    return errors.index(None)


def last_error(storage: Storage, *steps: Calls, unless: str = "") -> StoreError | None:
    """Repeats the calls until they succeed, fail with `unless`, or have had their time."""
    error: StoreError | None = None

    def is_over() -> bool:
        nonlocal error
        error = storage.error_of(*steps)
        return error is None or error.type == unless

    poll(is_over, storage.rig.patience + storage.rig.subject.config.settle_seconds)
    return error


def eventually(storage: Storage, *steps: Calls) -> None:
    if error := last_error(storage, *steps):
        raise unwanted(error)


def expect_to_recover(storage: Storage, name: str) -> bool:
    """A live session whose writes have failed goes on. False if the store has given it up, which it may say."""
    storage.run(storage.say(name))
    if (error := last_error(storage, storage.api.flush_live(name), unless=LOST)) and error.type != LOST:
        raise unwanted(error)
    return error is None


def resume(storage: Storage, name: str, model: object = None) -> None:
    """With a real agent. The harness adds events of its own to those that it has read."""
    before = storage.logs[name]
    if error := last_error(storage, storage.api.resume_agent(name, model)):
        if error.type == OWNED and storage.was_killed:
            raise NotApplicable("the killed writer still owns the session; see storage.killed-writer")
        raise unwanted(error)
    expect_events(storage, storage.logs[name][: len(before)], before, f"the resumed {name}")


def expect_moved(revisions: Sequence[object]) -> None:
    count = len(set(map(show, revisions)))
    expect(count, f"the number of revisions over {len(revisions)} states of a log").equals(len(revisions))
