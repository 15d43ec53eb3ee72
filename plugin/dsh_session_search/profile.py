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
    """The bundle lies beside node_modules, where pnpm would move a folder that it did not put there out of the way."""
    manifest, bundle, link = (
        edited_manifest(profile, listed=True),
        profile / f".{NAME}",
        profile / "node_modules" / NAME,
    )
    if link.exists() and not is_bundle(link):
        raise SetupError(f"{link} is not this plugin's bundle; remove it first")
    write_bundle(bundle, python=sys.executable)
    remove(link)
    link.parent.mkdir(exist_ok=True)
    if sys.platform == "win32":  # Only administrators may make other links there.
        import _winapi

        _winapi.CreateJunction(str(bundle.resolve()), str(link))
    else:
        link.symlink_to(Path("..", bundle.name))
    save_manifest(profile, manifest)


def uninstall(profile: Path) -> None:
    save_manifest(profile, edited_manifest(profile, listed=False))
    modules = profile / "node_modules"
    if is_bundle(modules / NAME):
        remove(modules / NAME)
        if not any(modules.iterdir()):
            modules.rmdir()
    if is_bundle(profile / f".{NAME}"):
        remove(profile / f".{NAME}")


def remove(path: Path) -> None:
    """A link, or else a folder."""
    if path.resolve() != path.parent.resolve() / path.name:
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)


def save_manifest(profile: Path, content: bytes) -> None:
    path = (profile / "package.json").resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".staging-") as staging:
        staged = Path(staging, path.name)
        staged.write_bytes(content)
        shutil.copymode(path, staged)
        staged.replace(path)
