"""Corpora that suit whichever tool they are planted for."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping

from dsh_conformance.contract.expect import NotApplicable, Violation, expect, reporting_to, show
from dsh_conformance.contract.signs import HERE, SYLLABLES
from dsh_conformance.drivers.search_tool import Hits, SearchTool, names_of
from dsh_conformance.harness.dialect import DISABLED
from dsh_conformance.harness.harness import ProbeFailed
from dsh_fixtures.corpus import CALLER, Entry, Session, live, stored

FILLER = "lorem ipsum dolor sit amet "


def past_and_open(tool: SearchTool, *entries: Entry) -> list[Session]:
    """A stored session with these entries, and a live one too if the tool searches those."""
    return [stored("past", *entries), *([live("open", *entries)] if tool.surface.finds_live else [])]


def quickest(tool: SearchTool) -> Callable[..., Session]:
    """For sessions that only make up the numbers. Live ones are quicker to make and to read."""
    return live if tool.surface.finds_live else stored


def names(sessions: list[Session]) -> list[str]:
    return [session.name for session in sessions]


def spread(*words: str, length: int) -> str:
    """A long text that has the first word at its start, the last at its end, and the others in between."""
    gap = FILLER * (length // len(FILLER) // max(len(words) - 1, 1) + 1)
    return gap.join(f"{HERE} {word} {HERE} " for word in words).strip() + (f" {gap}" if len(words) == 1 else "")


def straddling(offsets: Mapping[str, int], is_marked: bool) -> str:
    """A long text in which each word lies across its offset, once the marks are in."""
    mark, text = "?" * (2 * SYLLABLES if is_marked else 0), ""
    for word, offset in offsets.items():
        room = offset - len(word) // 2 - len(text.replace(HERE, mark)) - len(f" {mark} ")
        text += f"{(FILLER * (room // len(FILLER) + 1))[:room]} {HERE} {word} {HERE} "
    return text.strip()


@contextlib.contextmanager
def unless_the_service_fails(tool: SearchTool, methods: Collection[str], reason: str) -> Iterator[None]:
    """A fault of a stock service is never the subject's."""
    try:
        with reporting_to(None):
            yield
    except Violation:
        if any(call.method in methods and call.failure not in (None, DISABLED) for call in tool.last_calls):
            raise NotApplicable(reason) from None
        raise


def expect_none_of(tool: SearchTool, query: str, *forbidden: str) -> None:
    """Neither as hits nor in any other part of the text, however the tool ranks."""

    def attempt() -> Hits:
        hits = tool.search(query)
        shown = [name for name in dict.fromkeys([*hits.ids, *names_of(hits.signs)]) if name in forbidden]
        expect(shown, f"the sessions shown for {show(query)} that must not be").is_empty()
        return hits

    tool.eventually(attempt)


def expect_readable_caller(tool: SearchTool) -> None:
    """An event of a type that the harness does not know can be appended, and makes the log unreadable for good."""
    tool.rig.transcript.note("close the caller's session, and read its log from the store")
    tool.rig.probe.dismiss_caller()
    tool.rig.usual_caller = None
    try:
        tool.rig.probe.stored_events(tool.world.id_of(CALLER))
    except ProbeFailed as failure:
        raise Violation("the caller's log", "it to be readable", failure.cause) from None
