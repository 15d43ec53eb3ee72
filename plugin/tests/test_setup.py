"""dsh-session-search bundle, install and uninstall."""

import ast
import json
import sys

import pytest

from dsh_session_search.bundle import PACKAGE
from dsh_session_search.cli import main

MANIFESTS = [
    b'{\n  "dsh": {\n    "profile": {\n      "bundles": [\n        "a",\n        "b"\n      ]\n    }\n  }\n}\n',
    b'\xef\xbb\xbf{\r\n\t"x": {"bundles": ["decoy"]},\r\n\t"dsh": {"profile": {"bundles": ["a"]}}\r\n}',
    '{"名": "\\u00e9", "dsh":{"profile":{"bundles":["a","b"]}}}'.encode(),
    b'{"dsh": {"profile": {"bundles": []}}}',
    b'{"dependencies": null, "dsh": {"profile": {"bundles": ["a", "b",\n  "c" ,"d"]}}}',
]


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path))
    (tmp_path / "profiles" / "mine").mkdir(parents=True)
    return tmp_path / "profiles" / "mine" / "package.json"


@pytest.mark.parametrize("original", MANIFESTS)
def test_install_adds_one_name_and_uninstall_restores_every_byte(original, manifest):
    manifest.write_bytes(original)
    expected = json.loads(original)
    expected["dsh"]["profile"]["bundles"].append("dsh-session-search")
    assert [main(["install", "--profile", "mine"]) for _ in range(2)] == [0, 0]
    assert json.loads(manifest.read_bytes()) == expected
    assert [main(["uninstall", "--profile", "mine"]) for _ in range(2)] == [0, 0]
    assert (manifest.read_bytes(), list(manifest.parent.iterdir())) == (original, [manifest])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("other", b"{}", "there is no profile"),
        ("../profiles/mine", MANIFESTS[0], "is not a profile name"),
        ("mine", b"{", "is not valid JSON"),
        ("mine", "{}".encode("utf-16"), "in UTF-8"),
        ("mine", b"[]", "has no dsh.profile.bundles"),
        ("mine", b'{"dsh": {"profile": {"bundles": "a"}}}', 'must be a list of names, not "a"'),
        ("mine", b'{"dsh": {"profile": {"bundles": [1]}}}', "must be a list of names"),
        ("mine", b'{"dependencies": 1, "dsh": {"profile": {"bundles": []}}}', "must be an object"),
        ("mine", b'{"dependencies": {"dsh-session-search": "1"}, "dsh": {"profile": {"bundles": []}}}', "pnpm"),
    ],
)
def test_a_bad_profile_is_left_alone(name, content, cause, manifest, capsys):
    manifest.write_bytes(content)
    assert main(["install", "--profile", name]) == 2
    assert (manifest.read_bytes(), list(manifest.parent.iterdir())) == (content, [manifest])
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_install_takes_the_place_of_a_copy_in_node_modules(manifest):
    manifest.write_bytes(MANIFESTS[0])
    main(["bundle", str(copy := manifest.parent / "node_modules" / "dsh-session-search")])
    assert (main(["install", "--profile", "mine"]), copy.is_symlink()) == (0, True)
    assert (main(["uninstall", "--profile", "mine"]), list(manifest.parent.iterdir())) == (0, [manifest])


def test_version_is_that_of_the_bundle(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    printed = capsys.readouterr().out
    main(["bundle", str(tmp_path)])
    assert printed == f"dsh-session-search {json.loads((tmp_path / 'package.json').read_bytes())['version']}\n"


def test_bundle_refreshes_its_own_folder_and_refuses_another(tmp_path):
    assert main(["bundle", str(tmp_path / "out")]) == 0
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert main(["bundle", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"
    assert main(["bundle", str(tmp_path)]) == 2


def test_the_plugin_imports_the_standard_library_alone():
    nodes = [node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names
