"""A run's temporary folder, and the promise that nothing outlives the run.

Every process that the gate starts carries OWNER in its environment, and hands it on to its children.
Run as a script, this file is the janitor: it cleans up when the gate was killed before it could.
"""

import contextlib
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

lazy import psutil
lazy from testcontainers.core.docker_client import DockerClient

OWNER = "DSH_CONFORM_OWNER"
CONTAINER_LABEL = "dsh-conform.owner"
USED_CONTAINERS = "used-containers"


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="dsh-conform-")).resolve()
    janitor = None
    try:
        command = [sys.executable, "-P", __file__, str(folder)]
        silent = subprocess.DEVNULL
        janitor = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent, start_new_session=True)
        yield folder
    finally:
        clean_up(folder)
        if janitor:
            janitor.kill()
            janitor.communicate()


def container_labels(scratch: Path) -> dict[str, str]:
    """Labels that get a container removed with `scratch`."""
    (scratch / USED_CONTAINERS).touch()
    return {CONTAINER_LABEL: scratch.name}


def if_reachable() -> contextlib.suppress:
    """Around a look at another process, which may be gone or private. On macOS psutil says so with a SystemError."""
    return contextlib.suppress(psutil.Error, OSError, SystemError)


def owned_by(folder: Path) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with if_reachable():
            process = psutil.Process(pid)
            owner = process.environ().get(OWNER)
            if owner and Path(owner).is_relative_to(folder):
                found.append(process)
    return found


def end_processes(folder: Path) -> None:
    # Again until none is left: one may have forked meanwhile.
    for _ in range(100):
        if not (processes := owned_by(folder)):
            return
        for process in processes:
            with if_reachable():
                process.kill()


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # A subject left something read-only.
        for parent, folders, files in os.walk(folder):
            # A link leads to the user's files. Only its target tells a Windows junction from a folder.
            folders[:] = [name for name in folders if Path(parent, name).resolve() == Path(parent).resolve() / name]
            for path in (Path(parent, name) for name in folders + files):
                with contextlib.suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


def clean_up(folder: Path) -> None:
    end_processes(folder)
    if (folder / USED_CONTAINERS).exists():
        with contextlib.suppress(Exception):  # An engine that is gone has nothing left to remove.
            label = f"{CONTAINER_LABEL}={folder.name}"
            for container in DockerClient().client.containers.list(all=True, filters={"label": label}):
                container.remove(force=True, v=True)
    remove_folder(folder)


if __name__ == "__main__":
    sys.stdin.read()
    clean_up(Path(sys.argv[1]))
