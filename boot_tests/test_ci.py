"""The workflow that init writes, the Action and the GitLab example, each run on a fresh clone."""

import os
import re
import shutil
import sys
import sysconfig

import pytest
from ruamel.yaml import YAML

from projects import init, npm_project, path_without, pnpm_workspace, run_ok
from subjects.variants import Variant, mutants
from support import GATE, ROOT, commit_all, run

ACTION = ROOT / "ci" / "action"
QUICK = "--only\npackage.*\n--only\nboot.activates\n--open-at\nnever\n"
# The first major version of each that runs on Node 24.
ON_NODE_24 = {"checkout": 5, "setup-node": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6}
pytestmark = pytest.mark.xdist_group("ci")


def load(path):
    return YAML(typ="safe").load(path)


@pytest.fixture(scope="module")
def source(tmp_path_factory, git):
    """The gate's own repository."""
    folder = tmp_path_factory.mktemp("source") / "gate"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__"))
    commit_all(folder, tag="v1")
    (folder / "pyproject.toml").unlink()
    commit_all(folder)
    return {"DSH_CONFORM_SOURCE": folder.as_uri(), "DSH_CONFORM_REVISION": "v1"}


class Runner:
    """Runs `run` steps with the variables and files that a runner gives them. Its machine has Node and no pnpm."""

    def __init__(self, folder, variables=None):
        self.workspace, temporary = folder / "workspace", folder / "temp"
        self.workspace.mkdir()
        temporary.mkdir()
        self.files = {name: temporary / name for name in ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        self.values = {f"vars.{name}": value for name, value in (variables or {}).items()}
        self.values["steps.python.outputs.python-path"] = sys.executable
        self.env = {name: str(path) for name, path in self.files.items()} | {
            "CI": "true",
            "RUNNER_TEMP": str(temporary),
            "TMPDIR": str(temporary),
            "npm_config_prefix": str(temporary / "global"),
            "PATH": os.pathsep.join([str(temporary / "global" / "bin"), path_without("pnpm")]),
        }

    def pairs(self, name):
        return dict(line.split("=", 1) for line in self.files[name].read_text().splitlines())

    def filled(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.values.get(found[1], ""), text)

    def step(self, step):
        given = {name: self.filled(value) for name, value in step.get("env", {}).items()}
        folder = self.workspace / step.get("working-directory", ".")
        return run(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=folder, env=self.env | given)

    def steps_of_action(self, folder, **inputs):
        action = load(folder / "action.yml")
        inputs = {name: spec["default"] for name, spec in action["inputs"].items()} | inputs
        self.values |= {f"inputs.{name}": self.filled(value) for name, value in inputs.items()}
        self.env["GITHUB_ACTION_PATH"] = str(folder)
        return [step for step in action["runs"]["steps"] if "run" in step]


def project_of(kind, folder):
    root = pnpm_workspace(folder) if kind == "pnpm" else npm_project(folder, kind)
    if kind == "pnpm":
        run_ok(["pnpm", "install"], cwd=root)
    init(root)
    commit_all(root)
    return root


def workflow_of(root):
    [path] = (root / ".github" / "workflows").iterdir()
    return path


@pytest.mark.parametrize("kind", ["build", "prepublishOnly", "pnpm"])
def test_the_first_push_is_green(kind, tmp_path, source, pnpm):
    root, runner = project_of(kind, tmp_path / "repository"), Runner(tmp_path, source)
    job = load(workflow_of(root))["jobs"]["conform"]
    checkout, *steps, last = job["steps"]
    run_ok(["git", "clone", root, runner.workspace / checkout["with"]["path"]])
    for step in (step for step in steps if "run" in step):
        finished = runner.step(step)
        assert finished.returncode == 0, finished.stdout + finished.stderr
    assert (runner.workspace / "gate" / "pyproject.toml").exists()

    runner.values["matrix.dsh"] = job["strategy"]["matrix"]["dsh"][0]
    runner.env["DSH_CONFORM"] = GATE  # The next test installs it.
    gate = runner.step(runner.steps_of_action(runner.workspace / last["uses"], **last["with"], args=QUICK)[-1])
    assert (gate.returncode, runner.pairs("GITHUB_OUTPUT")["verdict"]) == (0, "pass"), gate.stdout + gate.stderr
    assert "example-recall" in runner.files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8")


def test_the_actions_own_steps(tmp_path):
    runner = Runner(tmp_path)
    runner.env["PYTHONPATH"] = None
    subject = mutants()["engine.scan-when-disabled"].build(runner.workspace / "a plugin; $(touch injected)")
    inputs = {"subject": subject.name, "dsh": "0.2.1rc2", "args": "--no-pack\n--only\nengine.scan*\n"}
    install, gate = runner.steps_of_action(ACTION, **inputs)
    assert runner.step(install).returncode == 0
    runner.env |= runner.pairs("GITHUB_ENV")
    red = runner.step(gate)
    outputs = runner.pairs("GITHUB_OUTPUT")
    assert (red.returncode, outputs["verdict"]) == (1, "fail"), red.stderr
    assert "\n::error title=FAIL engine.scan-when-disabled::" in red.stdout
    assert runner.files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8").startswith("## FAIL")
    assert len(os.listdir(outputs["reports"])) == 5  # noqa: PTH208
    assert not (runner.workspace / "injected").exists()

    (subject / "dsh-conform.baseline.toml").write_text(
        'known = [{clause = "engine.scan-when-disabled", dsh = "0.2.1rc2", open_at = "never", reason = "soon"}]'
    )
    assert runner.step(gate).returncode == 0
    shutil.rmtree(runner.env["RUNNER_TEMP"])


@pytest.mark.parametrize(("kind", "subject"), [("prepublishOnly", "."), ("pnpm", "packages/recall")])
def test_the_gitlab_example_builds_a_fresh_clone_and_heeds_its_baseline(kind, subject, tmp_path, source, pnpm):
    root, runner = project_of(kind, tmp_path / "repository"), Runner(tmp_path)
    (root / subject / "dsh-conform.baseline.toml").write_text(
        'known = [{clause = "package.entry-shipped", dsh = "0.2.1rc2", reason = "mended since"}]'
    )
    commit_all(root)
    run_ok(["git", "clone", root, runner.workspace])
    script = load(ROOT / "ci" / "gitlab-ci.yml")["conform"]["script"]
    runner.env |= source | {"SUBJECT": subject, "DSH": "0.2.1rc2"}
    # The gate's dependencies are borrowed: the Action's test installs them.
    runner.env["PIP_NO_BUILD_ISOLATION"] = "0"  # As pip reads it, this turns isolation off.
    runner.env |= {"PIP_NO_DEPS": "1", "PIP_IGNORE_INSTALLED": "1", "PYTHONPATH": sysconfig.get_path("purelib")}
    job = runner.step({"run": "\n".join(script) + " --only 'package.*'"})
    assert (job.returncode, "package.entry-shipped 0.2.1rc2: it passes now" in job.stdout) == (1, True), (
        job.stdout + job.stderr
    )
    shutil.rmtree(runner.env["RUNNER_TEMP"])


def test_a_workflow_lints_against_the_action_and_holds_no_password(tmp_path, actionlint):
    folder = Variant().build(tmp_path / "packages" / "my search")
    commit_all(tmp_path)
    init(folder, "--no-pack", "--source", "git+https://me:hunter2@git.example.invalid/gate.git@release/1")
    steps = load(workflow := workflow_of(tmp_path))["jobs"]["conform"]["steps"]
    assert steps[-1]["with"]["subject"] == "subject/packages/my search"
    assert steps[-2]["env"] == {"SOURCE": "https://git.example.invalid/gate.git", "REVISION": "release/1"}
    shutil.copytree(ACTION, tmp_path / "gate" / "ci" / "action")
    linted = run(["actionlint", workflow], cwd=tmp_path)
    assert (linted.returncode, linted.stdout) == (0, "")

    used = dict(re.findall(r"uses: actions/(\S+)@v(\d+)", workflow.read_text() + (ACTION / "action.yml").read_text()))
    assert {name for name, major in used.items() if int(major) >= ON_NODE_24[name]} == set(ON_NODE_24)


def test_a_workflow_without_a_source_says_which_variable_to_set(tmp_path):
    folder = Variant().build(tmp_path / "plugin")
    assert "DSH_CONFORM_SOURCE" in init(folder, "--no-pack")
    failed = Runner(tmp_path).step(load(workflow_of(folder))["jobs"]["conform"]["steps"][-2])
    assert (failed.returncode, "Set the repository variable DSH_CONFORM_SOURCE" in failed.stderr) == (1, True)
