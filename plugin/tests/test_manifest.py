"""The editing of a profile's package.json, in any layout."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_session_search.bundle import NAME, SetupError
from dsh_session_search.manifest import edited_manifest

spaces = st.text(" \t\r\n", max_size=3)
names = st.sampled_from(["a", "@scope/b", "插件", 'q"],[', "\\", f"{NAME}-pro", f'"bundles": ["{NAME}"]'])
no_dependencies = st.sampled_from([None, {}])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | names,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["bundles", "x"]), inner),
    max_leaves=4,
)


@st.composite
def written(draw, value):
    if isinstance(value, dict):
        items = [f'{draw(spaces)}"{key}"{draw(spaces)}:{draw(written(item))}' for key, item in value.items()]
        text = "{" + (",".join(draw(st.permutations(items))) or draw(spaces)) + "}"
    elif isinstance(value, list):
        text = "[" + (",".join(draw(written(item)) for item in value) or draw(spaces)) + "]"
    else:
        text = json.dumps(value, ensure_ascii=draw(st.booleans()))
    return draw(spaces) + text + draw(spaces)


def manifests(bundles, dependencies):
    return st.fixed_dictionaries(
        {"dsh": st.fixed_dictionaries({"profile": st.fixed_dictionaries({"bundles": bundles})})},
        optional={"bundles": bundles, "other": values, "dependencies": dependencies},
    ).flatmap(written)


@pytest.fixture(scope="module")
def edit(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")

    def edited(content, listed):
        (profile / "package.json").write_bytes(content)
        return edited_manifest(profile, listed)

    return edited


def with_bundles(text, change):
    value = json.loads(text)
    value["dsh"]["profile"]["bundles"] = change(value["dsh"]["profile"]["bundles"])
    return value


@given(text=manifests(st.lists(names, max_size=4), no_dependencies), encoding=st.sampled_from(["utf-8", "utf-8-sig"]))
def test_adding_changes_only_the_list_and_removing_restores_every_byte(edit, text, encoding):
    added = edit(text.encode(encoding), listed=True)
    assert json.loads(added) == with_bundles(text, lambda bundles: [*bundles, NAME])
    assert edit(added, listed=True) == added
    assert edit(added, listed=False) == text.encode(encoding)


@given(text=manifests(st.lists(names | st.just(NAME), max_size=4), no_dependencies))
def test_removing_takes_the_name_from_any_place(edit, text):
    expected = with_bundles(text, lambda bundles: [name for name in bundles if name != NAME])
    assert json.loads(edit(text.encode(), listed=False)) == expected


@given(text=manifests(values, values) | values.flatmap(written))
def test_any_other_json_is_edited_or_refused_by_name(edit, text):
    try:
        added = edit(text.encode(), listed=True)
    except SetupError as error:
        assert "package.json" in str(error)
    else:
        assert json.loads(added) == with_bundles(text, lambda bundles: [*bundles, NAME])
