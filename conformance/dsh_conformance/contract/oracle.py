"""Which text matches a query, worked out with no regex and no code of any subject.

A scan has one right answer. An index has its own tokenizer, so there the oracle gives two sets:
what every legal index must find, and what any may.
"""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import astuple
from functools import lru_cache
from itertools import groupby

from dsh_fixtures.corpus import Session, UsedTool
from dsh_fixtures.logs import WHITESPACE, EventFacts, Log

Matcher = Callable[[str, str], bool]
UNSEGMENTED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@lru_cache(maxsize=256)
def fold(text: str) -> str:
    """One case, and one space for each run of whitespace. A character never folds to two: `ß` is not `ss`."""
    runs = groupby(text.strip(WHITESPACE), key=WHITESPACE.__contains__)
    spaced = "".join(" " if blank else "".join(run) for blank, run in runs)
    return "".join(character.casefold() if len(character.casefold()) == 1 else character for character in spaced)


def words_of(text: str) -> list[str]:
    bare = (
        character for character in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(character)
    )
    return ["".join(run) for is_word, run in groupby(bare, key=str.isalnum) if is_word]


def is_substring(query: str, text: str) -> bool:
    return fold(query) in fold(text)


def is_whole_phrase(query: str, text: str) -> bool:
    """What an index must find: the literal query between spaces, if it has a word that every tokenizer keeps."""
    unsegmented = any(unicodedata.name(character, "").startswith(UNSEGMENTED_SCRIPTS) for character in query)
    has_word = any(len(word) > 3 for word in words_of(query))
    return has_word and not unsegmented and f" {fold(query)} " in f" {fold(text)} "


def has_words_in_order(query: str, text: str) -> bool:
    """What an index may find: the query's words in that order, punctuation and accents aside."""
    if not (words := words_of(query)):
        # Some tokenizers take an emoji for a word.
        symbols = [character for character in query if ord(character) > 0xFFFF]
        return is_substring(query, text) or (bool(symbols) and all(symbol in text for symbol in symbols))
    rest = " ".join(words_of(text))
    for word in words:
        _, found, rest = rest.partition(word)
        if not found:
            return False
    return True


@lru_cache(maxsize=64)
def documents_of(session: Session) -> list[EventFacts]:
    return Log(session).documents


def matching_events(session: Session, query: str, matches: Matcher) -> list[int]:
    return [document.seq for document in documents_of(session) if matches(query, document.text)]


def matching(sessions: Iterable[Session], query: str, matches: Matcher) -> list[str]:
    return [session.name for session in sessions if matching_events(session, query, matches)]


def mentions(session: Session, word: str) -> int:
    """At most how many events a tool may match the word in, if it searches titles and reasoning too."""
    bare = " ".join(words_of(word))
    texts = [
        (" ".join(words_of(" ".join(part for part in astuple(entry) if isinstance(part, str)))), entry)
        for entry in session.entries
    ]
    return sum(3 if isinstance(entry, UsedTool) else 1 for text, entry in texts if bare in text)


def newest_first(sessions: Iterable[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: -(session.created_at or 0))
