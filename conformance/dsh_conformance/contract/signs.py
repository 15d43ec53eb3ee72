"""Which sessions a text speaks of, whatever its layout or language.

Each planted session has signs that stand nowhere else: its id, a made-up word on both sides of what was said in it,
and another for its title. So a tool that prints any one of them can be judged.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from dsh_fixtures.corpus import Entry, Failed, Planned, Replied, Said, UsedTool

# In a long text, this says where the made-up word goes.
HERE = "\ue000"
CONSONANTS, VOWELS, SYLLABLES = "bdfgjkmpqvxz", "aouy", 5
MADE_UP = rf"(?:[{CONSONANTS}][{VOWELS}]){{{SYLLABLES}}}"
WHOLE_ID = r"(?:session-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
SHORTENED_ID = r"session-[0-9a-f][0-9a-f-]{2,}|[0-9a-f]{6}[0-9a-f-]*"
SIGN = re.compile(rf"(?P<word>{MADE_UP})|(?P<whole>{WHOLE_ID})|{SHORTENED_ID}", re.I)
MISHAP = r"(?:unread|skip|fail|error|corrupt|damag|unable|incomplete|partial|warn|跳过|失败|损坏)\w*"
COUNT_OF_MISHAPS = re.compile(rf"{MISHAP}\W{{0,4}}[1-9t]|[1-9]\d* (?:\w+ )?{MISHAP}", re.I)
Kind = Literal["id", "text", "title"]


@dataclass(frozen=True)
class Sign:
    name: str | None  # None: it is of no session in the store, so of one in an earlier corpus.
    kind: Kind
    printed: str


def made_up_word(session_id: str, kind: Kind) -> str:
    digest = hashlib.sha256(f"{session_id}/{kind}".encode()).digest()
    return "".join(CONSONANTS[digest[n] % len(CONSONANTS)] + VOWELS[digest[-n - 1] % 4] for n in range(SYLLABLES))


def marked(entry: Entry, word: str) -> Entry:
    def around(text: str) -> str:
        return text.replace(HERE, word) if HERE in text or not word else f"{word} {text} {word}"

    match entry:
        case Said() | Replied():
            return replace(entry, text=around(entry.text), then=entry.then and around(entry.then))
        case UsedTool(_, arguments, result, _):
            return replace(entry, arguments=arguments.replace(HERE, word), result=around(result))
        case Planned(todo, then):
            return Planned(around(todo), then and around(then))
        case Failed(message):
            return Failed(around(message))
    return entry


def signs_in(text: str, ids: Mapping[str, str]) -> Iterator[Sign]:
    """In the order of the text. `ids` has each session's id by its name."""
    kinds: tuple[Kind, ...] = ("text", "title")
    planted = [Sign(name, kind, made_up_word(session_id, kind)) for name, session_id in ids.items() for kind in kinds]
    words = {sign.printed: sign for sign in planted}
    for found in SIGN.finditer(text):
        printed = found[0].lower()
        if found["word"]:
            yield words.get(printed, Sign(None, "text", printed))
            continue
        part = printed.removeprefix("session-")
        owners = [
            name for name, each in ids.items() if each.removeprefix("session-").startswith(part) or each.endswith(part)
        ]
        if len(owners) == 1:
            yield Sign(owners[0], "id", found[0])
        elif printed.startswith("session-") and found["whole"]:
            yield Sign(None, "id", found[0])


def is_attributed_rightly(signs: list[Sign]) -> bool:
    """Each text follows its own id, or each precedes it, or ids and texts stand in two lists of the same order."""
    shown = [sign for sign in signs if sign.name and sign.kind != "title"]
    ids, texts = (list(dict.fromkeys(s.name for s in shown if s.kind == kind)) for kind in ("id", "text"))

    def follow_their_ids(order: list[Sign]) -> bool:
        latest = None
        for sign in order:
            latest = sign.name if sign.kind == "id" else latest
            if sign.name != latest:
                return False
        return True

    changes_of_kind = sum(first.kind != second.kind for first, second in pairwise(shown))
    in_two_lists = changes_of_kind == 1 and ids == texts
    return not ids or in_two_lists or follow_their_ids(shown) or follow_their_ids(shown[::-1])


def says_more(text: str, other: str) -> bool:
    """Whether `text` has a word that `other` lacks, or another count of mishaps. Ids, times and flags do not count."""

    def words(of: str) -> set[str]:
        return {*re.findall(r"[^\W\d]+", SIGN.sub(" ", of).lower()), *COUNT_OF_MISHAPS.findall(of)} - {"true", "false"}

    return bool(words(text) - words(other))
