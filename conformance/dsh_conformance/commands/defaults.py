"""What a command takes from the folders around it where its arguments are silent."""

import argparse
import os
import re
from pathlib import Path

from dsh_conformance.errors import UsageError
from dsh_conformance.options import BASELINE_NAME, CONFIG_NAME, PATCH_FILES
lazy from dsh_conformance.subject.project import plugins_under


def subject_here() -> str | None:
    return plugin_of_workspace() or ("." if holds_subject(Path()) else None)


def holds_subject(folder: Path) -> bool:
    """A manifest that cannot be read is the subject's, and is for the run to show."""
    manifest = folder / "package.json"
    speaks_of_dsh = manifest.is_file() and re.search(rb'"dsh"|"@deepseek-ai/', manifest.read_bytes())
    return bool(speaks_of_dsh or (folder / CONFIG_NAME).exists() or any(folder.glob(PATCH_FILES)))


def plugin_of_workspace() -> str | None:
    """The one plugin of the workspace whose root is the current folder."""
    if not (Path("package.json").exists() or Path("pnpm-workspace.yaml").exists()):
        return None

    found = [Path(os.path.relpath(folder)).as_posix() for folder in plugins_under(Path.cwd().resolve())]
    if len(found) > 1:
        raise UsageError(f"this workspace has several plugins. Name the one to check: {', '.join(found)}")
    return f"./{found[0]}" if found else None


def settle_baseline(options: argparse.Namespace) -> None:
    """The baseline beside the config counts unasked, so that a laptop and CI agree."""
    is_folder = options.subject not in (None, "stock") and Path(options.subject).is_dir()
    folders = [*([options.config.parent] if options.config else []), *([Path(options.subject)] if is_folder else [])]
    places = [folder / BASELINE_NAME for folder in folders]
    beside = next((path for path in places if path.exists()), None)
    if options.no_baseline and (options.baseline or options.update_baseline):
        raise UsageError("--no-baseline goes with neither --baseline nor --update-baseline")
    if not (options.baseline or options.no_baseline):
        options.baseline = beside or (places[0] if places and options.update_baseline else None)
    # The command that repeats a failure names no baseline, and must not meet one that this run went without.
    options.no_baseline = bool(beside and not (options.baseline and options.baseline.resolve() == beside.resolve()))
