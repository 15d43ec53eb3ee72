"""What `dsh-conform check` was asked to do."""

import argparse
import shlex
from pathlib import Path

from dsh_conformance.modes import Mode

CONFIG_NAME = "dsh-conform.toml"
DEFAULT_TIMEOUT = 30.0
DEFAULT_IMAGE = "python:3.12-slim"
VIEWS = ("json", "junit", "markdown", "html", "badge")


class Options(argparse.Namespace):
    subject: str | None
    dsh: list[str]
    open_at: list[Mode]
    only: list[str]
    strict: bool
    allow_version: bool
    no_pack: bool
    config: Path | None
    baseline: Path | None
    update_baseline: bool
    annotate: bool
    container: str | None
    jobs: int
    seed: int
    thorough: bool
    timeout: float

    def outputs(self) -> dict[str, Path]:
        return {view: path for view in VIEWS if (path := getattr(self, view))}

    def replay(self, clause_id: str, dsh: str | None, open_at: str | None, strict: bool) -> str:
        """The command that repeats one check of this run."""
        values = {
            "--only": clause_id,
            "--open-at": open_at,
            "--dsh": dsh,
            "--config": self.config,
            "--container": self.container,
            "--seed": self.seed,
            "--timeout": f"{self.timeout:g}" if self.timeout != DEFAULT_TIMEOUT else None,
        }
        switches = {
            "--strict": strict,
            "--allow-version": self.allow_version,
            "--no-pack": self.no_pack,
            "--thorough": self.thorough,
        }
        words = ["dsh-conform", "check", *([self.subject] if self.subject else [])]
        words += [word for flag, value in values.items() if value for word in (flag, str(value))]
        return shlex.join(words + [flag for flag, is_on in switches.items() if is_on])
