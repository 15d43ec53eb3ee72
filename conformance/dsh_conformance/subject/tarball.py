"""Unpacks an npm tarball, refusing one that is too large or leaves its folder."""

import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from dsh_conformance.errors import UsageError

LARGEST_CONTENT = 512 * 2**20
MOST_ENTRIES = 50_000


def unpack(tarball: Path, folder: Path) -> None:
    """As npm does: the top folder is dropped, and so are links and devices."""
    size = 0
    folder.mkdir(parents=True)
    try:
        with tarfile.open(tarball) as archive:
            for count, member in enumerate(archive, start=1):
                size += member.size
                if size > LARGEST_CONTENT or count > MOST_ENTRIES:
                    limit = f"{LARGEST_CONTENT // 2**20} MiB or {MOST_ENTRIES} entries"
                    raise UsageError(f"{tarball.name} unpacks to more than the limit of {limit}")
                if escapes(member.name):
                    raise UsageError(f"{tarball.name} has an entry outside its folder: {member.name!r}")
                inside = PurePosixPath(member.name).parts[1:]
                if inside and member.isfile() and (content := archive.extractfile(member)):
                    target = folder.joinpath(*inside)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    target.chmod(0o755 if member.mode & 0o100 else 0o644)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise UsageError(f"{tarball.name} is not a readable tarball: {str(error).splitlines()[0]}") from error


def escapes(name: str) -> bool:
    # Windows rules are the wider ones: both slashes, and drives.
    path = PureWindowsPath(name)
    return bool(path.anchor) or any(part == ".." or PureWindowsPath(part).drive for part in path.parts)
