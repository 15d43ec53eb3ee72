"""What `dsh-conform check` was asked to do, in the parts that belong together."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from dsh_conformance.modes import Mode

CONFIG_NAME = "dsh-conform.toml"
BASELINE_NAME = "dsh-conform.baseline.toml"
PATCH_FILES = "*.patch.y*ml"
DEFAULT_TIMEOUT = 30.0
DEFAULT_IMAGE = "python:3.15-slim"
VIEWS = ("json", "junit", "markdown", "html", "badge")


@dataclass(frozen=True)
class Mounting:
    """Which subject, and how it is installed and run."""

    subject: str | None
    config: Path | None
    no_pack: bool
    allow_version: bool
    container: str | None
    timeout: float


@dataclass(frozen=True)
class Extent:
    """How much is checked."""

    dsh: Sequence[str]
    open_at: Sequence[Mode]
    only: Sequence[str]
    strict: bool
    thorough: bool
    seed: int
    no_baseline: bool


def part_of[Part: (Mounting, Extent)](options: argparse.Namespace, kind: type[Part]) -> Part:
    return kind(**{field.name: getattr(options, field.name) for field in fields(kind)})


def command_line(mounting: Mounting, extent: Extent) -> str:
    values = [
        *(("--only", pattern) for pattern in extent.only),
        *(("--open-at", mode) for mode in extent.open_at),
        *(("--dsh", version) for version in extent.dsh),
        ("--config", mounting.config),
        ("--container", mounting.container),
        ("--seed", extent.seed),
        ("--timeout", f"{mounting.timeout:g}" if mounting.timeout != DEFAULT_TIMEOUT else None),
    ]
    switches = {
        "--strict": extent.strict,
        "--allow-version": mounting.allow_version,
        "--no-pack": mounting.no_pack,
        "--thorough": extent.thorough,
        "--no-baseline": extent.no_baseline,
    }
    words = ["dsh-conform", "check", *([mounting.subject] if mounting.subject else [])]
    words += [word for flag, value in values if value for word in (flag, str(value))]
    return shlex.join(words + [flag for flag, is_on in switches.items() if is_on])
