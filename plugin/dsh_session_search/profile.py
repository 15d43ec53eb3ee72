"""Adds the bundle to a dsh profile, or takes it out, leaving every other byte of the profile as it was."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from .bundle import NAME, SetupError, is_bundle, write_bundle
from .manifest import edited_manifest


def profile_folder(name: str) -> Path:
    if not name or name in (".", "..") or Path(name).name != name:
        raise SetupError(f"{name!r} is not a profile name")
    home = Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser()
    folder = home / "profiles" / name
    if not (folder / "package.json").is_file():
        raise SetupError(
            f"there is no profile at {folder}. For a shipped profile, `dsh --profile {name} --dump-config` creates it"
        )
    return folder


def install(profile: Path) -> None:
    manifest = edited_manifest(profile, listed=True)
    write_bundle(profile / "node_modules" / NAME, python=sys.executable)
    save_manifest(profile, manifest)


def uninstall(profile: Path) -> None:
    save_manifest(profile, edited_manifest(profile, listed=False))
    bundle = profile / "node_modules" / NAME
    if is_bundle(bundle):
        shutil.rmtree(bundle)
        if not any(bundle.parent.iterdir()):
            bundle.parent.rmdir()


def save_manifest(profile: Path, content: bytes) -> None:
    path = (profile / "package.json").resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".staging-") as staging:
        staged = Path(staging, path.name)
        staged.write_bytes(content)
        shutil.copymode(path, staged)
        staged.replace(path)
