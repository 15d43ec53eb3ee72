"""Holds a store's answers against what it was given."""

import json
from collections.abc import Sequence
from typing import Any

from dsh_conformance.contract.expect import NotApplicable, Violation, expect, show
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


def difference(actual: Any, expected: Any, path: str = "") -> tuple[str, Any, Any] | None:
    """The first place at which two JSON values differ, and what each has there."""
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        places = [(*pair, f"{path}[{number}]") for number, pair in enumerate(zip(actual, expected, strict=True))]
    elif isinstance(actual, dict) and isinstance(expected, dict):
        places = [(actual.get(key, ABSENT), expected.get(key, ABSENT), f"{path}.{key}") for key in expected | actual]
    elif actual == expected and isinstance(actual, bool) == isinstance(expected, bool):
        return None
    elif isinstance(actual, str) and isinstance(expected, str) and len(expected) > SHOWN_CHARACTERS:
        pairs = enumerate(zip(actual, expected, strict=False))
        start = max(0, next((at for at, (a, b) in pairs if a != b), min(len(actual), len(expected))) - 10)
        return f"{path} from character {start}", *(text[start:][:SHOWN_CHARACTERS] for text in (actual, expected))
    else:
        return path, actual, expected
    return next(filter(None, (difference(*place) for place in places)), None)


def expect_same(storage: Storage, actual: Any, expected: Any, what: str) -> None:
    if found := difference(storage.world.named(actual), storage.world.named(expected)):
        place, has, wanted = found
        # In ASCII, since these texts differ in what cannot be seen.
        raise Violation(f"{what}{f', at {place.lstrip(chr(46))}' if place else ''}", json.dumps(wanted), json.dumps(has))


def expect_events(storage: Storage, actual: Any, expected: Sequence[Json], what: str) -> None:
    events = actual if isinstance(actual, list) else []
    for event, wanted in zip(events, expected, strict=False):
        expect_same(storage, event, wanted, f"event {wanted['seq']} of {what}")
    expect_same(storage, len(events) if events is actual else actual, len(expected), f"the number of events of {what}")


def expect_header(storage: Storage, actual: Any, name: str, where: str) -> None:
    def filled(header: Any) -> Any:
        # The harness takes an absent depth for 0.
        return {"delegationDepth": 0} | header if isinstance(header, dict) else header

    expect_same(storage, filled(actual), filled(storage.headers[name]), f"the header of {name} {where}")


def expect_prefix(storage: Storage, name: str, least: int) -> None:
    """The log, or at least `least` events from its start. What is there is the log from then on."""
    read, log = storage.read(name), storage.logs[name]
    count = max(least, len(read.events) if isinstance(read.events, list) else 0)
    expect_events(storage, read.events, log[:count], name)
    expect_header(storage, read.header, name, "as read")
    expect_same(storage, read.inherited, storage.inherited[name], f"`inheritedEventCount` of {name}")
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


def expect_error(error: StoreError | None, *types: str) -> None:
    """One of the harness's typed errors, or any error if none is named."""
    if error is None or (types and error.type not in types):
        actual = described(error) if error else "success"
        lookalike = ", which only has that name" if error and error.name in types else ""
        raise Violation("the answer", " or ".join(types) or "a rejection", actual + lookalike)


def expect_refusal(storage: Storage, calls: Calls, *types: str) -> None:
    expect_error(storage.error_of(calls), *types)


def expect_one_winner(storage: Storage, first: Calls, second: Calls, *types: str) -> int:
    """Of two calls at once, one is refused. Gives the number of the other."""
    errors = [outcome.error for outcome in storage.at_once(first, second)]
    if errors[0] and errors[1]:
        raise unwanted(errors[0])
    expect_error(errors[0] or errors[1], *types)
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
