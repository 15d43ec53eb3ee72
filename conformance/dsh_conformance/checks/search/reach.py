"""Which sessions, and which parts of them, a search gets to."""

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.planting import (
    expect_none_of,
    quickest,
    spread,
    straddling,
    unless_the_service_fails,
)
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.harness.dialect import SESSION_READS
from dsh_fixtures import named
from dsh_fixtures.corpus import CALLER, Compacted, Entry, Replied, Said, fork, live, resumed, stored
from dsh_fixtures.named import LARGE_STORE, LONG_MESSAGE, LONG_SESSION


@clause("search.long-message")
def test_all_of_a_long_message_is_searched(tool: SearchTool) -> None:
    words = {"asked": ("albatross", "cormorant", "flamingo"), "answered": ("kestrel", "nuthatch", "woodpecker")}
    tool.given(
        stored("asked", Said(spread(*words["asked"], length=LONG_MESSAGE))),
        stored("answered", Said("well"), Replied(spread(*words["answered"], length=LONG_MESSAGE))),
    )
    for name, planted in words.items():
        for word, place in zip(planted, ("start", "middle", "end"), strict=True):
            tool.expect_found(word, name, by=f"by a word at the {place} of a message of {LONG_MESSAGE:,} characters")
    # Chunks of every usual size end at one of these.
    seams = {"bittern": 12_000, "wagtail": 16_384}
    tool.given(stored("chunked", Said(straddling(seams, tool.marks_sessions))))
    for word, offset in seams.items():
        tool.expect_found(word, "chunked", by=f"by a word that lies across character {offset:,}")


@clause("search.long-session")
def test_all_of_a_long_session_is_searched(tool: SearchTool) -> None:
    filler: list[Entry] = [Said("and then"), Replied("quite so")] * (LONG_SESSION // 4)
    tool.given(stored("long", Said("acorn"), *filler, Said("chestnut"), *filler, Said("walnut")))
    for word, place in (("acorn", "first"), ("chestnut", "middle"), ("walnut", "last")):
        tool.expect_found(word, "long", by=f"by a word in the {place} of {LONG_SESSION:,} messages")
    tool.given(
        stored("compacted", Said("hazelnut"), Replied("quite so"), Compacted("The work so far."), Said("Go on."))
    )
    tool.expect_found("hazelnut", "compacted", by="by a word from before a compaction")


@clause("search.reach")
def test_each_of_twenty_sessions_is_searched(tool: SearchTool) -> None:
    # Each session is asked for, since a tool that stops early may open them in any order.
    words = ["oboe", "trumpet", "violin", "harp", "clarinet", "banjo", "ukulele"]
    corpus = [stored(f"s{number:02}", says=words[number % len(words)]) for number in range(20)]
    tool.given(*corpus)
    for number, word in enumerate(words):
        tool.expect_found(word, *(session.name for session in corpus[number :: len(words)]))


@clause("search.far-reach")
def test_the_oldest_session_of_a_large_store_is_searched(tool: SearchTool) -> None:
    tool.given(stored("oldest", says="mammoth"), *named.many(LARGE_STORE - 1, "lunch", quickest(tool)))
    tool.expect_found("mammoth", "oldest", by=f"in the oldest of {LARGE_STORE}")


@clause("search.live-and-stored")
def test_each_session_is_found_once(tool: SearchTool) -> None:
    often = ["nginx once", "nginx twice", "nginx again"] if tool.surface.is_parsed else ["nginx"]
    past = stored("past", says=often, title="Same title")
    corpus = [past, live("open", says=often), resumed("reopened", says=often)]
    if tool.surface.is_parsed:
        long = live("long", says=["nginx at the start", *["filler"] * 260], title="Same title", cwd=None)
        helper = stored("helper", says="nginx", origin="subagent", parent="past", cwd="/elsewhere")
        corpus += [fork("forked", past), long, helper]
    tool.given(*corpus)
    tool.expect_found("nginx", *(session.name for session in corpus))


@clause("search.forks")
def test_a_fork_is_found_by_its_own_words(tool: SearchTool) -> None:
    past = stored("past", says="lunch")
    tool.given(past, fork("forked", past, Said("samphire")))
    with unless_the_service_fails(tool, SESSION_READS, "this harness cannot read a fork in the way that the tool asks"):
        tool.expect_found("samphire", "forked", maybe=["past"])  # A hit may name its parent.


@clause("search.scope")
def test_the_scope_is_kept(tool: SearchTool) -> None:
    {"all": expect_other_folders, "workspace": expect_one_folder, "session": expect_one_session}[tool.surface.scope](
        tool
    )


def expect_other_folders(tool: SearchTool) -> None:
    folders = tool.rig.harness.home.other_workspaces
    words = {"sibling": "lantern", "shorter": "compass", "namesake": "telescope", "han": "hammock"}
    tool.given(*(stored(name, says=word, cwd=str(folders[name])) for name, word in words.items()))
    for name, word in words.items():
        tool.expect_found(word, name, by="in another folder")
    tool.add(stored("here", says="lantern"))  # A tool may look further only after a miss.
    tool.expect_found("lantern", "here", "sibling", by="in the caller's folder and in another")


def expect_one_folder(tool: SearchTool) -> None:
    folders = {name: str(path) for name, path in tool.rig.harness.home.other_workspaces.items()}
    outside = [stored(name, says=["lantern", "compass"], cwd=cwd) for name, cwd in folders.items()]
    outside.append(live("open-elsewhere", says=["lantern", "compass"], cwd=folders["unrelated"]))
    crowd = [stored(f"crowd{n}", says="hammock hammock", cwd=folders["unrelated"]) for n in range(12)]
    tool.given(stored("here", says=["lantern", "one hammock among other words"]), *outside, *crowd)
    tool.expect_found("lantern", "here")
    tool.await_all()
    for word in ("lantern", "compass"):  # A tool may look further only after a miss.
        expect_none_of(tool, word, *(session.name for session in outside))
    tool.expect_found("hammock", "here", by="when better matches lie in other folders")
    for name, other in (("sibling", "here"), ("han", "other-han")):
        tool.call_from(folders[name], f"the folder of {name}")
        tool.expect_found("lantern", name)
        expect_none_of(tool, "lantern", other)


def expect_one_session(tool: SearchTool) -> None:
    tool.given(stored("own", says="lantern"))
    tool.plant(stored("past", says=["lantern", "compass"]), live("open", says=["lantern", "compass"]))
    tool.expect_found("lantern", "own")
    tool.await_all()
    for word in ("lantern", "compass"):
        expect_none_of(tool, word, "past", "open")
    tool.rig.transcript.note("call from a new session")
    tool.world.seat(live(CALLER, says="Go on."))
    expect_none_of(tool, "lantern", "own")
