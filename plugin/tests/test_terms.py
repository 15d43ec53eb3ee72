"""The terms of a query."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_session_search.tools.terms import MOST_TERMS, terms_of


def finds(query, word):
    """As the bridge does it: the first match counts, with no second try for a longer one."""
    matches = [(term, re.match(term.pattern, word, re.IGNORECASE)) for term in terms_of(query)]
    return any(found and (found[0] == word or not term.whole) for term, found in matches)


@pytest.mark.parametrize(
    "family",
    [
        "configure configured configuring configuration",
        "run runs running ran",
        "take takes taking took taken",
        "hide hides hid hidden",
        "see sees seeing saw seen",
        "go goes going went",
        "use uses used using",
        "retry retries retried retrying",
        "cache caches cached caching",
        "fix fixes fixed fixing",
        "log logs logged logging",
        "add adds added adding",
        "class classes",
        "library libraries",
        "ошибка ошибки",
    ],
)
def test_each_form_of_a_word_finds_the_others(family):
    assert [pair for pair in product(family.split(), repeat=2) if not finds(*pair)] == []


@pytest.mark.parametrize(
    ("query", "word"), [("car", "career"), ("log", "login"), ("string", "str"), ("C++", "C"), ("404", "4040")]
)
def test_a_word_that_only_starts_alike_is_not_found(query, word):
    assert not finds(query, word)


def test_function_words_count_only_if_there_is_nothing_else():
    assert terms_of("what did we do about the nginx?") == terms_of("nginx")
    assert terms_of("为什么我们的数据库") == terms_of("数据库")
    assert len(terms_of("what is it")) == 3


def test_an_identifier_counts_whole_and_in_parts():
    assert terms_of("getHTTPServer") == terms_of("gethttpserver get_http.server")


@given(st.text() | st.text("ab+#()[\\*?|^$库é "))
def test_no_query_becomes_regex_syntax(query):
    terms = terms_of(query)
    assert len(terms) <= MOST_TERMS
    assert not any(re.match(term.pattern, "\0") for term in terms)
