"""The ways to name a subject, and what packing it may see and touch."""

import hashlib

import pytest

from projects import with_manifest
from subjects.variants import Variant
from support import check, commit_all, only, run, snapshot

QUICK = only("package.entry-shipped", "engine.scan*")
# It builds a sibling package, takes the result through node_modules, and uses git.
BUILD = "cp ../../source.js ../lib/built.js && cp ../../node_modules/@my/lib/built.js index.js && git config my.hook 1"
pytestmark = pytest.mark.usefixtures("npm")


def test_a_tarball_and_its_folder_give_one_digest(tmp_path):
    folder = Variant().build(tmp_path / "subject")
    tarball = tmp_path / run(["npm", "pack", folder], cwd=tmp_path).stdout.strip()
    digest = f"sha256:{hashlib.sha256(tarball.read_bytes()).hexdigest()}"
    for subject in (folder, tarball):
        gate = check(tmp_path, subject, *QUICK)
        assert (gate.code, gate.record["subject"]["digest"]) == (0, digest), gate


def test_a_git_url_is_checked_at_its_tag(tmp_path):
    folder = Variant().build(tmp_path / "subject")
    commit_all(folder, tag="v1")
    (folder / "index.js").write_text("throw new Error('work in progress')")
    commit_all(folder)
    gate = check(tmp_path, f"git+{folder.as_uri()}#v1", *QUICK)
    assert gate.code == 0, gate


def test_a_monorepo_package_is_built_in_a_copy_that_sees_no_secret(tmp_path):
    repository = tmp_path / "repository"
    folder = Variant().build(repository / "packages" / "search")
    (folder / "index.js").rename(repository / "source.js")
    (repository / "package.json").write_text('{"private": true, "workspaces": ["packages/*"]}')
    spy = 'node -e "process.exit(process.env.CALLER_TOKEN || !process.env.WANTED ? 1 : 0)"'
    with_manifest(folder, scripts={"prepack": f"{BUILD} && {spy}"})
    (folder / "dsh-conform.toml").write_text('pass_env = ["WANTED"]')
    (repository / "packages" / "lib").mkdir()
    (repository / "node_modules" / "@my").mkdir(parents=True)
    (repository / "node_modules" / "@my" / "lib").symlink_to("../../packages/lib")
    commit_all(repository)
    before = snapshot(repository)
    gate = check(tmp_path, folder, *QUICK, env={"CALLER_TOKEN": "hunter2", "WANTED": "yes"})
    assert gate.code == 0, gate
    assert snapshot(repository) == before


def test_dependencies_are_installed_and_harness_peers_are_not(tmp_path):
    folder = Variant(edits=[["index.js", "", "import 'is-number'"]]).build(tmp_path / "subject")
    with_manifest(folder, dependencies={"is-number": "7.0.0"}, devDependencies={"never-published": "workspace:*"})
    gate = check(tmp_path, folder, *only("package.harness-peers", "engine.scan*"))
    assert gate.code == 0, gate
    assert not (folder / "node_modules").exists()


def test_harnesses_share_the_code_of_dependencies_and_not_their_data(tmp_path):
    counts = """import fs from 'node:fs'
        const links = (name) => fs.statSync(`${import.meta.dirname}/node_modules/is-number/${name}`).nlink
        throw new Error(`shared: ${['index.js', 'package.json'].map((name) => links(name) > 1)}`)"""
    folder = Variant(edits=[["index.js", "", counts]]).build(tmp_path / "subject")
    gate = check(tmp_path, with_manifest(folder, dependencies={"is-number": "7.0.0"}), *only("boot.activates"))
    assert "shared: true,false" in gate.text, gate


def test_a_development_copy_of_a_harness_package_is_left_out(tmp_path):
    folder = Variant().build(tmp_path / "subject")
    copy = folder / "node_modules" / "@deepseek-ai" / "dsh-tools"
    copy.mkdir(parents=True)
    (copy / "index.js").write_text("throw new Error('the wrong copy')")
    assert check(tmp_path, folder, "--no-pack", *only("package.harness-peers", "engine.scan*")).code == 0


def test_a_failing_build_gives_no_verdict_and_its_output(tmp_path):
    folder = with_manifest(Variant().build(tmp_path / "subject"), scripts={"prepack": "echo tsc is sad && exit 2"})
    gate = check(tmp_path, folder)
    assert (gate.code, gate.record["verdict"]) == (3, "error")
    assert "tsc is sad" in gate.text


def test_files_as_windows_saves_them_give_the_same_results(tmp_path):
    patch = ["cordis.patch.yml", "", "      config: { maxResults: !!js 1 + 2 }"]
    folder = Variant(edits=[patch], config="# ours\n[options]\nmaxScan = 7").build(tmp_path / "subject")
    flags = ["--strict", *only("package.*", "limits.*default")]
    clean = check(tmp_path, folder, *flags)
    for name, mark in (("cordis.patch.yml", "\ufeff"), ("dsh-conform.toml", "\ufeff"), ("package.json", "")):
        (folder / name).write_text(mark + (folder / name).read_text(), encoding="utf-8", newline="\r\n")
    assert (clean.code, check(tmp_path, folder, *flags).results()) == (0, clean.results()), clean


def test_a_manifest_with_a_byte_order_mark_packs_and_is_refused_by_the_harness(tmp_path):
    folder = Variant().build(tmp_path / "subject")
    (folder / "package.json").write_text((folder / "package.json").read_text(), encoding="utf-8-sig")
    gate = check(tmp_path, folder, *QUICK)
    assert (gate.code, gate.clauses("fail")) == (1, {"boot.activates"}), gate
    assert "byte order mark" in gate.text
