"""One running harness. All time-outs are kept here: nothing inside dsh can end a subject that blocks its thread."""

import contextlib
import copy
import json
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

from dsh_conformance.environment import passed_on, throwaway
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.channel import Channel, ChannelClosed
from dsh_conformance.harness.dialect import WATCHED
from dsh_conformance.harness.output import MARK
from dsh_conformance.harness.probe import Probe, Ticket
from dsh_conformance.harness.process import LocalProcess, Process, family, memory_of
from dsh_conformance.harness.profile import PROBE, PROFILE, Home, Setup, last_layer, size_and_time, write_profile
from dsh_conformance.harness.relay import Address, Relay, reserve_port
from dsh_conformance.harness.scripted_model import script
from dsh_conformance.harness.shipped import SHIPPED
from dsh_conformance.modes import Mode
from dsh_conformance.scratch import OWNER, remove_folder
from dsh_conformance.subject.config import Config, with_addresses
from dsh_fixtures.values import Json
lazy from dsh_conformance.harness.container import ContainerProcess

MOST_MEMORY = 2 * 2**30
# The gate's own requests, such as seeding, are not held to a short --timeout.
LEAST_OWN_TIMEOUT = 10.0
# Not UTC, and not a whole hour from it, so that a local time which is taken for UTC shows.
TIME_ZONE = "Asia/Kathmandu"
# dsh makes a new Zstandard context for each log that it lists or reads. V8 13.6 answers that with one full collection
# after another, and glibc by handing the pages back each time. Together they cost a quarter of a run.
V8_FLAGS = {"13.6": ["--external-memory-accounted-in-global-limit"]}
TUNING = {
    "MALLOC_TRIM_THRESHOLD_": str(2**24),
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "NODE_OPTIONS": "--max-semi-space-size=4",  # Wins back the memory that the others cost.
}


@dataclass(frozen=True)
class Host:
    """Where and how patiently a harness runs."""

    timeout: float = 30
    image: str | None = None
    servers: Mapping[str, Address] = field(default_factory=dict)
    is_tuned: bool = True  # It frees memory less eagerly, which shows in nothing but time.


class HarnessDown(BaseException):
    """The harness crashed, hung or ran wild, and was ended.

    Not an Exception, so that Hypothesis does not try to shrink it, at one time-out for each try.
    """

    def __init__(self, happening: str, during: str, stderr: str, hung: bool) -> None:
        super().__init__(f"the harness {happening} during {during}")
        self.stderr = stderr
        self.hung = hung


class ProbeFailed(NoVerdict):
    """The harness refused one of the gate's own requests."""

    def __init__(self, during: str, cause: str) -> None:
        super().__init__(f"the gate could not drive the harness: {during} failed: {cause}")
        self.cause = cause


