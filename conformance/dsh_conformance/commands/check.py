"""dsh-conform check. Most imports are lazy, so that the workers start first."""

import argparse
import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsh_conformance.commands.defaults import settle_baseline, subject_here
from dsh_conformance.commands.progress import announce, progress_bar
from dsh_conformance.errors import UsageError
from dsh_conformance.options import CONFIG_NAME, DEFAULT_IMAGE, VIEWS, Extent, Mounting, part_of
from dsh_conformance.run.pool import Worker, share_cores
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.stale_reports import is_named_like_input, withdraw
lazy from dsh_conformance.commands.notices import give_notices
lazy from dsh_conformance.commands.watch import watch
lazy from dsh_conformance.environment import passed_on
lazy from dsh_conformance.files import write_text
lazy from dsh_conformance.report import baseline
lazy from dsh_conformance.report.publishing import publish, render, update_baseline
lazy from dsh_conformance.report.record import Record
lazy from dsh_conformance.report.text import Cleaner
lazy from dsh_conformance.run.gate import Follower, Run
lazy from dsh_conformance.run.selection import most_lanes, select
lazy from dsh_conformance.subject.prepare import config_for

# What a container engine takes. `stock`, a tarball, `name@1.2.3` and `github:owner/repo` are subjects.
IMAGE = re.compile(r"(?!stock$|.*\.tgz$)(?:\w[\w.-]*(?::\d+)?/)*\w[\w.-]*(?::[\w.-]+)?(?:@sha256:\w+)?")


def run(options: argparse.Namespace) -> int:
    settle_subject(options)
    settle_baseline(options)
    refuse_clashing_paths(options)
    if options.watch:
        return watch(options, ready_workers, check_and_report)
    with ready_workers(options) as (scratch, workers):
        return check_and_report(options, scratch, workers, None).exit_code


@contextlib.contextmanager
def ready_workers(options: argparse.Namespace) -> Iterator[tuple[Path, Sequence[Worker]]]:
    """They start while this process imports the rest and installs the subject."""
    with scratch_folder() as scratch:
        workers = [Worker(options.only, scratch, 0)]
        try:
            count = min(options.jobs, most_lanes(options.only, options.open_at))
            workers += [Worker(options.only, scratch, number) for number in range(1, count)]
            share_cores(workers)
            yield scratch, workers
        finally:
            for worker in workers:
                worker.kill()


def check_and_report(
    options: argparse.Namespace, scratch: Path, workers: Sequence[Worker], follower: Follower | None
) -> Record:
    config = config_for(options.subject, options.config)
    give_notices(options.subject, config, not options.no_pack)
    cases = [case.name for case in config.case]
    selected = select(options.only, cases)
    cleaner = Cleaner(passed_on(config.pass_env).values(), scratch)
    known = baseline.load(options.baseline, may_be_missing=options.update_baseline) if options.baseline else None
    gate = Run(part_of(options, Mounting), part_of(options, Extent), config, selected, scratch, cleaner, follower)
    # A gate that is killed cannot write its reports.
    for view, path in files_of(options).items():
        if path in options.withdrawn:
            write_text(path, render(view, gate.unfinished()))
    try:
        with progress_bar() as progress:
            record = gate.execute(workers, progress, announce)
        if known:
            baseline.require_same_subject(known, record, options.baseline)
    except UsageError:
        withdraw(options.withdrawn)
        raise
    if follower and follower.is_abandoned():
        return record

    if known:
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
    return record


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
        options.subject = subject_here()


def files_of(options: argparse.Namespace) -> dict[str, Path]:
    return {view: path for view in VIEWS if (path := getattr(options, view))}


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
        if is_named_like_input(path):
            raise UsageError(f"--{view} needs a file to write the report to, and would overwrite {path}")
