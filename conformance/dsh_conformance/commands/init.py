"""dsh-conform init."""

import argparse
import importlib.metadata
import json
import re
import shlex
from pathlib import Path

from dsh_conformance.commands.init_config import config_text, look_at
from dsh_conformance.commands.progress import announce
from dsh_conformance.errors import UsageError
from dsh_conformance.files import write_text
from dsh_conformance.harness.releases import WHEEL
from dsh_conformance.options import CONFIG_NAME
from dsh_conformance.report.text import URL_CREDENTIALS, visible
from dsh_conformance.subject.manifest import Manifest, read_manifest
from dsh_conformance.subject.packing import PACK_SCRIPTS
from dsh_conformance.templating import render_template

SOURCE_VARIABLE = "DSH_CONFORM_SOURCE"
INSTALLERS = {
    "pnpm-lock.yaml": "corepack pnpm install --frozen-lockfile",
    "yarn.lock": "corepack yarn install",
    "package-lock.json": "npm ci",
}


def run(options: argparse.Namespace) -> int:
    folder: Path = options.folder.resolve()
    if not folder.is_dir():
        raise UsageError(f"there is no folder at {options.folder}")
    manifest = read_manifest(folder, str(options.folder))
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    suffix = "" if folder == root else "-" + re.sub(r"[^\w.-]+", "-", manifest.name).strip("-")
    config, workflow = folder / CONFIG_NAME, root / ".github" / "workflows" / f"dsh-conform{suffix}.yml"

    if is_free(config):
        look = look_at(str(options.folder), manifest, pack=not options.no_pack)
        write(config, config_text(manifest, look))
        if look.row:
            announce(
                "The package has no patch, so the config mounts it as a bare module: its users must write that row too."
            )
        if look.problem:
            announce(f"The config is a plain one: {visible(look.problem)}")
    if is_free(workflow):
        source, revision = own_source(options.source)
        write(workflow, workflow_text(manifest, folder, root, source, revision))
        if source is None:
            print(f"Set the repository variable {SOURCE_VARIABLE} to the git URL of dsh-conform.")
    print(f"Next: dsh-conform check {visible(shlex.quote(str(options.folder)))}")
    return 0


def is_free(path: Path) -> bool:
    if taken := path.exists() or path.is_symlink():
        print(f"Kept {visible(str(path))}")
    return not taken


def write(path: Path, text: str) -> None:
    write_text(path, text)
    print(f"Wrote {visible(str(path))}")


def own_source(given: str | None) -> tuple[str | None, str]:
    """The git URL and revision for CI: those from which this installation came, if CI can reach them."""
    if given:
        return without_credentials(given.removeprefix("git+")), "HEAD"
    origin = json.loads(importlib.metadata.distribution("dsh-session-conformance").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin and not origin["url"].startswith("file:"):
        return without_credentials(origin["url"]), origin["vcs_info"]["commit_id"]
    return None, "HEAD"


def without_credentials(url: str) -> str:
    if (bare := URL_CREDENTIALS.sub("", url)) != url:
        announce("The workflow gets the URL without its credentials; give CI its own access to that repository.")
    return bare


def workflow_text(manifest: Manifest, folder: Path, root: Path, source: str | None, revision: str) -> str:
    def checked_out(path: Path) -> str:
        if "${{" in (relative := Path("subject", path.relative_to(root)).as_posix()):
            raise UsageError(f"GitHub would evaluate the `${{{{` in the folder name {relative!r}")
        return relative

    install = None
    if any(script in manifest.scripts for script in PACK_SCRIPTS):
        ancestors = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
        locked = (
            (each, command) for each in ancestors for name, command in INSTALLERS.items() if (each / name).exists()
        )
        place, command = next(locked, (folder, "npm install"))
        install = {"folder": checked_out(place), "command": command}
    return render_template(
        "workflow.yml.jinja",
        quoted=lambda text: json.dumps(text, ensure_ascii=False),
        title="dsh-conform" if folder == root else f"dsh-conform {manifest.name}",
        dsh=importlib.metadata.version(WHEEL),
        install=install,
        source=source or "${{ vars." + SOURCE_VARIABLE + " }}",
        revision=revision,
        subject=checked_out(folder),
    )
