"""The GitHub workflow that takes a fresh clone of a project to a verdict."""

import contextlib
import importlib.metadata
import json
import re
from dataclasses import dataclass
from pathlib import Path

from dsh_conformance.commands.progress import announce
from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.harness.releases import WHEEL
from dsh_conformance.report.text import URL_CREDENTIALS
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.manifest import Manifest
from dsh_conformance.subject.packing import PACK_SCRIPTS
from dsh_conformance.subject.project import Project, raw_manifest
from dsh_conformance.subject.toolchain import Toolchain
from dsh_conformance.templating import render_template

SOURCE_VARIABLE, REVISION_VARIABLE = "DSH_CONFORM_SOURCE", "DSH_CONFORM_REVISION"
# As pipx takes it. An @ before the path belongs to the user's name.
AT_REVISION = re.compile(r"((?:\w+://[^/]*/|[^/:]+:(?!//)|/)[^@]*)@(.+)")
BUILD_SCRIPTS = ("build", "prepublishOnly")


@dataclass(frozen=True)
class Step:
    command: str
    folder: Path | None = None


def own_source(given: str | None) -> tuple[str | None, str | None]:
    """The git URL and revision for CI: those from which this installation came, if CI can reach them."""
    if given:
        url = without_credentials(given.removeprefix("git+"))
        return (pinned[1], pinned[2]) if (pinned := AT_REVISION.fullmatch(url)) else (url, None)
    origin = json.loads(importlib.metadata.distribution("dsh-session-conformance").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin and not origin["url"].startswith("file:"):
        return without_credentials(origin["url"]), origin["vcs_info"]["commit_id"]
    return None, None


def without_credentials(url: str) -> str:
    if (bare := URL_CREDENTIALS.sub("", url)) != url:
        announce("The workflow gets the URL without its credentials; give CI its own access to that repository.")
    return bare


def set_up_steps(project: Project) -> list[Step]:
    manager = project.manager
    # pnpm in any case: dsh installs a plugin's dependencies with it, and so does the gate.
    steps = [Step(f"npm install --global pnpm{pnpm_version(project)}")]
    if manager.name == "yarn":
        steps.append(Step("corepack enable yarn"))
    if manager.name == "bun":
        steps.append(Step(f"npm install --global bun@{manager.version or 'latest'}"))
    builds = build_steps(project)
    has_scripts = any(set(PACK_SCRIPTS) & set(scripts_of(folder)) for folder in project.build_order())
    if builds or has_scripts or manager.name != "npm" or project.root != project.folder:
        steps.append(Step(f"{manager.name} install", project.root))
    return steps + builds


def pnpm_version(project: Project) -> str:
    """The one that the project pins, else the author's major version: each has refused installs that the last took."""
    if project.manager.name != "pnpm":
        return ""
    if project.manager.version:
        return f"@{project.manager.version}"
    with contextlib.suppress(NoVerdict), scratch_folder() as scratch:
        version = Toolchain(scratch, project.folder).run("pnpm", "--version", cwd=scratch, purpose="tell its version")
        if major := re.match(r"\d+", version):
            return f"@{major[0]}"
    return ""


def scripts_of(folder: Path) -> dict[str, str]:
    """Without those that run the gate, which the workflow does itself."""
    scripts = raw_manifest(folder).get("scripts")
    listed = scripts.items() if isinstance(scripts, dict) else ()
    return {name: command for name, command in listed if "dsh-conform" not in str(command)}


def build_steps(project: Project) -> list[Step]:
    """What packing does not do by itself. Where the package has no build, the workspace's may cover it."""

    def first_of(folder: Path, names: tuple[str, ...]) -> list[Step]:
        found = [name for name in names if name in scripts_of(folder)]
        return [Step(f"{project.manager.name} run {name}", folder) for name in found[:1]]

    *siblings, package = project.build_order()
    own = first_of(package, BUILD_SCRIPTS)
    if not own and (whole := first_of(project.root, ("build",))):
        return whole
    return [step for folder in siblings for step in first_of(folder, (*BUILD_SCRIPTS, "prepack"))] + own


def workflow_text(
    project: Project, manifest: Manifest, steps: list[Step], source: str | None, revision: str | None
) -> str:
    def checked_out(path: Path) -> str:
        if "${{" in (relative := Path("subject", path.relative_to(project.repository)).as_posix()):
            raise UsageError(f"GitHub would evaluate the `${{{{` in the folder name {relative!r}")
        return relative

    return render_template(
        "workflow.yml.jinja",
        quoted=lambda text: json.dumps(text, ensure_ascii=False),
        checked_out=checked_out,
        title="dsh-conform" if project.folder == project.repository else f"dsh-conform {manifest.name}",
        dsh=importlib.metadata.version(WHEEL),
        steps=steps,
        source=source or "${{ vars." + SOURCE_VARIABLE + " }}",
        revision=revision or "${{ vars." + REVISION_VARIABLE + " }}",
        subject=project.folder,
    )
