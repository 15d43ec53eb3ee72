"""The dsh-conform command line. Each command is imported only when it runs, so that `--help` is instant."""

import argparse
import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from dsh_conformance import __version__
from dsh_conformance.errors import GateError, NoVerdict
from dsh_conformance.modes import MODES
from dsh_conformance.options import DEFAULT_IMAGE, DEFAULT_TIMEOUT
from dsh_conformance.report.text import complaint
from dsh_conformance.stale_reports import withdraw_reports

EXITS = "exit codes: 0 pass, 1 fail, 2 wrong usage or config, 3 no verdict (the gate could not check)"
SUBJECT_HELP = "a folder, a .tgz, a spec that npm accepts, or `stock` for the harness's own backend"
MOST_DEFAULT_JOBS = 4


def positive(kind: type[int] | type[float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < float("inf"):
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return value

    return number


def add_check(parser: argparse.ArgumentParser) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.add_argument(
        "subject",
        nargs="?",
        metavar="SUBJECT",
        help=f"{SUBJECT_HELP} (default: this folder if it holds one, else the reference plugin)",
    )
    add = parser.add_argument_group("what to check").add_argument
    add(
        "--dsh", action="append", default=[], metavar="VERSION|PATH", help="a harness version or executable; repeatable"
    )
    add("--open-at", action="append", default=[], choices=MODES, metavar="MODE", help=f"{', '.join(MODES)}; repeatable")
    add("--only", action="append", default=[], metavar="GLOB", help="clause ids, such as 'engine.*'; repeatable")
    add("--strict", action="store_true", help="should-clauses fail too")
    add("--thorough", action="store_true", help="generate 20 times as many examples")
    add("--watch", action="store_true", help="check again at each save, what failed first")
    add("--seed", type=int, default=0, metavar="N", help="for the generated examples (default: 0)")
    add = parser.add_argument_group("how to run the subject").add_argument
    add_subject_options(add)
    add(
        "--container",
        nargs="?",
        const=DEFAULT_IMAGE,
        metavar="IMAGE",
        help=f"with no network or user files (default image: {DEFAULT_IMAGE})",
    )
    add(
        "--jobs",
        type=positive(int),
        default=min(cores, MOST_DEFAULT_JOBS),
        metavar="N",
        help="harnesses at once (default: %(default)s)",
    )
    add(
        "--timeout",
        type=positive(float),
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for activation, or one call (default: 30)",
    )
    add = parser.add_argument_group("reports").add_argument
    add(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="known failures (default: dsh-conform.baseline.toml beside the config)",
    )
    add("--no-baseline", action="store_true", help="let known failures fail too")
    add("--update-baseline", action="store_true", help="write this run's failures to the baseline")
    views = {
        "json": "the record",
        "junit": "JUnit XML",
        "markdown": "Markdown",
        "html": "one HTML page",
        "badge": "an SVG badge",
    }
    for view, what in views.items():
        add(f"--{view}", type=Path, metavar="FILE", help=f"write {what}")
    add("--annotate", action="store_true", help="print annotations for GitHub Actions")


def add_subject_options(add: Callable[..., object]) -> None:
    add("--config", type=Path, metavar="FILE", help="default: dsh-conform.toml in the subject's folder")
    add("--no-pack", action="store_true", help="take a folder as it is; npm is not needed")
    add("--allow-version", action="store_true", help="load a subject whose peer range excludes this harness")


def add_clauses(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="a clause id or glob: show its promise, why, and the usual fix"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_init(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="a plugin, or a workspace's root (default: this folder)",
    )
    parser.add_argument(
        "--source",
        metavar="URL[@REV]",
        help="the git URL from which CI installs dsh-conform (default: where this one came from)",
    )
    parser.add_argument("--no-pack", action="store_true", help="take the folder as it is; npm is not needed")


def add_try(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [SUBJECT] [TOOL [JSON]]"
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="SUBJECT TOOL JSON",
        help="a subject as for check; a tool, or a backend's method; its arguments",
    )
    add("--case", metavar="NAME", help="take the sessions of this [[case]] in place of the samples")
    add("--open-at", choices=MODES, metavar="MODE", help=f"{', '.join(MODES)} (default: as your users have it)")
    add("--dsh", metavar="VERSION|PATH", help="a harness version or executable")
    add(
        "--timeout",
        type=positive(float),
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for activation, or the call (default: 30)",
    )
    add_subject_options(add)


def add_bench(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", nargs="?", metavar="SUBJECT", help=f"{SUBJECT_HELP} (default: the reference plugin)")
    add("--against", metavar="SUBJECT", help="a second subject, measured in turns with the first")
    add(
        "--sizes",
        nargs="+",
        type=positive(int),
        default=[24, 200, 1000, 10_000],
        metavar="N",
        help="sessions in each store (default: 24 200 1000 10000)",
    )
    add("--runs", type=positive(int), default=5, metavar="N", help="most repeats of each measurement (default: 5)")
    add(
        "--budget",
        type=positive(float),
        default=120,
        metavar="SECONDS",
        help="slow calls are repeated less, and one that takes a tenth of it is given up (default: 120)",
    )
    add(
        "--open-at",
        action="append",
        default=[],
        choices=MODES,
        metavar="MODE",
        help="repeatable (default: never and first-search)",
    )
    add("--dsh", metavar="VERSION|PATH", help="a harness version or executable")
    add_subject_options(add)
    add("--json", type=Path, metavar="FILE", help="write every sample")
    add("--plot", type=Path, metavar="FILE", help="write the growth plot as SVG")


def build_parser() -> argparse.ArgumentParser:
    description = "Checks a DeepSeek Harness session-search plugin or backend inside the real harness."
    parser = argparse.ArgumentParser(prog="dsh-conform", description=description, epilog=EXITS, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_arguments in (
        ("check", "run the gate", add_check),
        ("try", "call a tool on sample sessions, and see what the model sees", add_try),
        ("clauses", "show the contract", add_clauses),
        ("init", "write a config and a CI workflow for a subject", add_init),
        ("bench", "measure a subject on stores of growing size", add_bench),
    ):
        add_arguments(commands.add_parser(name, help=summary, description=summary, epilog=EXITS, allow_abbrev=False))
    return parser


def interrupt(*_: object) -> NoReturn:
    # Only once: a second signal must not cut the cleaning up short.
    for number in ending_signals():
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def ending_signals() -> list[int]:
    return [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    withdrawn = withdraw_reports(words)
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # Nor need Python look for any as it exits.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # Whatever else is installed has no say in how answers are parsed.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(words, argparse.Namespace(withdrawn=withdrawn))
    for number in ending_signals():
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, interrupt)
    failure: GateError
    module = "trying" if options.command == "try" else options.command
    try:
        return int(importlib.import_module(f"dsh_conformance.commands.{module}").run(options))
    except GateError as error:
        failure = error
    except KeyboardInterrupt:
        failure = NoVerdict("interrupted")
    except BrokenPipeError:  # The reader has gone, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return NoVerdict.exit_code
    except OSError as error:
        failure = NoVerdict(str(error))
    except Exception as error:  # Python's own exit code for this would be 1, which blames the subject.
        failure = NoVerdict(f"internal error: {error!r}")
        if os.environ.get("DSH_CONFORM_DEBUG"):
            raise
    print(complaint(failure), file=sys.stderr)
    return failure.exit_code
