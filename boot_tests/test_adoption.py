"""A JavaScript author's way: init, a red run, a baseline, a fix and a green run; then the Action."""

import os
import shutil
import sys
import tomllib

import pytest
from ruamel.yaml import YAML

from subjects.variants import Variant, edit, mutants, oddities
from support import GATE, ROOT, check, commit_all, only, run, snapshot

BASELINE = ["--baseline", "dsh-conform.baseline.toml"]
ACTION = ROOT / "ci" / "action"


def init(folder, *flags):
    finished = run([GATE, "init", *flags], cwd=folder)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_from_init_to_green(tmp_path, npm):
    faulty = mutants()["engine.scan-when-disabled"]
    folder = faulty.build(tmp_path / "plugin")
    commit_all(folder)
    init(folder)
    flags = [".", *only("engine.scan*", "list.order")]
    assert check(folder, *flags).code == 1

    assert check(folder, *flags, *BASELINE, "--update-baseline").code == 0
    edit(folder, BASELINE[1], 'reason = "the answer', '# by us\nreason = "we know: the answer')
    assert check(folder, *flags, *BASELINE, "--update-baseline").results("known")[0]["reason"].startswith("we know")
    assert "# by us" in (folder / BASELINE[1]).read_text()

    [(name, good, bad)] = faulty.edits
    edit(folder, name, bad, good)
    stale = check(folder, *flags, *BASELINE)
    assert (stale.code, "it passes now" in stale.text) == (1, True)
    assert check(folder, *flags, *BASELINE, "--update-baseline").code == 0
    assert tomllib.loads((folder / BASELINE[1]).read_text()) == {"version": 1, "subject": "example-session-search"}
    assert check(folder, "stock", *only("backend.titles"), *BASELINE, "--update-baseline").code == 2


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


def test_the_workflow_of_a_monorepo_package_lints_against_the_action(tmp_path, actionlint):
    folder = Variant(edits=[["package.json", '"main"', '"scripts": {"prepack": "tsc"}, "main"']]).build(
        tmp_path / "packages" / "my search"
    )
    (tmp_path / "pnpm-lock.yaml").touch()
    commit_all(tmp_path)
    init(folder, "--no-pack", "--source", "https://me:hunter2@git.example.invalid/gate.git")
    [workflow] = (tmp_path / ".github" / "workflows").iterdir()
    steps = YAML(typ="safe").load(workflow)["jobs"]["conform"]["steps"]
    assert steps[-1]["with"]["subject"] == "subject/packages/my search"
    assert "hunter2" not in workflow.read_text()
    assert "pnpm install" in steps[2]["run"]
    shutil.copytree(ACTION, tmp_path / "gate" / "ci" / "action")
    linted = run(["actionlint", workflow], cwd=tmp_path)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_actions_own_steps(tmp_path):
    """Its `run` steps, with the variables and files that a runner gives them."""
    subject = mutants()["engine.scan-when-disabled"].build(tmp_path / "a plugin; $(touch injected)")
    action = YAML(typ="safe").load(ACTION / "action.yml")
    inputs = {name: spec["default"] for name, spec in action["inputs"].items()}
    inputs |= {"subject": subject.name, "dsh": "0.2.1rc2", "args": "--no-pack\n--only\nengine.scan*\n"}
    values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
    values["${{ steps.python.outputs.python-path }}"] = sys.executable
    files = {name: tmp_path / name for name in ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    (tmp_path / "runner").mkdir()
    env = {"RUNNER_TEMP": str(tmp_path / "runner"), "GITHUB_ACTION_PATH": str(ACTION)} | {
        k: str(v) for k, v in files.items()
    }

    def read_pairs(name):
        return dict(line.split("=", 1) for line in files[name].read_text().splitlines())

    def run_step(step):
        given = {name: values[value] for name, value in step["env"].items()}
        return run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=tmp_path, env=env | given)

    install, gate = (step for step in action["runs"]["steps"] if "run" in step)
    assert run_step(install).returncode == 0
    env |= read_pairs("GITHUB_ENV")
    red = run_step(gate)
    outputs = read_pairs("GITHUB_OUTPUT")
    assert (red.returncode, outputs["verdict"]) == (1, "fail"), red.stderr
    assert "\n::error title=FAIL engine.scan-when-disabled::" in red.stdout
    assert files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8").startswith("## FAIL")
    assert len(os.listdir(outputs["reports"])) == 5  # noqa: PTH208
    assert not (tmp_path / "injected").exists()

    (subject / BASELINE[1]).write_text(
        'known = [{clause = "engine.scan-when-disabled", dsh = "0.2.1rc2", open_at = "never", reason = "soon"}]'
    )
    assert run_step(gate).returncode == 0
    shutil.rmtree(tmp_path / "runner")
