"""Edits a baseline as text, so that each comment stays with the entry that it is about."""

import contextlib
import re
import tomllib
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import tomlkit

HEADING = re.compile(r"""(?:^[ \t]*\n)*(?:^[ \t]*#.*\n)*^[ \t]*\[\[[ \t]*["']?known["']?[ \t]*\]\]""", re.M)
LAST_REMARKS = re.compile(r"(?:^[ \t]*\n)(?:^[ \t]*(?:#.*)?\n)*\Z|\Z", re.M)


def is_toml(text: str) -> bool:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        tomllib.loads(text)
        return True
    return False


class BaselineText:
    """A TOML parser gives the comment above an entry to the entry before it. So each is parsed alone."""

    def __init__(self, text: str) -> None:
        text = text.removesuffix("\n") + "\n"
        starts = [0]
        for found in HEADING.finditer(text):
            if is_toml(text[starts[-1] : found.start()]):  # Otherwise it stands within a string of several lines.
                starts.append(found.start())
        self._head, *self._entries = (text[start:end] for start, end in pairwise([*starts, len(text)]))
        self._top = tomlkit.parse(self._head)
        self._inline: Any = self._top.get("known")  # `known = [{...}]`

    def set_version(self, version: int) -> None:
        self._top["version"] = version

    def change(self, position: int, fields: Mapping[str, object]) -> None:
        if self._inline is not None:
            self._inline[position].update(fields)
            return
        own, remarks = self._split(position)
        document: Any = tomlkit.parse(own)
        document["known"][0].update(fields)
        self._entries[position] = tomlkit.dumps(document) + remarks

    def remove(self, position: int) -> None:
        """With the comment right above it. Positions before it stay as they are."""
        if self._inline is not None:
            del self._inline[position]
        else:
            self._entries[position] = self._split(position)[1]

    def add(self, fields: Mapping[str, object]) -> None:
        if self._inline is not None:
            self._inline.append(dict(fields))
        else:
            self._entries.append(f"\n[[known]]\n{tomlkit.dumps(fields)}")

    def dumps(self) -> str:
        return "".join([tomlkit.dumps(self._top), *self._entries])

    def _split(self, position: int) -> tuple[str, str]:
        """An entry, and the comments that a gap sets apart from it."""
        text = self._entries[position]
        found = LAST_REMARKS.search(text)
        assert found
        return text[: found.start()], found[0]
