"""Adds the bundle to a dsh profile, or takes it out, leaving every other byte of the profile as it was."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from .bundle import NAME, SetupError, is_bundle, write_bundle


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


def edited_manifest(profile: Path, listed: bool) -> bytes:
    """The profile's package.json with the bundle listed or not. It is edited as text, which keeps its layout."""
    path = profile / "package.json"
    original = path.read_bytes()
    try:
        wanted = json.loads(original)
        bundles = wanted["dsh"]["profile"]["bundles"]
        was_listed = bundles.count(NAME) > 0
    except ValueError as error:
        raise SetupError(f"{path} is not valid JSON: {error}") from error
    except (LookupError, TypeError, AttributeError) as error:
        raise SetupError(f"{path} has no dsh.profile.bundles list") from error
    if NAME in wanted.get("dependencies", {}):
        raise SetupError(f"pnpm manages {NAME} in this profile; use `dsh plugin --profile {profile.name}`")
    if was_listed == listed:
        return original

    (bundles.append if listed else bundles.remove)(NAME)
    for found in re.finditer(rb'"bundles"\s*:\s*\[(\s*)([^\]]*?)\s*\]', original):
        items = re.findall(rb'"[^"]*"', found[2])
        items = [*items, f'"{NAME}"'.encode()] if listed else [item for item in items if json.loads(item) != NAME]
        gap = re.search(rb",\s*", found[2])
        separator = gap[0] if gap else b"," + (found[1] or b" ")
        edited = original[: found.start(2)] + separator.join(items) + original[found.end(2) :]
        if json.loads(edited) == wanted:
            return edited
    raise SetupError(f"dsh.profile.bundles in {path} is not a plain list of distinct names")


def save_manifest(profile: Path, content: bytes) -> None:
    path = (profile / "package.json").resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".staging-") as staging:
        staged = Path(staging, path.name)
        staged.write_bytes(content)
        shutil.copymode(path, staged)
        staged.replace(path)
