"""Writes the plugin as a self-contained dsh bundle."""

import json
import shutil
import tempfile
from pathlib import Path

NAME = "dsh-session-search"
PACKAGE = Path(__file__).parent
LAUNCHER = "from dsh_session_search.tools.server import serve\n\nserve()\n"


class SetupError(Exception):
    """The bundle could not be written or installed. The message says why."""


def version() -> str:
    return str(json.loads((PACKAGE / "bridge" / "package.json").read_bytes())["version"])


def is_bundle(folder: Path) -> bool:
    """Whether `folder` is a bundle that this module wrote, and so may be replaced or removed."""
    try:
        named = json.loads((folder / "package.json").read_bytes())["name"] == NAME
    except OSError, ValueError, LookupError, TypeError:
        return False
    return bool(named) and (folder / "python" / PACKAGE.name).is_dir()


def write_bundle(folder: Path, python: str | None = None) -> None:
    """Writes or refreshes the bundle. `python` is the interpreter to try before those on PATH."""
    if folder.exists() and not is_bundle(folder) and any(folder.iterdir()):
        raise SetupError(f"{folder} is not empty and is not this plugin's bundle; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    # Staged first, so that a full disk leaves a working bundle as it was. Other files in the folder are kept.
    with tempfile.TemporaryDirectory(dir=folder, prefix=".staging-") as staging:
        staged = Path(staging, "new")
        shutil.copytree(PACKAGE / "bridge", staged)
        logic = staged / "python" / PACKAGE.name
        shutil.copytree(PACKAGE / "tools", logic / "tools", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(PACKAGE / "__init__.py", logic)
        (staged / "python" / "__main__.py").write_text(LAUNCHER, encoding="utf-8")
        if python:
            (staged / "python-path.txt").write_text(python, encoding="utf-8")
        if (folder / "python").exists():
            (folder / "python").rename(Path(staging, "old"))
        for entry in staged.iterdir():
            entry.replace(folder / entry.name)
