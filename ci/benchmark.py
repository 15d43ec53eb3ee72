"""Reproduces the ratios in docs/performance.md: `python ci/benchmark.py [gate] [large] [plugin] [growth]`."""

import compileall
import contextlib
import json
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import psutil

import dsh_conformance
import dsh_fixtures
from dsh_conformance.bench.sampling import HIT, LISTING, MISS, READING, Measured, Sample, sampler
from dsh_conformance.bench.store import Store, new_store
from dsh_conformance.environment import throwaway
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.process import family, memory_of
from dsh_conformance.harness.profile import Setup, small_profile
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
# With their own, about 330 packages and 13,000 files.
DEPENDENCIES = {"archiver": "7", "axios": "1", "cheerio": "1.0.0", "date-fns": "3", "eslint": "8", "express": "4"}
DEPENDENCIES |= {"inquirer": "8", "lodash": "4", "markdown-it": "14", "rxjs": "7", "winston": "3", "yargs": "17"}
CASE = """
[[case]]
name = "c{number}"
sessions = [{{ name = "past", says = "word{number}x" }}, {{ name = "open", says = "lunch", live = true }}]
search = "word{number}x"
finds = ["{found}"]
"""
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


def recall_with(scratch: Path, config: str = "", **manifest: object) -> Path:
    folder = shutil.copytree(SUBJECTS / "recall", Path(mkdtemp(dir=scratch)) / "recall")
    with (folder / "dsh-conform.toml").open("a") as file:
        file.write(config)
    (folder / "package.json").write_text(json.dumps(json.loads((folder / "package.json").read_text()) | manifest))
    return folder


def reruns(folder: Path, pause: float = 3) -> list[float]:
    """From a save under --watch to the result of the clause that had failed. The author takes `pause` to edit."""
    source = folder / "index.js"
    faulty, seconds = source.read_text().replace("q.toLowerCase()", "q"), []
    source.write_text(faulty)
    command = [GATE, "check", str(source.parent), "--watch", "--only", "search.case-insensitive"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as watcher:
        assert watcher.stderr
        for _ in range(ROUNDS):
            next(line for line in watcher.stderr if line.startswith("Waiting"))
            time.sleep(pause)
            started = time.perf_counter()
            source.write_text(faulty)
            next(line for line in watcher.stderr if line.startswith("search."))
            seconds.append(time.perf_counter() - started)
        watcher.terminate()
    return seconds


def in_boots(scratch: Path, commands: Mapping[str, Sequence[str]]) -> float:
    """Prints each command's time, and returns that of the bare boots between them."""
    boots, times = [], defaultdict(list)
    for _ in range(GATE_ROUNDS):
        for name, arguments in commands.items():
            boots.append(bare_boot(scratch))
            times[name].append(timed([GATE, *arguments]))
    print(f"bare boot: {median(boots):.3f} s")
    for name, seconds in times.items():
        print_time(name, seconds, median(boots))
    return median(boots)


def print_time(name: str, seconds: Sequence[float], boot: float) -> None:
    print(f"{name}: {median(seconds):.2f} s = {median(seconds) / boot:.1f} boots")


def gate(scratch: Path) -> None:
    boot = in_boots(scratch, {command: command.split() for command in GATE_COMMANDS})
    print_time("--watch, a rerun", reruns(recall_with(scratch)), boot)
    print_time("the same with a pack script", reruns(recall_with(scratch, scripts={"prepack": "exit 0"})), boot)
    for command in GATE_COMMANDS:
        if command.startswith("check"):
            print(f"{command}: peak {peak_memory([GATE, *command.split()]):.0f} MiB")


def large(scratch: Path) -> None:
    """The example plugin, with each of its inputs in turn made large."""
    heavy = str(recall_with(scratch, dependencies=DEPENDENCIES))
    cases = str(recall_with(scratch, "".join(CASE.format(number=number, found="past") for number in range(200))))
    known = str(recall_with(scratch, "".join(CASE.format(number=number, found="open") for number in range(250))))
    timed([GATE, "check", known, "--only=case.*", "--update-baseline"])
    one_clause = ["--only=search.scripts", "--open-at=never"]
    commands = {
        "as it is": ["check", "recall"],
        "as it is, one clause": ["check", "recall", *one_clause],
        "300 dependencies": ["check", heavy],
        "300 dependencies, one clause": ["check", heavy, *one_clause],
        "three versions": ["check", "recall", "--dsh=0.1.2rc1", "--dsh=0.1.5rc1", "--dsh=0.2.1rc2"],
        "200 cases alone": ["check", cases, "--only=case.*"],
        "250 failing cases alone, with a baseline of 500 entries": ["check", known, "--only=case.*"],
        "the same, one clause": ["check", known, *one_clause],
        "--jobs 1": ["check", "recall", "--jobs=1"],
    }
    boot = in_boots(scratch, commands)
    print_time("300 dependencies, a rerun under --watch", reruns(Path(heavy), pause=10), boot)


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
    parts: dict[str, Callable[[Path], None]] = {"gate": gate, "large": large, "plugin": plugin, "growth": growth}
    for package in (dsh_conformance, dsh_fixtures):  # As pip does for a plain install.
        compileall.compile_dir(package.__path__[0], quiet=1)
    for part in sys.argv[1:] or parts:
        with scratch_folder() as folder:
            parts[part](folder)
