"""How a tool is guessed from its schema, how its text is read, and how a failure is named."""

import pytest

from dsh_conformance.contract import guessing, signs
from dsh_conformance.contract.expect import Violation
from dsh_conformance.contract.ways import way_of
from dsh_conformance.subject.config import AnyTool
from dsh_conformance.subject.tool import Tool

IDS = {
    "first": "session-1a2b3c4d-0000-4000-8000-00000000aaaa",
    "second": "session-9f8e7d6c-0000-4000-8000-00000000bbbb",
}
ID_1, ID_2 = IDS.values()
TEXT_1, TEXT_2 = (signs.made_up_word(each, "text") for each in IDS.values())
STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def guessed(properties, required=(), **declared):
    tool = Tool(name="recall", parameters={"type": "object", "properties": properties, "required": list(required)})
    surface = guessing.surface_of(tool, AnyTool(**declared), None)
    return surface.request("two words", surface.usual_limit)


@pytest.mark.parametrize(
    ("properties", "required", "request_made"),
    [
        ({"project": STRING, "q": STRING, "top_k": INTEGER}, [], {"q": "two words", "top_k": 10}),
        ({"query": STRING, "about": STRING}, ["about"], {"about": "two words"}),
        ({"mode": STRING | {"enum": ["a"]}, "needle": STRING}, ["mode"], {"needle": "two words"}),
        ({"keywords": {"type": "array"}, "max_chars": INTEGER}, [], {"keywords": ["two", "words"]}),
        ({"query": STRING, "maxResults": INTEGER | {"maximum": 5}}, [], {"query": "two words", "maxResults": 5}),
    ],
)
def test_the_arguments_are_taken_from_the_schema(properties, required, request_made):
    assert guessed(properties, required) == request_made


def test_the_config_outranks_the_schema():
    declared = {"query_argument": "b", "limit_argument": "", "arguments": {"a": "all"}}
    assert guessed({"a": STRING, "b": STRING, "limit": INTEGER}, ["a"], **declared) == {"a": "all", "b": "two words"}


def test_only_tools_that_speak_of_searching_are_called():
    described = {"wipe": "Deletes all.", "history": "搜索历史会话", "memo_search": None}
    tools = [Tool(name=name, description=description) for name, description in described.items()]
    assert [tool.name for tool in guessing.candidates(tools)] == ["memo_search", "history"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f'{{"id":"{ID_2}"}}, then [{ID_1}]', ["second", "first"]),
        ("1a2b3c4d… and session-9f8", ["first", "second"]),
        (f"你说过{TEXT_2.upper()}。", ["second"]),
        ("session-77777777-0000-4000-8000-00000000cccc", [None]),
        ("No session matches kumquat (took 120034 ms, 0 of 2).", []),
    ],
)
def test_a_session_is_known_by_any_of_its_signs(text, shown):
    assert [sign.name for sign in signs.signs_in(text, IDS)] == shown


@pytest.mark.parametrize(
    ("order", "is_right"),
    [
        ((ID_1, TEXT_1, ID_2, TEXT_2), True),
        ((TEXT_1, ID_1, TEXT_2, ID_2), True),
        ((ID_1, ID_2, TEXT_1, TEXT_2), True),
        ((TEXT_1, TEXT_2), True),
        ((ID_1, TEXT_2, ID_2, TEXT_1), False),
        ((ID_1, TEXT_2), False),
    ],
)
def test_text_must_stand_beside_its_own_id(order, is_right):
    assert signs.is_attributed_rightly(list(signs.signs_in(" ".join(order), IDS))) == is_right


@pytest.mark.parametrize(
    ("text", "other", "is_more"),
    [
        ("No match. One log is damaged.", "No match.", True),
        ('{"hits": [], "skipped": 1}', '{"hits": [], "skipped": 0}', True),
        ("No match in 2 sessions, 14 ms.", "No match in 3 sessions, 9 ms.", False),
        (f"{ID_1}: {TEXT_1}", f"{ID_2}: {TEXT_2}", False),
    ],
)
def test_an_admission_is_told_from_noise(text, other, is_more):
    assert signs.says_more(text, other) == is_more


@pytest.mark.parametrize(
    ("first", "second", "is_one_way"),
    [
        (f"{ID_1} on Mon 2027-01-04T05:20 in 12 ms", f"{ID_2} on Tue 2027-02-09T23:01 in 340.5 ms", True),
        ('["s001"]', '["s002"]', False),
        ("3", "4", False),
        ("[]", 'the error "cwd is not defined"', False),
    ],
)
def test_a_way_ignores_what_differs_between_runs_and_nothing_else(first, second, is_one_way):
    ways = {way_of(Violation("the answer", "a hit", actual), str, is_generated=False) for actual in (first, second)}
    assert (len(ways) == 1) == is_one_way


def test_the_way_of_a_generated_failure_is_the_same_for_other_examples():
    def way(what, actual):
        return way_of(Violation(what, "none", actual), str, is_generated=True)

    assert way('the sessions found for "amber"', '["s1"]') == way('the sessions found for "birch"', "[]")
    assert way('the sessions found for "amber"', "[]") != way("the answer", "[]")


@pytest.mark.parametrize(
    ("description", "limit", "highest"),
    [
        ("Most sessions to return, 1-50 (default 10).", "cap", 50),
        ("Stop after this many sessions", "cap", None),
        ("Number of results (default 5, max 20)", "cap", 20),
        ("最多返回的条数", "cap", None),
        ("Most sessions to scan, 1-500", None, None),
        ("Maximum matches per session", None, None),
        ("Number of results to skip", None, None),
        ("Max characters", None, None),
    ],
)
def test_a_limit_of_any_name_is_known_by_its_description(description, limit, highest):
    properties = {"query": STRING, "cap": INTEGER | {"description": description}}
    surface = guessing.surface_of(Tool(name="recall", parameters={"properties": properties}), AnyTool(), None)
    assert (surface.limit_argument, surface.highest_limit) == (limit, highest)
