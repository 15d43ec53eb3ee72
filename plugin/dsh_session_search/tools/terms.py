"""Splits a query into the terms that keyword search counts."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .english import FUNCTION_WORDS, forms_of

# The bridge keeps a set of terms in the bits of a small integer.
MOST_TERMS = 30
# Thai, Lao, Tibetan, Myanmar, Khmer, Hangul, kana and Han: nothing shows where their words end.
UNSEGMENTED = (
    "\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff"
)
CHINESE_FUNCTION_WORDS = re.compile(
    "为什么|什么|怎么样|怎么|怎样|如何|多少|哪[些个里]?|[我你他她它]们?|[这那][个些]|[的了吗呢吧是谁]"
)
HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Term(NamedTuple):
    pattern: str  # A JavaScript regular expression. It matches in any case, where a word starts.
    whole: bool = False  # The word must also end with it.


def is_unsegmented(text: str) -> bool:
    return re.search(f"[{UNSEGMENTED}]", text) is not None


def terms_of(query: str) -> list[Term]:
    words = list(words_of(query))
    telling = [word for word in words if word.lower() not in FUNCTION_WORDS]
    return list(dict.fromkeys(map(term_for, telling or words)))[:MOST_TERMS]


def words_of(query: str) -> Iterator[str]:
    query = CHINESE_FUNCTION_WORDS.sub(" ", query)
    spaced = "".join(each if each in "+#" or unicodedata.category(each)[0] in "LMN" else " " for each in query)
    for run, word in re.findall(rf"([{UNSEGMENTED}]+)|([^ +#{UNSEGMENTED}]+(?:\+\+|#(?!\w))?)", spaced):
        if run:
            yield from map("".join, pairwise(run)) if len(run) > 1 else run
        else:
            yield word
            yield from HUMP.split(word)


def term_for(word: str) -> Term:
    if word.isascii() and word.isalpha():
        return Term(*forms_of(word.lower()))
    if word.isascii() or word.isdigit() or len(word) <= 4:
        return Term(word.replace("+", r"\+"), whole=True)
    # Most languages inflect at the end of a word.
    return Term(word.rstrip("+#")[: max(4, len(word) - 2)])
