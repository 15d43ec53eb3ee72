"""Holds a record against its baseline, and writes its views."""

import importlib
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from dsh_conformance.errors import NoVerdict
from dsh_conformance.files import write_text
from dsh_conformance.report import baseline
from dsh_conformance.report.record import Record
from dsh_conformance.report.terminal import Terminal, print_record


def update_baseline(path: Path, coverage: baseline.Coverage, announce: Callable[[str], None]) -> None:
    if baseline.is_complete(coverage.record):
        write_text(path, baseline.updated_text(path, baseline.load(path, may_be_missing=True), coverage))
        announce(f"Wrote {len(baseline.load(path).known)} known failures to {path}")
    else:
        announce("The baseline is left as it was: not every check could run.")


def publish(record: Record, files: Mapping[str, Path], annotate: bool) -> None:
    """A file that cannot be written keeps no other view from being shown."""
    unwritten = []
    for view, path in files.items():
        try:
            write_text(path, render(view, record))
        except NoVerdict as error:
            unwritten.append(error)
    try:
        print_record(record, Terminal())
        print(render("github", record) if annotate else "", end="", flush=True)
    except BrokenPipeError:  # The reader has gone, as `head` does. That changes no verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if unwritten:
        raise unwritten[0]


def render(view: str, record: Record) -> str:
    """Each view's module, and its template engine, is imported only when asked for."""
    return str(importlib.import_module(f"dsh_conformance.report.views.{view}").render(record))
