"""dsh-conform check."""

from pathlib import Path

from dsh_conformance.contract.registry import Clause
from dsh_conformance.errors import UsageError
from dsh_conformance.modes import MODES
from dsh_conformance.options import CONFIG_NAME, Options
from dsh_conformance.run.pool import start_workers
from dsh_conformance.run.selection import modules_for, select
from dsh_conformance.scratch import scratch_folder


def run(options: Options) -> int:
    selected = select(options.only)
    refuse_clashing_paths(options)
    with scratch_folder() as scratch:
        # The workers import pytest while this process imports the rest and installs the subject.
        count = min(options.jobs, most_lanes(selected, options))
        workers = start_workers(count, modules_for(selected), scratch)
        try:
            from dsh_conformance.commands.reporting import check_and_report

            return check_and_report(options, selected, scratch, workers)
        finally:
            for worker in workers:
                worker.kill()


def most_lanes(selected: list[Clause], options: Options) -> int:
    claimed = options.open_at or MODES
    return len({(clause.stage, mode) for clause in selected for mode in clause.modes_among(claimed) or (None,)})


def refuse_clashing_paths(options: Options) -> None:
    if options.update_baseline and not options.baseline:
        raise UsageError("--update-baseline needs --baseline FILE")
    subject = Path(options.subject or "")
    inputs = {
        "--config": options.config or subject / CONFIG_NAME,
        "--baseline": options.baseline,
        "SUBJECT": subject,
    }
    taken = {path.resolve(): flag for flag, path in inputs.items() if path}
    for view, path in options.outputs().items():
        if path.is_dir():
            raise UsageError(f"--{view} needs a file, and {path} is a folder")
        if (other := taken.setdefault(path.resolve(), f"--{view}")) != f"--{view}":
            raise UsageError(f"--{view} and {other} name the same file, {path}")
