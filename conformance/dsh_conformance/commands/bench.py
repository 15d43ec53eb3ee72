"""dsh-conform bench."""

import argparse
from pathlib import Path

from rich.console import Console

from dsh_conformance.bench.results import Results
from dsh_conformance.bench.rounds import Rounds
from dsh_conformance.bench.sampling import Measured
from dsh_conformance.bench.store import new_store
from dsh_conformance.bench.views import growth_plot, print_results
from dsh_conformance.commands.progress import announce, progress_bar
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import UsageError
from dsh_conformance.files import write_text
from dsh_conformance.harness.profile import Setup
from dsh_conformance.harness.runtimes import find_runtime
from dsh_conformance.report.text import Cleaner
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.prepare import config_for, prepare
from dsh_fixtures.lifelike import PLANTED_IN, lifelike

LEAST_SESSIONS, MOST_SESSIONS = PLANTED_IN[0] + 1, 100_000


def run(options: argparse.Namespace) -> int:
    sizes = sorted(set(options.sizes))
    if not LEAST_SESSIONS <= sizes[0] <= sizes[-1] <= MOST_SESSIONS:
        raise UsageError(f"--sizes must lie between {LEAST_SESSIONS} and {MOST_SESSIONS}")
    with scratch_folder() as scratch, progress_bar() as progress:
        setups = installed(options, scratch)
        first = next(iter(setups.values()))
        results = Results(dsh=first.runtime.label, subjects=list(setups))
        secrets = [
            value
            for setup in setups.values()
            if setup.subject
            for value in passed_on(setup.subject.config.pass_env).values()
        ]
        modes = list(dict.fromkeys(options.open_at or ["never", "first-search"]))
        with new_store(first, lifelike) as store:
            rounds = Rounds(
                {name: Measured.of(setup) for name, setup in setups.items()},
                store,
                results,
                Cleaner(secrets, scratch),
                options.runs,
                options.budget,
            )
            rounds.measure(sizes, modes, progress)
    if options.json:
        write_text(options.json, results.model_dump_json(indent=2) + "\n")
    if options.plot:
        write_text(options.plot, growth_plot(results))
    print_results(results, Console(highlight=False))
    return 0


def installed(options: argparse.Namespace, scratch: Path) -> dict[str, Setup]:
    runtime = find_runtime(options.dsh, scratch, announce)
    setups: dict[str, Setup] = {}
    for number, named in enumerate([options.subject, *filter(None, [options.against])]):
        config = config_for(named, None if number else options.config)
        if config.servers:
            raise UsageError(
                "bench does not start servers; run them yourself, and give their address in [env] or [options]"
            )
        subject = prepare(named, config, scratch / f"subject{number}", pack=not options.no_pack)
        name = "stock" if subject.is_stock else Cleaner().line(f"{subject.manifest.name} {subject.manifest.version}")
        setup = Setup(runtime, subject, scratch, allow_version=options.allow_version)
        setups[f"{name} (second)" if name in setups else name] = setup
    return setups
