"""Which saves an installed subject can follow without being packed anew."""

import json
import os
import shutil

import pytest

from dsh_conformance.subject.editing import Snapshot, is_packed_plainly
from dsh_conformance.subject.project import Project

FILES = ["index.js", "lib/search.js", "src/search.ts", "cordis.patch.yml", ".npmignore", ".pnpmfile.cjs", "words.json"]


@pytest.fixture
def folder(tmp_path):
    """A plugin in a workspace, beside a package that it needs."""
    manifests = {"plugin": {"name": "plugin", "dependencies": {"helper": "workspace:*"}}, "helper": {"name": "helper"}}
    for name, manifest in manifests.items():
        for file in FILES:
            (tmp_path / "repo" / name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "repo" / name / file).write_text("old")
        (tmp_path / "repo" / name / "package.json").write_text(json.dumps(manifest))
    (tmp_path / "repo" / "pnpm-workspace.yaml").write_text("packages: ['*']")
    return (tmp_path / "repo" / "plugin").resolve()


@pytest.fixture
def bundle(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "bundle", ignore=shutil.ignore_patterns("src")).resolve()


def snapshot_of(folder):
    return Snapshot(Project(folder), lambda path: path.name == "report.json")


def test_edits_to_code_are_carried_over_where_it_was_packed(folder, bundle):
    snapshot = snapshot_of(folder)
    for name in ("src/search.ts", "report.json", "saved-aside"):
        (folder / name).write_text("newer")
    (folder / "saved-aside").replace(folder / "index.js")
    assert snapshot.carry_edits_to(bundle) == ["index.js"]
    assert [(bundle / name).read_text() for name in ("index.js", "lib/search.js")] == ["newer", "old"]
    assert not (bundle / "src").exists()


@pytest.mark.parametrize(
    "name",
    [
        *("cordis.patch.yml", ".npmignore", ".pnpmfile.cjs", "words.json", "new.js", "lib/node_modules/built.js"),
        *("../helper/index.js", "../.gitignore", "../node_modules/late/index.js"),
    ],
)
def test_any_other_save_needs_a_new_install(name, folder, bundle):
    snapshot = snapshot_of(folder)
    for each in (name, "index.js"):
        (folder / each).parent.mkdir(parents=True, exist_ok=True)
        (folder / each).write_text("newer")
    assert (snapshot.carry_edits_to(bundle), (bundle / "index.js").read_text()) == (None, "old")


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: (folder / "lib").rename(folder / "dist"),
        lambda folder: (folder / "index.js").chmod(0o755),
        lambda folder: (folder / "linked").symlink_to("lib"),
        lambda folder: (folder / "index.js").unlink() or (folder / "index.js").symlink_to("index.js"),
    ],
    ids=["moved", "made executable", "a linked folder", "a link to itself"],
)
def test_a_change_to_more_than_content_needs_a_new_install(change, folder, bundle):
    snapshot = snapshot_of(folder)
    change(folder)
    assert snapshot.carry_edits_to(bundle) is None


def test_a_file_that_was_gone_for_a_moment_shows(folder):
    snapshot = snapshot_of(folder)
    assert snapshot.is_current()
    (folder / "index.js").unlink()
    (folder / "index.js").write_text("old")
    os.utime(folder / "index.js", (1, 1))
    assert not snapshot.is_current()


def test_nothing_is_copied_through_a_link(folder, bundle, tmp_path):
    shutil.move(bundle / "lib", tmp_path / "elsewhere")
    (bundle / "lib").symlink_to(tmp_path / "elsewhere")
    snapshot = snapshot_of(folder)
    (folder / "lib" / "search.js").write_text("newer")
    assert (snapshot.carry_edits_to(bundle), (tmp_path / "elsewhere" / "search.js").read_text()) == (None, "old")


@pytest.mark.parametrize(
    ("package", "added", "is_plain"),
    [
        ("plugin", {"scripts": {"build": "tsc"}, "publishConfig": {"access": "public"}}, True),
        ("plugin", {"scripts": {"prepack": "tsc"}}, False),
        ("helper", {"scripts": {"prepare": "tsc"}}, False),
        ("plugin", {"publishConfig": {"directory": "lib"}}, False),
        ("plugin", {"bundleDependencies": True}, False),
        ("plugin", {"dependencies": {"inner": "file:./lib"}}, False),
    ],
)
def test_a_tarball_that_is_more_than_a_choice_of_files_is_not_plain(package, added, is_plain, folder):
    path = folder.parent / package / "package.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | added))
    assert is_packed_plainly(Project(folder)) == is_plain
