"""dsh-conform init."""

import argparse
import os
import re
import shlex
from pathlib import Path

from dsh_conformance.commands.init_config import config_text, is_plain, look_at, with_findings
from dsh_conformance.commands.init_workflow import SOURCE_VARIABLE, own_source, set_up_steps, workflow_text
from dsh_conformance.commands.progress import announce
from dsh_conformance.errors import UsageError
from dsh_conformance.files import read_text, write_text
from dsh_conformance.options import CONFIG_NAME
from dsh_conformance.report.text import inert, visible
from dsh_conformance.subject.config import load_config
from dsh_conformance.subject.manifest import Manifest, read_manifest
from dsh_conformance.subject.project import Project, plugins_under


def run(options: argparse.Namespace) -> int:
    if not options.folder.is_dir():
        raise UsageError(f"there is no folder at {options.folder}")
    root = options.folder.resolve()
    for folder in plugins_under(root) or [root]:
        named = (options.folder / os.path.relpath(folder, root)).as_posix()
        manifest = read_manifest(folder, named)
        problem = set_up_config(folder / CONFIG_NAME, named, manifest, pack=not options.no_pack)
        set_up_workflow(Project(folder), manifest, options.source)
        if problem:
            announce(f"The config does not say yet what {manifest.name} is: {inert(problem)}")
            announce("Build or fix the plugin, and run init again.")
        else:
            print(f"Next: dsh-conform check {visible(shlex.quote(named))}")
    return 0


def set_up_config(path: Path, named: str, manifest: Manifest, pack: bool) -> str | None:
    """Returns why the plugin could not be surveyed. What the author has written stays as it is."""
    text = read_text(path) if path.exists() else None
    own = load_config(path, None) if text is not None and not is_plain(text, manifest) else None
    if (own and own.contracts) or (text is None and path.is_symlink()):
        tell("Kept", path)
        return None
    look = look_at(named, manifest, own, pack)
    wanted = config_text(manifest, look)
    if own and text is not None:
        wanted = text if look.problem else with_findings(text, wanted)
    if wanted != text:
        write_text(path, wanted)
    tell("Kept" if wanted == text else "Added to" if own else "Wrote", path)
    if look.reader and not (own and own.read_tool):
        announce(f"If {visible(look.reader)} opens a session by its id, turn on [read_tool] to have it checked.")
    if look.row and not own:
        announce(
            "The package has no patch, so the config mounts it as a bare module: its users must write that row too."
        )
    return look.problem


def set_up_workflow(project: Project, manifest: Manifest, given_source: str | None) -> None:
    suffix = "" if project.folder == project.repository else "-" + re.sub(r"[^\w.-]+", "-", manifest.name).strip("-")
    path = project.repository / ".github" / "workflows" / f"dsh-conform{suffix}.yml"
    steps = set_up_steps(project)
    if path.exists() or path.is_symlink():
        tell("Kept", path)
        text = read_text(path) if path.exists() else ""
        if lacking := [step.command for step in steps if step.command.partition("@")[0] not in text]:
            announce(f"It does not run `{lacking[-1]}`. For a workflow that does, delete it and run init again.")
        return
    source, revision = own_source(given_source)
    write_text(path, workflow_text(project, manifest, steps, source, revision))
    tell("Wrote", path)
    if source is None:
        print(f"Before you push, set the repository variable {SOURCE_VARIABLE} to the git URL of dsh-conform.")


def tell(verb: str, path: Path) -> None:
    print(f"{verb} {visible(str(path))}")
