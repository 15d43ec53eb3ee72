"""dsh-conform check."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from dsh_conformance.commands.defaults import plugin_of_workspace, settle_baseline
from dsh_conformance.commands.progress import announce, progress_bar
from dsh_conformance.contract.registry import Clause
from dsh_conformance.errors import UsageError
from dsh_conformance.modes import MODES, Mode
from dsh_conformance.options import CONFIG_NAME, DEFAULT_IMAGE, PATCH_FILES, VIEWS, Extent, Mounting
from dsh_conformance.run.pool import Worker, start_workers
from dsh_conformance.run.selection import foresee, modules_for, select
from dsh_conformance.scratch import scratch_folder

# What a container engine takes. `stock`, a tarball, `name@1.2.3` and `github:owner/repo` are subjects.
IMAGE = re.compile(r"(?!stock$|.*\.tgz$)(?:\w[\w.-]*(?::\d+)?/)*\w[\w.-]*(?::[\w.-]+)?(?:@sha256:\w+)?")


def run(options: argparse.Namespace) -> int:
    settle_subject(options)
    settle_baseline(options)
    foreseen = foresee(options.only)
    refuse_clashing_paths(options)
    with scratch_folder() as scratch:
        # The workers import pytest while this process imports the rest and installs the subject.
        workers = start_workers(
            min(options.jobs, most_lanes(foreseen, options.open_at)), modules_for(foreseen), scratch
        )
        try:
            return check_and_report(options, scratch, workers)
        finally:
            for worker in workers:
                worker.kill()


def check_and_report(options: argparse.Namespace, scratch: Path, workers: Sequence[Worker]) -> int:
    from dsh_conformance.environment import passed_on
    from dsh_conformance.files import write_text
    from dsh_conformance.report import baseline
    from dsh_conformance.report.publishing import publish, render, update_baseline
    from dsh_conformance.report.record import EXIT_CODES
    from dsh_conformance.report.text import Cleaner
    from dsh_conformance.run.gate import Run
    from dsh_conformance.subject.prepare import config_for

    config = config_for(options.subject, options.config)
    cases = [case.name for case in config.case]
    selected = select(options.only, cases)
    cleaner = Cleaner(passed_on(config.pass_env).values(), scratch)
    known = baseline.load(options.baseline, may_be_missing=options.update_baseline) if options.baseline else None
    mounting = Mounting(**{field.name: getattr(options, field.name) for field in fields(Mounting)})
    extent = Extent(**{field.name: getattr(options, field.name) for field in fields(Extent)})
    gate = Run(mounting, extent, config, selected, scratch, cleaner)
    # A gate that is killed cannot write its reports.
    for view, path in files_of(options).items():
        if path in options.withdrawn:
            write_text(path, render(view, gate.unfinished()))
    with progress_bar() as progress:
        record = gate.execute(workers, progress, announce)

    if known:
        baseline.require_same_subject(known, record, options.baseline)
        coverage = baseline.Coverage(
            record,
            {clause.id for clause in selected},
            bool(options.open_at),
            {clause.id for clause in select([], cases)},
        )
        if options.update_baseline:
            update_baseline(options.baseline, coverage, announce)
            known = baseline.load(options.baseline, may_be_missing=True)
        record = baseline.applied(known, coverage, cleaner)
    publish(record, files_of(options), options.annotate)
    return EXIT_CODES[record.verdict]


def settle_subject(options: argparse.Namespace) -> None:
    """With no SUBJECT named, the reference plugin must not be checked in place of the one that was meant."""
    if options.subject is None and options.container not in (None, DEFAULT_IMAGE):
        if Path(options.container).exists() or not IMAGE.fullmatch(options.container):
            options.subject, options.container = options.container, DEFAULT_IMAGE
        elif not re.search("[:/]", options.container):
            raise UsageError(
                f"--container {options.container}: put a subject before --container, or give an image with its tag"
            )
    if options.subject is None:
        options.subject = plugin_of_workspace() or ("." if holds_subject(Path()) else None)


def holds_subject(folder: Path) -> bool:
    """A manifest that cannot be read is the subject's, and is for the run to show."""
    manifest = folder / "package.json"
    speaks_of_dsh = manifest.is_file() and re.search(rb'"dsh"|"@deepseek-ai/', manifest.read_bytes())
    return bool(speaks_of_dsh or (folder / CONFIG_NAME).exists() or any(folder.glob(PATCH_FILES)))


def files_of(options: argparse.Namespace) -> dict[str, Path]:
    return {view: path for view in VIEWS if (path := getattr(options, view))}


def most_lanes(selected: Sequence[Clause], open_at: Sequence[Mode]) -> int:
    claimed = open_at or MODES
    return len({(clause.stage, mode) for clause in selected for mode in clause.modes_among(claimed) or (None,)})


def refuse_clashing_paths(options: argparse.Namespace) -> None:
    if options.update_baseline and not options.baseline:
        raise UsageError("--update-baseline needs --baseline FILE, since the subject is no folder and has no --config")
    subject = Path(options.subject or "")
    inputs = {
        "--config": options.config or subject / CONFIG_NAME,
        "--baseline": options.baseline,
        "SUBJECT": subject,
    }
    taken = {path.resolve(): flag for flag, path in inputs.items() if path}
    for view, path in files_of(options).items():
        if path.is_dir():
            raise UsageError(f"--{view} needs a file, and {path} is a folder")
        if (other := taken.setdefault(path.resolve(), f"--{view}")) != f"--{view}":
            raise UsageError(f"--{view} and {other} name the same file, {path}")
