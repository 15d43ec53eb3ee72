from dsh_conformance.checks import clause
from dsh_conformance.checks.support.service import expect_whole_log
from dsh_conformance.contract.expect import expect, show
from dsh_conformance.drivers.backend import Outcome
from dsh_conformance.drivers.storage import Storage
from dsh_fixtures.corpus import Replied, Said, UsedTool, fork, stored
from dsh_fixtures.named import SEARCHABLE, every_kind


def expect_back(storage: Storage, name: str) -> None:
    expect_whole_log(storage, name, storage.get("observeSession", name, {"projectionMode": "none"}))


def expect_typed_or_cached(outcome: Outcome, sign: str) -> None:
    if show(sign) not in show(outcome.value):
        outcome.expect_refusal("PERSISTENCE_FAILED")


@clause("storage.event-kinds")
def test_every_kind_of_event_comes_back(storage: Storage) -> None:
    storage.given(every_kind("rich"), stored("long", says=[f"line {number}" for number in range(1100)]))
    storage.restart()
    expect_back(storage, "rich")
    expect_back(storage, "long")
    for word, place in SEARCHABLE.items():
        expect(storage.find(word), f"the sessions found by {place}").equals(["rich"])


@clause("storage.headers")
def test_headers_come_back(storage: Storage) -> None:
    storage.given(
        stored("plain", says="hello", cwd="/srv/项目 😀"),
        stored("bare", says="hello", cwd=None),
        stored("helper", says="hello", parent="plain", origin="subagent"),
    )
    storage.restart()
    listed = [record for record in storage.get("listSessions") if record["header"]["id"] in storage.world.sessions]
    expected = [storage.world.named(storage.world.header(name)) for name in ("helper", "bare", "plain")]
    keys = {key for header in expected for key in header}
    # The harness takes an absent depth for 0.
    headers = [{"delegationDepth": 0} | {k: v for k, v in record["header"].items() if k in keys} for record in listed]
    expect(headers, "the headers listed").equals(expected)


@clause("storage.any-text")
def test_awkward_text_comes_back(storage: Storage) -> None:
    texts = [
        "emoji 😀 𠮷 kumquat",
        "nul \0 byte",
        "quotes ' \" \\ \\u0000 %s ?",
        "lines \r\n \u2028",
        "cafe\u0301  ",
        "half \ud83d pair",
    ]
    storage.given(stored("awkward", says=texts, title="😀"))
    storage.restart()
    expect_back(storage, "awkward")
    expect(storage.find("kumquat"), "the sessions found").equals(["awkward"])


@clause("storage.large-event")
def test_a_large_event_comes_back(storage: Storage) -> None:
    output = " ".join(f"{number:09}" for number in range(500_000)) + " kumquat"
    storage.given(stored("large", UsedTool("bash", "{}", output), Replied("done")))
    storage.restart()
    expect_back(storage, "large")
    expect(storage.find("done"), "the sessions found").equals(["large"])


@clause("storage.forks")
def test_a_fork_comes_back(storage: Storage) -> None:
    parent = stored("parent", says="kumquat")
    storage.given(parent, fork("child", parent, Said("rambutan")))
    storage.restart()
    expect_back(storage, "child")
    expect(storage.find("kumquat"), "the sessions found by inherited text").holds_exactly(["parent", "child"])
    expect(storage.find("rambutan"), "the sessions found by the fork's own text").equals(["child"])


@clause("storage.revision")
def test_an_append_is_seen(storage: Storage) -> None:
    storage.given(stored("growing", says="hello"))
    for word in ("kumquat", "rambutan", "durian"):
        expect(storage.find(word), "the sessions found before the append").is_empty()
        expect_back(storage, "growing")
        storage.append("growing", Said(word))
        expect(storage.find(word), "the sessions found after the append").equals(["growing"])
    storage.restart()
    expect_back(storage, "growing")


@clause("storage.lost-server")
def test_a_lost_server_is_a_typed_failure(storage: Storage) -> None:
    storage.given(stored("past", says="kumquat"), stored("unread", says="hello"))
    storage.get("listSessions")
    storage.cut_servers()
    expect_typed_or_cached(storage.call("listSessions"), "unread")
    expect_typed_or_cached(storage.call("observeSession", "unread", {"projectionMode": "none"}), "hello")
    if storage.has_index:
        expect_typed_or_cached(storage.call("searchSessions", {"query": "kumquat"}), "past")
