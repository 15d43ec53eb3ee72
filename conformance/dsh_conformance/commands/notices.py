"""What is legal, but may not be what the author means."""

from pathlib import Path

from dsh_conformance.commands.progress import announce
from dsh_conformance.report.text import visible
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.packing import PACK_SCRIPTS
from dsh_conformance.subject.project import Project, raw_manifest

BUILT_FOLDERS = ("lib", "dist", "build", "out")


def give_notices(named: str | None, config: Config, pack: bool) -> None:
    folders = Project(Path(named).resolve()).build_order() if named and Path(named).is_dir() else []
    stale = [
        f"in {folder.name}, src is newer than what was built from it, and the built files are what is checked. "
        "Run your build, or keep it running with its own --watch."
        for folder in folders
        if has_stale_build(folder, pack)
    ]
    for notice in (*config.doubts, *stale):
        announce(f"dsh-conform: {visible(notice)}")


def has_stale_build(folder: Path, pack: bool) -> bool:
    scripts = raw_manifest(folder).get("scripts")
    if not isinstance(scripts, dict) or (pack and set(scripts) & set(PACK_SCRIPTS)):
        return False
    built = max(last_change(folder / name) for name in BUILT_FOLDERS)
    return bool({"build", "prepublishOnly"} & set(scripts)) and 0 < built < last_change(folder / "src")


def last_change(folder: Path) -> float:
    return max((path.stat().st_mtime for path in folder.rglob("*") if path.is_file()), default=0)
