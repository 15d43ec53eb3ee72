"""Makes text from a subject or a user fit for a record: no secret, no control character, and of bounded length."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

MASK = "***"
# A shorter value is a switch, not a secret, and masking it would garble every message.
SHORTEST_SECRET = 4
URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]{1,500}@")


def visible(text: str) -> str:
    """One line, with escapes for what a terminal would obey, XML would refuse, or a reader would not see."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


class Cleaner:
    def __init__(self, secrets: Iterable[str] = (), scratch: Path | None = None) -> None:
        spellings = {
            spelling
            for secret in secrets
            for part in (secret, *secret.splitlines())
            if len(part) >= SHORTEST_SECRET
            for once in (json.dumps(part, ensure_ascii=False)[1:-1],)
            for spelling in (
                part,
                once,
                json.dumps(once, ensure_ascii=False)[1:-1],
                quote(part, safe="", errors="replace"),
            )
        }
        self._secrets = sorted(spellings, key=len, reverse=True)
        self._scratch = scratch and re.compile(re.escape(str(scratch)) + r"(?:[/\\]h\w{8}\b)?")

    def line(self, text: str, most: int = 600) -> str:
        # Masked before it is cut, so that no half of a secret is left.
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if self._scratch:
            text = self._scratch.sub("<temp>", text)
        text = URL_CREDENTIALS.sub(lambda found: found[0] if found[0] == "git@" else f"{MASK}@", text)
        if len(text) > most:
            head, tail = most * 3 // 4, most // 4
            text = f"{text[:head]} … {len(text) - head - tail} more characters … {text[-tail:]}"
        return visible(text)

    def lines(self, text: str) -> str:
        return "\n".join(self.line(line, 2000) for line in text.split("\n"))


def inert(text: str) -> str:
    """For a log that a CI runner reads: GitHub's obeys `##[command]` anywhere in a line."""
    return text.replace("##[", "##\\[")
