"""The registry, its checks, its docs and its oracle."""

import importlib
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_conformance.contract import oracle
from dsh_conformance.contract.registry import ANY_CASE, clauses
from dsh_conformance.run.selection import CHECKS, modules_for
from dsh_fixtures import strategies
from dsh_fixtures.corpus import stored

ROOT = Path(__file__).parent.parent.parent


def proved_in(path):
    module = importlib.import_module(".".join(path.relative_to(CHECKS.parent.parent).with_suffix("").parts))
    return [mark.args[0] for value in vars(module).values() for mark in getattr(value, "pytestmark", [])]


def test_each_clause_has_one_check_where_a_run_looks_for_it():
    proved = {path: proved_in(path) for path in CHECKS.rglob("[!_]*.py")}
    assert sorted(clause for found in proved.values() for clause in found) == sorted([*clauses(), ANY_CASE.id])
    for clause in (*clauses().values(), ANY_CASE):
        assert any(clause.id in proved[path] for path in modules_for([clause])), clause.id


def test_each_clause_links_to_a_source_that_cannot_move():
    permanent = re.compile(
        r"https://github.com/[^/]+/[^/]+/((blob|commit|tree)/[0-9a-f]{40}\b|(issues|pull|discussions)/\d+)"
    )
    assert [clause.id for clause in clauses().values() if not permanent.match(clause.source)] == []


def test_generated_docs_are_current():
    generated = runpy.run_path(str(ROOT / "ci" / "generate_docs.py"))["generated"]()
    assert [path.name for path, text in generated.items() if path.read_text(encoding="utf-8") != text] == []


@pytest.mark.parametrize(
    ("query", "text", "scan", "must", "may"),
    [
        ("green  TEA", "some Green\ufefftea here", True, True, True),
        ("green tea", "green\x85tea", False, False, True),
        ("strasse", "Straße", False, False, True),
        ("UserName", "getUserName", True, False, True),
        ("C++", "plain C", False, False, True),
        ("cafe", "café", False, False, True),
        ("连接池", "连接池", True, False, True),
        ("->", "a b", False, False, False),
        ("red apple", "apple red", False, False, False),
    ],
)
def test_oracle(query, text, scan, must, may):
    matchers = (oracle.is_substring, oracle.is_whole_phrase, oracle.has_words_in_order)
    assert [matches(query, text) for matches in matchers] == [scan, must, may]


@given(strategies.texts, st.data())
def test_what_must_match_may_match(text, data):
    query = data.draw(strategies.queries([stored("s", says=text)]))
    assert (
        oracle.is_whole_phrase(query, text)
        <= oracle.is_substring(query, text)
        <= oracle.has_words_in_order(query, text)
    )
