"""Reproduces the ratios in docs/performance.md: `python ci/benchmark.py [gate] [plugin] [growth]`."""

import contextlib
import json
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import psutil

from dsh_conformance.bench.sampling import HIT, LISTING, MISS, READING, Measured, Sample, sampler
from dsh_conformance.bench.store import Store, new_store
from dsh_conformance.environment import throwaway
from dsh_conformance.harness.process import family, memory_of
from dsh_conformance.harness.profile import Setup, small_profile
from dsh_conformance.harness.runtimes import find_runtime
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from dsh_fixtures.lifelike import uniform

ROUNDS, GATE_ROUNDS = 5, 3
SELF_WARMING_SECONDS = 5
SUBJECTS = Path(__file__).resolve().parent.parent / "fixtures" / "subjects"
GATE = str(Path(sys.executable).with_name("dsh-conform"))
# They run in SUBJECTS.
GATE_COMMANDS = (
    "check",
    "check stock",
    "check recall",
    "check stock-storage",
    "check --only search.snippet --open-at never",
    'try agent_session_search {"query":"nginx"}',
    "--help",
)
EXIT_WHEN_READY = "export const apply = (ctx) => void ctx.get('appReady').onReady(() => process.exit(0))"


def timed(command: Sequence[str], environment: dict[str, str] | None = None) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=environment, cwd=SUBJECTS, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def bare_boot(scratch: Path) -> float:
    """The five rows that session search needs, on a new home, until the loader is ready. No probe and no subject."""
    environment = throwaway(Path(mkdtemp(dir=scratch)))
    profile = Path(environment["DSH_HOME"], "profiles", "bare")
    profile.mkdir(parents=True)
    rows = small_profile(profile / "store")
    (profile / "exit.mjs").write_text(EXIT_WHEN_READY)
    (profile / "package.json").write_text('{"dsh": {"profile": {"bundles": []}}}')
    (profile / "cordis.patch.yml").write_text(json.dumps([{"insert": [*rows, {"id": "exit", "name": "./exit.mjs"}]}]))
    return timed([str(find_runtime(None, scratch).executable), "--profile", "bare"], environment)


def peak_memory(command: Sequence[str]) -> float:
    """In a run of its own, since watching takes time."""
    peak, process = 0, psutil.Popen(command, cwd=SUBJECTS, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, memory_of(family(process.pid)))
        time.sleep(0.02)
    return peak / 2**20


def reruns(scratch: Path, *flags: str) -> list[float]:
    """From a save under --watch to the result of the clause that had failed."""
    source = shutil.copytree(SUBJECTS / "recall", Path(mkdtemp(dir=scratch)) / "recall") / "index.js"
    faulty, seconds = source.read_text().replace("Math.min(Math.max(top_k, 1), 50)", "50"), []
    source.write_text(faulty)
    command = [GATE, "check", str(source.parent), "--watch", "--only", "limits.*", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as watcher:
        assert watcher.stderr
        for _ in range(ROUNDS):
            next(line for line in watcher.stderr if line.startswith("Waiting"))
            time.sleep(2)  # As an author does.
            started = time.perf_counter()
            source.write_text(faulty)
            next(line for line in watcher.stderr if line.startswith("limits."))
            seconds.append(time.perf_counter() - started)
        watcher.terminate()
    return seconds


def gate(scratch: Path) -> None:
    boots, times = [], defaultdict(list)
    for _ in range(GATE_ROUNDS):
        for command in GATE_COMMANDS:
            boots.append(bare_boot(scratch))
            times[command].append(timed([GATE, *command.split()]))
    times["--watch, a rerun"], times["--watch --no-pack, a rerun"] = reruns(scratch), reruns(scratch, "--no-pack")
    print(f"bare boot: {median(boots):.3f} s")
    for command, seconds in times.items():
        peak = f", peak {peak_memory([GATE, *command.split()]):.0f} MiB" if command.startswith("check") else ""
        print(f"dsh-conform {command}: {median(seconds):.2f} s = {median(seconds) / median(boots):.1f} boots{peak}")


def subjects(scratch: Path) -> dict[str, Measured]:
    baselines = str(Path(__file__).with_name("baselines"))
    wanted = {"plugin": (None, Config())} | {
        scan: (baselines, Config(options={"scan": scan})) for scan in ("filterEvents", "observeSession")
    }
    runtime = find_runtime(None, scratch)
    return {
        name: Measured.of(Setup(runtime, prepare(named, config, Path(mkdtemp(dir=scratch)), pack=False), scratch))
        for name, (named, config) in wanted.items()
    }


def in_turns(measured: dict[str, Measured], store: Store, operation: str, rounds: int = ROUNDS) -> dict[str, Sample]:
    """Each subject's median sample. A quick call is made twice and timed the second time, since V8 cools when idle."""
    samples = defaultdict(list)
    with contextlib.ExitStack() as stack:
        samplers = {name: stack.enter_context(sampler(subject, store, 600)) for name, subject in measured.items()}
        for number in range(rounds):
            for name in list(samplers)[:: -1 if number % 2 else 1]:
                first = samplers[name].take(operation)
                is_warm = first.seconds > SELF_WARMING_SECONDS and measured[name].setup.open_at == "never"
                samples[name].append(first if is_warm else samplers[name].take(operation))
    return {name: sorted(samples[name], key=lambda sample: sample.seconds)[rounds // 2] for name in measured}


def plugin(scratch: Path) -> None:
    measured = subjects(scratch)
    fast = {name: measured[name] for name in ("plugin", "observeSession")}
    usual = {name: measured[name] for name in ("plugin", "filterEvents")}
    indexed = {name: subject.in_mode("first-search") for name, subject in usual.items()}
    with new_store(measured["plugin"].setup, partial(uniform, events=100, words=60)) as store:
        for size in (200, 1000):
            list(store.grow_to(size))
            print(f"store of {size}:")
            for what, compared, operation, rounds in (
                ("missed scan", usual, MISS, 3),
                ("missed scan", fast, MISS, ROUNDS),
                ("index hit", indexed, HIT, ROUNDS),
                ("list", usual, LISTING, ROUNDS),
                ("read", usual, READING, ROUNDS),
            ):
                (_, ours), (name, theirs) = in_turns(compared, store, operation, rounds).items()
                ratio = theirs.seconds / ours.seconds
                print(f"  {what}: {ours.seconds:.4f} s; {name} baseline {theirs.seconds:.4f} s = {ratio:.2f}x")


def growth(scratch: Path) -> None:
    """A missed scan and a read, with each dimension in turn at ten times its usual size."""
    subject = subjects(scratch)["plugin"]
    shapes = {
        "usual": (200, 100, 60),
        "10x store": (2000, 100, 60),
        "10x log": (200, 1000, 60),
        "10x event": (200, 100, 600),
    }
    for name, (size, events, words) in shapes.items():
        with new_store(subject.setup, partial(uniform, events=events, words=words)) as store:
            list(store.grow_to(size))
            scan, read = (in_turns({"plugin": subject}, store, operation, 3)["plugin"] for operation in (MISS, READING))
        memory = f"peak {scan.peak_mib:.0f} MiB, of which Python {max(scan.children_mib, read.children_mib):.0f} MiB"
        print(f"{name}: scan {scan.seconds:.3f} s, read {read.seconds:.4f} s, {memory}")


if __name__ == "__main__":
    parts: dict[str, Callable[[Path], None]] = {"gate": gate, "plugin": plugin, "growth": growth}
    for part in sys.argv[1:] or parts:
        with scratch_folder() as folder:
            parts[part](folder)
