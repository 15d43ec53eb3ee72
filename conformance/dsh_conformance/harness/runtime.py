"""A dsh that can be started."""

import re
import subprocess
from pathlib import Path

from pydantic import BaseModel

from dsh_conformance.environment import host_programs, throwaway
from dsh_conformance.errors import NoVerdict

COMMAND_TIMEOUT_SECONDS = 60


class Runtime(BaseModel, frozen=True):
    label: str
    executable: Path
    node: Path | None = None  # For a release from npm. The wheel's executable has Node in it.

    @property
    def command(self) -> list[str]:
        return [str(path) for path in (self.node, self.executable) if path]

    def output_of(self, *arguments: str, folder: Path) -> str:
        """Runs a dsh command that mounts nothing."""
        command = [*self.command, *arguments]
        environment = host_programs() | throwaway(folder)
        try:
            finished = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=COMMAND_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoVerdict(f"cannot run {self.executable}: {error}") from error
        if finished.returncode:
            failed = f"`dsh {' '.join(arguments)}` exits with {finished.returncode}"
            raise NoVerdict(f"the gate cannot check on harness {self.label}: {failed}: {error_line(finished.stderr)}")
        return finished.stdout


def error_line(stderr: str) -> str:
    """Node prints the failing source before an error's message, and a stack after it."""
    message = re.search(r"^\w*Error\b.*", stderr, re.M)
    return (message[0] if message else stderr.strip().partition("\n")[0])[:300]
