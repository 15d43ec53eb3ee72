"""dsh-conform bench."""

import argparse
import contextlib
import secrets
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from dsh_conformance.bench.results import Results
from dsh_conformance.bench.rounds import Rounds, timeout_within
from dsh_conformance.bench.sampling import Measured
from dsh_conformance.bench.store import new_store
from dsh_conformance.bench.storing import StoreRounds
from dsh_conformance.bench.views import growth_plot, print_results
from dsh_conformance.commands.progress import announce, progress_bar
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.files import write_text
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.harness.servers import running
from dsh_conformance.report.text import Cleaner
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.model import stock_subject
from dsh_conformance.subject.prepare import config_for, prepare
from dsh_fixtures.lifelike import PLANTED_IN, lifelike

LEAST_SESSIONS, MOST_SESSIONS = PLANTED_IN[0] + 1, 100_000


def run(options: argparse.Namespace) -> int:
    sizes = sorted(set(options.sizes))
    if not LEAST_SESSIONS <= sizes[0] <= sizes[-1] <= MOST_SESSIONS:
        raise UsageError(f"--sizes must lie between {LEAST_SESSIONS} and {MOST_SESSIONS}")
    with scratch_folder() as scratch, progress_bar() as progress, contextlib.ExitStack() as stack:
        setups = installed(options, scratch)
        configs = {name: setup.subject.config for name, setup in setups.items() if setup.subject}
        cleaner = Cleaner([value for each in configs.values() for value in passed_on(each.pass_env).values()], scratch)
        subjects = {
            name: Measured.of(setup, stack.enter_context(running(configs[name].servers, scratch)))
            for name, setup in setups.items()
        }
        first = next(iter(setups.values()))
        if any(subject.is_storage for subject in subjects.values()):
            subjects = with_stock_store(subjects)
            results = Results(dsh=first.runtime.label, subjects=list(subjects))
            rigs = {name: stack.enter_context(active(each, options.budget)) for name, each in subjects.items()}
            StoreRounds(rigs, results, cleaner, options.runs, options.budget).measure(sizes, progress)
        else:
            results = Results(dsh=first.runtime.label, subjects=list(subjects))
            modes = list(dict.fromkeys(options.open_at or ["never", "first-search"]))
            store = stack.enter_context(new_store(first, lifelike))
            Rounds(subjects, store, results, cleaner, options.runs, options.budget).measure(sizes, modes, progress)
    if options.json:
        write_text(options.json, results.model_dump_json(indent=2) + "\n")
    if options.plot:
        write_text(options.plot, growth_plot(results))
    print_results(results, Console(highlight=False))
    return 0


def with_stock_store(subjects: dict[str, Measured]) -> dict[str, Measured]:
    """A store that is measured alone gets the stock one beside it, on the same profile."""
    for name, subject in subjects.items():
        if not subject.is_storage and name != "stock":
            raise UsageError(f"a storage backend can be measured against another or `stock`, and {name} is neither")
    if len(subjects) > 1:
        return subjects
    (alone,) = subjects.values()
    return subjects | {"stock": Measured.of(replace(alone.setup, subject=stock_subject(), allow_version=False))}


@contextlib.contextmanager
def active(subject: Measured, budget: float) -> Iterator[Rig]:
    with contextlib.closing(subject.rig(timeout_within(budget))) as rig:
        if problem := rig.activation.problem:
            raise NoVerdict(f"{rig.subject.manifest.name} is not active: {problem}")
        if not (rig.subject.is_stock or rig.activation.answers_as("sessionPersistence")):
            raise NoVerdict(f"{rig.subject.manifest.name} does not answer as sessionPersistence; see storage.answers")
        rig.begin(f"bench/{secrets.token_hex()}")  # A server may hold the sessions of an earlier run.
        yield rig


def installed(options: argparse.Namespace, scratch: Path) -> dict[str, Setup]:
    runtime = find_runtime(options.dsh, scratch, announce)
    setups: dict[str, Setup] = {}
    for number, named in enumerate([options.subject, *filter(None, [options.against])]):
        config = config_for(named, None if number else options.config)
        subject = prepare(named, config, scratch / f"subject{number}", pack=not options.no_pack)
        name = "stock" if subject.is_stock else Cleaner().line(f"{subject.manifest.name} {subject.manifest.version}")
        setup = Setup(runtime, subject, scratch, allow_version=options.allow_version)
        setups[f"{name} (second)" if name in setups else name] = setup
    return setups
