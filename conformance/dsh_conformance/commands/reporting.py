"""The part of dsh-conform check that needs the heavy imports: the run itself, its baseline and its views."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from dsh_conformance.commands.progress import announce, progress_bar
from dsh_conformance.contract.registry import Clause
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import NoVerdict
from dsh_conformance.files import write_text
from dsh_conformance.options import Options
from dsh_conformance.report import baseline
from dsh_conformance.report.record import EXIT_CODES, Record
from dsh_conformance.report.terminal import print_record
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.pool import Worker
from dsh_conformance.runner import Run
from dsh_conformance.subject.prepare import config_for


def check_and_report(options: Options, selected: Sequence[Clause], scratch: Path, workers: Sequence[Worker]) -> int:
    if options.subject is None and Path("package.json").exists():
        announce("With no SUBJECT, the reference plugin is checked. For this folder, run: dsh-conform check .")
    config = config_for(options.subject, options.config)
    cleaner = Cleaner(passed_on(config.pass_env).values(), scratch)
    known = baseline.load(options.baseline, may_be_missing=options.update_baseline) if options.baseline else None
    run = Run(options, config, selected, scratch, cleaner)
    # A gate that is killed cannot write its reports, and those of an earlier run must not pass for them.
    for view, path in options.outputs().items():
        if path.is_file():
            write_text(path, render(view, run.unfinished()))
    with progress_bar() as progress:
        record = run.execute(workers, progress, announce)

    unwritten = []
    if options.baseline and known:
        baseline.require_same_subject(known, record, options.baseline)
        coverage = baseline.Coverage(record, {clause.id for clause in selected}, narrowed=bool(options.open_at))
        if options.update_baseline and baseline.is_complete(record):
            write_text(options.baseline, baseline.updated_text(options.baseline, known, coverage))
            known = baseline.load(options.baseline)
            announce(f"Wrote {len(known.known)} known failures to {options.baseline}")
        elif options.update_baseline:
            announce("The baseline is left as it was: not every check could run.")
        record = baseline.applied(known, coverage, cleaner)
    for view, path in options.outputs().items():
        try:
            write_text(path, render(view, record))
        except NoVerdict as error:
            unwritten.append(error)
    print_record(record, Console(highlight=False))
    if options.annotate:
        print(render("github", record), end="")
    if unwritten:
        raise unwritten[0]
    return EXIT_CODES[record.verdict]


def render(view: str, record: Record) -> str:
    """Each view's module, and its template engine, is imported only when asked for."""
    return str(importlib.import_module(f"dsh_conformance.report.views.{view}").render(record))
