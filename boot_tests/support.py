"""Runs the gate as a user does."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
GATE = str(BIN / "dsh-conform")
VERSIONS = ("0.1.2rc1", "0.1.5rc1", "0.2.1rc2")


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    record: dict | None

    def results(self, *statuses, clause=None):
        found = self.record["results"]
        return [r for r in found if r["status"] in (statuses or [r["status"]]) and clause in (None, r["clause"])]

    def clauses(self, *statuses, level=None):
        return {result["clause"] for result in self.results(*statuses) if level in (None, result["level"])}

    @property
    def text(self):
        """All output, with the frames and line breaks of the terminal view taken out."""
        return " ".join((self.stdout + self.stderr).replace("│", " ").split())

    def __repr__(self):
        return f"exit {self.code}\n{self.stdout[-6000:]}\n{self.stderr[-2000:]}"


def run(command, *, env=None, **options):
    environment = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
    return subprocess.run(
        list(map(str, command)),
        env=environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=400,
        **options,
    )


def heed_interrupts():
    """For `preexec_fn`. A shell starts its background jobs with Ctrl-C ignored, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def check(folder, *arguments, program=(GATE,), **options):
    """`folder` is the working directory, and takes the record."""
    path = folder / "record.json"
    path.unlink(missing_ok=True)
    finished = run([*program, "check", *arguments, "--json", path], cwd=folder, **options)
    assert "Traceback" not in finished.stderr, finished.stderr
    record = json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
    return Run(finished.returncode, finished.stdout, finished.stderr, record)


def only(*clauses, mode="never"):
    return [word for clause in clauses for word in ("--only", clause)] + (["--open-at", mode] if mode else [])


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def commit_all(folder, tag=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    steps = [["init", "--quiet"], ["add", "--all"], [*identity, "commit", "--quiet", "--message", "a change"]]
    for step in steps + ([["tag", tag]] if tag else []):
        assert run(["git", *step], cwd=folder).returncode == 0


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.02)
    return value
