"""Runs each mutant once in a test session, whichever tests and processes ask for it."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock

from dsh_conformance.contract.registry import clause_of
from dsh_conformance.report.record import Record
from dsh_conformance.run.pool import SHUT_OUT
from mutation.sites import Site
from subjects.variants import Mutant


@dataclass(frozen=True)
class Trial:
    record: Record
    fired: set[Site]

    def __repr__(self) -> str:
        lines = [
            f"{result.status} {result.clause} {result.open_at}: {message}"
            for result in self.record.results
            for message in [breach.message for breach in result.breaches] or [result.message]
        ]
        return "\n".join([*self.record.errors, *lines])


def arguments_for(mutant: Mutant) -> list[str]:
    modes = mutant.open_at or clause_of(mutant.clause).open_at[:1] or ["never"]
    only = [f"--only={clause}" for clause in (mutant.clause, mutant.spares) if clause]
    extent = [*only, *(f"--open-at={mode}" for mode in modes)]
    return [*extent, "--strict", "--timeout", "6", *([] if mutant.pack else ["--no-pack"])]


class Trials:
    """`folder` is shared by the session's processes. `enter` is a command that runs the gate somewhere else."""

    def __init__(
        self,
        folder: Path,
        enter: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        node_modules: Path | None = None,
    ) -> None:
        self._folder, self._enter, self._env, self._node_modules = folder, enter, dict(env or {}), node_modules
        self._gate: subprocess.Popen[str] | None = None

    def of(self, mutant: Mutant) -> Trial:
        stem = mutant.name.replace("/", "+")
        kept = self._folder / f"{stem}.json"
        with FileLock(self._folder / f"{stem}.lock"):
            if not kept.exists():
                kept.write_text(self._run(mutant), encoding="utf-8")
        answer = json.loads(kept.read_text(encoding="utf-8"))
        return Trial(Record.model_validate(answer["record"]), {Site(*site) for site in answer["fired"]})

    def close(self) -> None:
        if self._gate:
            self._gate.communicate()
        self._gate = None

    def _run(self, mutant: Mutant) -> str:
        subject = mutant.build(Path(mkdtemp(dir=self._folder)) / "subject")
        if self._node_modules:
            (subject / "node_modules").symlink_to(self._node_modules)
        gate = self._gate = self._gate or self._start()
        print(json.dumps([str(subject), *arguments_for(mutant)]), file=gate.stdin, flush=True)
        if not (answer := gate.stdout.readline()):
            self.close()
            raise RuntimeError(f"the gate ended during {mutant.name}; see its stderr")
        return answer

    def _start(self) -> subprocess.Popen[str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SHUT_OUT)}
        paths = [str(Path(__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        own = {"PYTHONPATH": os.pathsep.join(paths), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.Popen(
            [*self._enter, sys.executable, "-P", "-m", "mutation.traced_gate"],
            cwd=mkdtemp(dir=self._folder),
            env=inherited | own | self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
