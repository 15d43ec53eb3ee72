"""Cases as they are written, and as the gate writes them."""

import tomllib

import pytest
from hypothesis import given

from dsh_conformance.errors import UsageError
from dsh_conformance.run.selection import foresee, select
from dsh_conformance.subject.case_text import as_toml, session_table
from dsh_conformance.subject.config import Config, load_config
from dsh_fixtures import strategies

PAST = 'sessions = [{ name = "past" }]'


@given(strategies.corpora(), strategies.texts)
def test_a_written_case_reads_back_as_the_same_sessions(corpus, query):
    sessions = [session_table(session).model_dump(exclude_defaults=True) for session in corpus]
    lines = as_toml("x", {"sessions": sessions, "search": query, "arguments": {"values": [None, query]}})
    [case] = Config.model_validate(tomllib.loads("\n".join(lines))).case
    assert (case.corpus, case.search, case.arguments) == (corpus, query, {"values": [None, query]})
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        (PAST, "give search, tool or method"),
        ('search = "a"\nfind = []', "did you mean 'finds'"),
        (f'search = "a"\nfinds = "pats"\n{PAST}', "has no session 'pats'"),
        ('search = "a"\nsessions = [{ name = "a" }, { name = "a" }]', "two sessions called 'a'"),
        ('search = "a"\nsessions = [{ name = "a", entries = [{ says = "x" }] }]', "exactly one of the keys said, "),
        ('search = "a"\nsessions = [{ name = "a", entries = [{ used_tool = "x" }] }]', "has arguments, result"),
        (f'search = "a"\n{PAST}\nsteps = [{{ close = "past" }}]', "'past' is not live"),
        (f'search = "a"\n{PAST}\nsteps = [{{ append = "past" }}]', "append goes with says"),
        (f'search = "a"\n{PAST}\nfinds = "past"\nsteps = [{{ delete = "past" }}]', "has no session 'past'"),
        ('search = "a"\nsessions = [{ name = "a", entries = [{ said = 5 }] }]', "said must be a string$"),
        ('tool = "a"\narguments = "{limit: 1}"', "must be JSON"),
        ('search = "a"\n[[case]]\nname = "x"\nsearch = "b"', "2 cases have the name 'x'"),
    ],
)
def test_a_wrong_case_is_refused_with_its_cause(keys, told, tmp_path):
    (tmp_path / "dsh-conform.toml").write_text(f'[[case]]\nname = "x"\n{keys}')
    with pytest.raises(UsageError, match=told):
        load_config(None, tmp_path)


@pytest.mark.parametrize("pattern", ["case.mine", "case.*", "*", "*.mine", "c?se.m*", "[bc]ase.*"])
def test_a_selected_case_is_foreseen(pattern):
    assert "case.mine" in [clause.id for clause in select([pattern], ["mine"])]
    assert "case" in {clause.area for clause in foresee([pattern])}


def test_a_case_that_is_not_there_cannot_be_selected():
    with pytest.raises(UsageError, match=r"has no \[\[case]]"):
        select(["case.*"])
    with pytest.raises(UsageError, match=r"did you mean 'case\.mine'"):
        select(["case.mien"], ["mine"])
