"""Paths that name a stream, and no file of the gate's to replace or remove. Standard library only."""

import os
import re
from pathlib import Path

# They are links to whatever the shell has opened, which may be the user's log.
DESCRIPTOR = re.compile(r"/dev/(std(in|out|err)|fd/\d+)|/proc/[\w-]+/fd/\d+")


def is_stream(path: Path) -> bool:
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or bool(DESCRIPTOR.fullmatch(path.as_posix()))


def append_to(path: Path, text: str) -> None:
    # Opened anew, the file behind stdout would have a second offset, and the terminal view would overwrite the text.
    is_stdout = os.path.samestat(path.stat(), os.fstat(1))
    with open(1 if is_stdout else path, "a", encoding="utf-8", closefd=not is_stdout) as stream:
        stream.write(text)
