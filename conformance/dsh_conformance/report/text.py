"""Makes text from a subject or a user fit for a record: no secret, no control character, and of bounded length."""

import json
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from dsh_conformance.environment import SECRETS

MASK = "***"
# A shorter value is a switch, not a secret, and masking it would garble every message.
SHORTEST_SECRET = 4
# So many characters of a secret in a row are masked wherever they stand.
PIECE = 8
IN_PROFILE = re.compile(r"(?:file://)?<temp>/[^/]+/\.dsh/profiles/[^/]+/")
URL_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/@\s]{1,500}@")


def visible(text: str) -> str:
    """One line, with escapes for what a terminal would obey, XML would refuse, or a reader would not see."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def spellings_of(character: str) -> str:
    """A pattern for the character as it is, in a URL, or in JSON that may itself be quoted in JSON."""
    if character.isascii() and character.isalnum():
        return character
    in_url = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    in_json = json.dumps(character)[1:-1].removeprefix("\\")
    forms = {character, in_url, in_url.lower(), in_json, *("+" if character == " " else "")}
    return rf"\\{{0,7}}(?:{'|'.join(map(re.escape, sorted(forms)))})"


class Cleaner:
    def __init__(self, secrets: Iterable[str] = (), scratch: Path | None = None) -> None:
        parts = {part for secret in secrets for part in (secret, *secret.splitlines()) if len(part) >= SHORTEST_SECRET}
        self._secrets = [re.compile("".join(map(spellings_of, part))) for part in sorted(parts, key=len, reverse=True)]
        self._pieces = {part[start : start + PIECE] for part in parts for start in range(len(part) - PIECE + 1)}
        # Also as the store spells a folder in the name of another, with dashes and escapes.
        spelled = scratch and rf"{re.escape(str(scratch))}|--[^\s/\\]{{0,300}}?{re.escape(scratch.name)}"
        self._scratch = re.compile(rf"(?:{spelled})(?:[-/\\]h\w{{8}}\b)?") if spelled else None

    def line(self, text: str, most: int = 600) -> str:
        # Masked before it is cut, so that no half of a secret is left.
        for secret in self._secrets:
            text = secret.sub(MASK, text)
        if self._scratch:
            text = IN_PROFILE.sub("<profile>/", self._scratch.sub("<temp>", text))
        text = URL_CREDENTIALS.sub(f"{MASK}@", text)
        if len(text) > most:
            head, tail = most * 3 // 4, most // 4
            text = f"{text[:head]} … {len(text) - head - tail} more characters … {text[-tail:]}"
        return visible(self._without_pieces(text))

    def _without_pieces(self, text: str) -> str:
        """The subject, or the harness, may have cut a secret before the gate saw it."""
        starts = (
            [start for start in range(len(text)) if text[start : start + PIECE] in self._pieces] if self._pieces else []
        )
        hidden = {position for start in starts for position in range(start, start + PIECE)}
        runs = groupby(range(len(text)), key=hidden.__contains__) if hidden else ()
        return "".join(MASK if is_hidden else "".join(text[at] for at in run) for is_hidden, run in runs) or text

    def lines(self, text: str) -> str:
        return "\n".join(self.line(line, 2000) for line in text.split("\n"))


def inert(text: str) -> str:
    """For a log that a CI runner reads: GitHub's obeys `##[command]` anywhere in a line."""
    return text.replace("##[", "##\\[")


def complaint(error: Exception) -> str:
    """For stderr. No line of a subject's text can begin a workflow command."""
    return "dsh-conform: " + inert(Cleaner(SECRETS).lines(str(error))).replace("\n", "\n| ")