class Harness:
    process: Process

    def __init__(self, setup: Setup, host: Host) -> None:
        self.setup = setup
        self.host = host
        self.home = Home(Path(mkdtemp(dir=setup.scratch, prefix="h")))
        self.is_up = False
        self.probe = Probe(self)
        model_port, self._reserved = reserve_port()
        self._marks = 0

        def socket_file(name: str) -> Path | None:
            return self.home.root / f"{name}.sock" if host.image else None

        self._channel = Channel(socket_file("probe"))
        numbered = list(enumerate(host.servers.items()))
        self.relays = {name: Relay(address, socket_file(str(number))) for number, (name, address) in numbered}
        ports = {name: relay.port for name, relay in self.relays.items()}
        tunnels = [{"port": ports[name], "path": str(socket_file(str(n)))} for n, (name, _) in numbered if host.image]
        probe = {"address": self._channel.address, "token": self._channel.token, "tunnels": tunnels, "watched": WATCHED}
        probe |= {"addons": str(self.home.addons), "model": {"port": model_port, "replies": script()}}
        # A link would let a subject in a container write to pnpm's store.
        write_profile(setup, self.home, probe, ports, shares_code=not host.image)
        self.prepared_files = self.home.files()
        self.own_files = self.home.own_files

        config = setup.subject.config if setup.subject else Config()
        declared = {name: str(value) for name, value in with_addresses(config.env, ports).items()}
        model = {"DEEPSEEK_BASE_URL": f"http://127.0.0.1:{model_port}", "DEEPSEEK_API_KEY": "scripted"}
        defaults = {"TZ": TIME_ZONE} | (TUNING if host.is_tuned else {})
        self._environment = defaults | passed_on(config.pass_env) | declared | throwaway(self.home.root) | model

    def hold(self) -> Self:
        """Begins the boot, which stops short of the subject's code until `start`."""
        home, options = self.home, self._environment.get("NODE_OPTIONS", "")
        hold = {"marker": str(home.hold_marker), "packages": str(home.packages), "nodeOptions": options}
        preload = json.dumps(str(home.packages / PROBE / "hold.cjs"), ensure_ascii=False)
        home.hold_marker.touch()
        self._launch({"DSH_CONFORM_HOLD": json.dumps(hold), "NODE_OPTIONS": f"{options} --require {preload}"})
        return self

    @property
    def is_waiting(self) -> bool:
        """Whether the boot has come to its hold. A launcher that sets NODE_OPTIONS anew takes the hold away."""
        return self.home.hold_marker.stat().st_size > 0

    def take_edits(self, names: Sequence[str]) -> None:
        """Brings these files of the subject up to date, while the boot is waiting."""
        subject = self.setup.subject
        if subject and subject.folder:
            for name in names:
                path = str(self.home.packages / subject.manifest.name / name)
                shutil.copy2(subject.folder / name, path)
                self.prepared_files[path] = size_and_time(path)

    def start(self) -> None:
        """Returns when the loader has settled. After `stop`, it starts a new process on the same home."""
        if self.is_up:
            self.home.hold_marker.unlink()
        else:
            self._launch({})
        self._guarded(Ticket(0, "start-up", self.own_timeout), self._channel.accept)
        self.probe.await_loader(V8_FLAGS if self.host.is_tuned else {})

    def _launch(self, variables: dict[str, str]) -> None:
        environment = self._environment | variables
        command = [*self.setup.runtime.command, "--profile", PROFILE]
        command += SHIPPED[self.setup.profile].arguments if self.setup.profile in SHIPPED else ()
        if self.host.image and self.setup.runtime.node:
            raise NoVerdict(f"--container needs a harness that has a wheel, and {self.setup.runtime.label} has none")
        if self.host.image:
            self.process = ContainerProcess(command, environment, self.home, self.host.image, self.setup.scratch)
        else:
            self.process = LocalProcess(command, environment, self.home)
        self.is_up, self._marks = True, 0

    @contextlib.contextmanager
    def second_process(self) -> Iterator[Harness]:
        """Another dsh on the same home and servers, as when a user has two open. It is yet to be started."""
        second = copy.copy(self)
        second.is_up, second.probe = False, Probe(second)
        second._channel = channel = Channel(self.home.root / "second.sock" if self.host.image else None)
        probe = {"address": channel.address, "token": channel.token, "model": {"port": 0, "replies": script()}}
        own = {"DSH_CONFORM_PROBE": json.dumps(probe), OWNER: str(self.home.root / "second")}
        second._environment = self._environment | own
        try:
            yield second
        finally:
            second.stop()
            channel.close()

    def send(self, operation: str, arguments: Json, label: str, timeout: float | None = None) -> Ticket:
        ticket = Ticket(0, label, timeout or self.host.timeout)
        number = self._guarded(ticket, lambda watchdog: self._channel.send(operation, arguments, watchdog))
        return Ticket(number, label, ticket.timeout)

    @contextlib.contextmanager
    def at_once(self) -> Iterator[None]:
        """The requests sent in here begin in one turn of the event loop, however busy the machine is."""
        self._channel.is_corked = True
        try:
            yield
        finally:
            self._channel.is_corked = False

    def wait(self, ticket: Ticket) -> Any:
        reply = self._guarded(ticket, lambda watchdog: self._channel.receive(ticket.number, watchdog))
        if "failure" in reply:
            raise ProbeFailed(ticket.label, reply["failure"])
        return reply.get("value")

    def is_answered(self, ticket: Ticket) -> bool:
        """Whether the reply had come by the time of the last request."""
        return self._channel.has_reply(ticket.number)

    def flush_output(self) -> None:
        """Waits until all that the harness has written so far is in `process.stdout` and `process.stderr`."""
        self.probe.mark_streams(MARK)
        self._marks += 1
        for stream in (self.process.stdout, self.process.stderr):
            stream.wait(self.own_timeout, self._marks)

    def keep_mode(self, open_at: Mode | None) -> None:
        """Makes a change of mode in the running process hold for the next one too."""
        if open_at != self.setup.open_at:
            self.setup = replace(self.setup, open_at=open_at)
            layer = last_layer(self.setup, self.home, {name: relay.port for name, relay in self.relays.items()})
            self.probe.write_file(patch := self.home.profile / "cordis.patch.yml", json.dumps(layer).encode())
            self.own_files.append(str(patch))

    def stop(self) -> None:
        if self.is_up:
            self.is_up = False
            self.process.kill()
            self._channel.hang_up()

    def close(self) -> None:
        self.stop()
        self._channel.close()
        self._reserved.close()
        for relay in self.relays.values():
            relay.close()
        remove_folder(self.home.root)

    @property
    def own_timeout(self) -> float:
        return max(self.host.timeout, LEAST_OWN_TIMEOUT)

    def _guarded(self, ticket: Ticket, wait: Callable[[Callable[[], None]], Any]) -> Any:
        deadline = time.monotonic() + ticket.timeout

        def watchdog() -> None:
            if self.process.exit_code() is not None:
                raise ChannelClosed
            if memory_of(family(self.process.pid)) > MOST_MEMORY:
                raise ChannelClosed(f"took more than {MOST_MEMORY // 2**30} GiB of memory")
            if time.monotonic() > deadline:
                raise self._down(f"gave no answer for {ticket.timeout:g} s", ticket, hung=True)

        try:
            return wait(watchdog)
        except ChannelClosed as closed:
            raise self._down(str(closed) or self._how_it_ended(), ticket, hung=False) from None

    def _how_it_ended(self) -> str:
        # The harness disposes of its plugins, the probe too, before it says why it exits.
        self._channel.hang_up()  # A half-open socket would keep it running.
        deadline = time.monotonic() + 3
        while self.is_up and time.monotonic() < deadline:
            if (code := self.process.exit_code()) is not None:
                return f"exited with code {code}" if code >= 0 else f"was ended by signal {-code}"
            time.sleep(0.01)
        return "shut down"

    def _down(self, happening: str, ticket: Ticket, hung: bool) -> HarnessDown:
        if not hung:
            self.process.stderr.wait(0.5)
        self.stop()
        self.process.stderr.wait(1)
        return HarnessDown(happening, ticket.label, self.process.stderr.text, hung)
