"""Edits the list of bundles in a profile's package.json as text, which keeps every other byte."""

import json
import re
from pathlib import Path

from .bundle import NAME, SetupError

STRING = rb'"(?:[^"\\]|\\.)*"'
LIST_OF_STRINGS = re.compile(rb'"bundles"\s*:\s*\[((?:\s|,|' + STRING + rb")*)\]")


def edited_manifest(profile: Path, listed: bool) -> bytes:
    """The profile's package.json with the bundle listed or not."""
    path = profile / "package.json"
    text = path.read_bytes()
    try:
        wanted = json.loads(text.decode("utf-8-sig"))
        bundles = wanted["dsh"]["profile"]["bundles"]
    except ValueError as error:
        raise SetupError(f"{path} is not valid JSON in UTF-8: {error}") from error
    except (LookupError, TypeError) as error:
        raise SetupError(f"{path} has no dsh.profile.bundles list") from error
    if not isinstance(bundles, list) or not all(isinstance(name, str) for name in bundles):
        raise SetupError(f"dsh.profile.bundles in {path} must be a list of names, not {json.dumps(bundles)}")
    dependencies = wanted.get("dependencies") or {}
    if not isinstance(dependencies, dict):
        raise SetupError(f"dependencies in {path} must be an object, not {json.dumps(dependencies)}")
    if NAME in dependencies:
        raise SetupError(f"pnpm manages {NAME} in this profile; use `dsh plugin --profile {profile.name}`")
    if (NAME in bundles) == listed:
        return text

    bundles[:] = [*bundles, NAME] if listed else [name for name in bundles if name != NAME]
    # Other objects may have a key of that name. The right one is the one whose edit gives the wanted value.
    for found in LIST_OF_STRINGS.finditer(text):
        edited = text[: found.start(1)] + (with_name if listed else without_name)(found[1]) + text[found.end(1) :]
        if json.loads(edited) == wanted:
            return edited
    raise SetupError(f"dsh.profile.bundles in {path} is written in a way that cannot be edited; change it by hand")


def with_name(inside: bytes) -> bytes:
    """Appends the name, spaced as the last item is."""
    name = json.dumps(NAME).encode()
    items = list(re.finditer(rb"(\s*)" + STRING, inside))
    if not items:
        return name + inside
    space = items[-1][1] or (b" " if len(items) == 1 else b"")
    return inside[: items[-1].end()] + b"," + space + name + inside[items[-1].end() :]


def without_name(inside: bytes) -> bytes:
    """Takes out each mention with the separator before it or, if it comes first, with the one after it."""
    items = list(re.finditer(STRING, inside))
    for place, item in enumerate(items):
        if json.loads(item[0]) == NAME:
            start = items[place - 1].end() if place else item.start()
            end = items[1].start() if not place and len(items) > 1 else item.end()
            return without_name(inside[:start] + inside[end:])
    return inside
