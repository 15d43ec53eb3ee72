"""A JavaScript author's way: init, a red run, a baseline, a fix and a green run."""

import shlex
import tomllib

import pytest

from projects import init, pnpm_workspace, run_ok, with_manifest
from subjects.variants import Variant, edit, mutants, oddities
from support import GATE, check, commit_all, only, run, snapshot

BASELINE = "dsh-conform.baseline.toml"


def test_from_init_to_green(tmp_path, npm):
    faulty = mutants()["engine.scan-when-disabled"]
    folder = faulty.build(tmp_path / "plugin")
    commit_all(folder)
    init(folder)
    flags = [".", *only("engine.scan*", "list.order")]
    assert check(folder, *flags).code == 1

    assert check(folder, *flags, "--baseline", BASELINE, "--update-baseline").code == 0
    edit(folder, BASELINE, 'reason = "the answer', '# by us\nreason = "we know: the answer')
    assert (
        check(folder, *flags, "--baseline", BASELINE, "--update-baseline")
        .results("known")[0]["reason"]
        .startswith("we know")
    )
    assert "# by us" in (folder / BASELINE).read_text()

    [(name, good, bad)] = faulty.edits
    edit(folder, name, bad, good)
    stale = check(folder, *flags, "--baseline", BASELINE)
    assert (stale.code, "it passes now" in stale.text) == (1, True)
    assert check(folder, *flags, "--baseline", BASELINE, "--update-baseline").code == 0
    assert tomllib.loads((folder / BASELINE).read_text()) == {"version": 2, "subject": "example-session-search"}
    assert check(folder, "stock", *only("backend.titles"), "--baseline", BASELINE, "--update-baseline").code == 2


def test_init_overwrites_nothing(tmp_path):
    folder = Variant().build(tmp_path / "plugin")
    init(folder, "--no-pack")
    for path in (folder / "dsh-conform.toml", folder / ".github/workflows/dsh-conform.yml"):
        path.write_text(path.read_text() + "# edited\n")
    before = snapshot(folder)
    assert init(folder, "--no-pack").count("Kept") == 2
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("oddity", "clause"), [("another-name", "any-tool.finds"), ("bare-module", "backend.list-sessions")]
)
def test_init_finds_the_config_that_a_subject_needs(oddity, clause, tmp_path):
    folder = oddities()[oddity].build(tmp_path / "subject")
    (folder / "dsh-conform.toml").unlink()
    if oddity == "bare-module":
        init(folder, "--no-pack")  # While a patch file lies there, the manifest has merely forgotten it.
        assert check(tmp_path, folder, "--no-pack", *only("package.manifest")).code == 1
        for name in ("dsh-conform.toml", "cordis.patch.yml"):
            (folder / name).unlink()
    init(folder, "--no-pack")
    gate = check(tmp_path, folder, "--no-pack", *only(clause))
    assert (gate.code, gate.clauses("pass")) == (0, {clause}), gate


def test_init_finds_the_plugin_from_the_root_of_a_workspace_and_so_does_check(tmp_path, pnpm):
    root = pnpm_workspace(tmp_path / "repository")
    run_ok(["pnpm", "install"], cwd=root)
    run_ok(["pnpm", "--recursive", "run", "build"], cwd=root)
    assert "Next: dsh-conform check packages/recall" in init(root)
    config = tomllib.loads((root / "packages/recall/dsh-conform.toml").read_text())
    assert (config["contracts"], config["any_tool"]["name"]) == (["any-tool"], "recall")
    gate = check(root, *only("package.manifest"))
    assert (gate.code, gate.record["subject"]["name"]) == (0, "example-recall"), gate
    named = check(root, ".")
    assert (named.code, "Name the plugin to check: packages/recall" in named.text) == (2, True), named

    Variant().build(root / "packages" / "second")
    several = check(root)
    assert (several.code, "packages/recall, packages/second" in several.text) == (2, True), several
    init(root, "--no-pack")
    assert len(list((root / ".github/workflows").iterdir())) == 2


@pytest.mark.parametrize("edited", ["", "\n# ours\n[options]\nlimit = 3\n"], ids=["untouched", "edited"])
def test_init_again_after_the_plugin_is_fixed(edited, tmp_path):
    folder = Variant("recall", edits=[["index.js", "", "throw new Error('not yet')"]]).build(tmp_path / "plugin")
    (config := folder / "dsh-conform.toml").unlink()
    assert "run init again" in init(folder, "--no-pack")
    assert tomllib.loads(config.read_text()) == {"version": 1}
    config.write_text(config.read_text() + edited)

    edit(folder, "index.js", "throw new Error('not yet')", "")
    with_manifest(folder, scripts={"build": "tsc"})
    told = init(folder, "--no-pack")
    keys = tomllib.loads(config.read_text())
    assert (keys["contracts"], keys["any_tool"]["query_argument"]) == (["any-tool"], "q")
    assert edited in config.read_text()
    assert "fix the plugin" not in told
    assert "It does not run `npm run build`" in told


def test_the_baseline_beside_the_config_counts_unless_it_is_left_out(tmp_path):
    folder = mutants()["engine.scan-when-disabled"].build(tmp_path / "plugin")
    flags = ["--no-pack", *only("engine.scan*")]
    assert check(folder, *flags, "--update-baseline").code == 0
    gate = check(tmp_path, folder, *flags)
    assert (gate.code, gate.clauses("known")) == (0, {"engine.scan-when-disabled"}), gate

    without = check(tmp_path, folder, *flags, "--no-baseline")
    assert without.code == 1, without
    assert check(tmp_path, *shlex.split(without.results("fail")[0]["replay"])[2:]).code == 1
    assert check(folder, "--no-baseline", "--update-baseline").code == 2
    assert run([GATE, "check", "--html", BASELINE], cwd=folder).returncode == 2

    (folder / BASELINE).rename(tmp_path / BASELINE)
    (tmp_path / "other.toml").touch()
    assert check(folder, *flags, "--config", tmp_path / "other.toml").clauses("known") == gate.clauses("known")


@pytest.mark.parametrize(("table", "name"), [("any_tool", "recall"), ("read_tool", "recall_open")])
def test_a_mistyped_tool_name_is_traced_to_the_config(table, name, tmp_path):
    folder = Variant("recall", edits=[["dsh-conform.toml", f'"{name}"', f'"{name[1:]}"']]).build(tmp_path / "plugin")
    gate = check(folder, "--no-pack", "--timeout", "6", *only("boot.all-tools"))
    assert gate.code == 1, gate
    assert f"from [{table}] in the config; did you mean '{name}'?" in gate.text
