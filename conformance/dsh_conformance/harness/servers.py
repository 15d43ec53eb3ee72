"""Starts the servers that a subject declares, and waits until they are ready."""

import contextlib
import socket
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

lazy from testcontainers.core.container import DockerContainer

from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.relay import Address
from dsh_conformance.scratch import container_labels
from dsh_conformance.subject.config import Server
lazy from dsh_conformance.harness.container import engine_errors

READY_TIMEOUT_SECONDS = 120


@contextlib.contextmanager
def running(servers: Mapping[str, Server], scratch: Path) -> Iterator[dict[str, Address]]:
    with contextlib.ExitStack() as stack:
        yield {
            name: existing(name, server.address)
            if server.address
            else stack.enter_context(start(name, server, scratch))
            for name, server in servers.items()
        }


def existing(name: str, address: str) -> Address:
    host, _, port = address.rpartition(":")
    found = (host.strip("[]"), int(port))
    if not answers(found):
        raise NoVerdict(f"the server {name!r} does not answer at {address}")
    return found


@contextlib.contextmanager
def start(name: str, server: Server, scratch: Path) -> Iterator[Address]:
    assert server.image and server.port
    with engine_errors(f"start the server {name!r} from {server.image}"):
        container = DockerContainer(server.image, env=server.environment)
        if server.command:
            container.with_command(server.command)
        # On loopback only: the server has a throwaway password, or none.
        container.ports[f"{server.port}/tcp"] = ("127.0.0.1", None)  # type: ignore[assignment]
        container.with_kwargs(labels=container_labels(scratch)).start()
        wrapped = container.get_wrapped_container()
        deadline = time.monotonic() + READY_TIMEOUT_SECONDS
        while True:
            wrapped.reload()
            log = wrapped.logs().decode(errors="replace")
            if wrapped.status in ("exited", "dead", "stopped") or time.monotonic() > deadline:
                raise NoVerdict(f"the server {name!r} did not become ready ({wrapped.status}):\n{log[-1000:]}")
            if wrapped.status == "running" and (server.ready_log or "") in log:
                address = ("127.0.0.1", int(container.get_exposed_port(server.port)))
                if answers(address):
                    break
            time.sleep(0.1)
    try:
        yield address
    finally:
        with engine_errors(f"remove the server {name!r}"):
            container.stop()


def answers(address: Address) -> bool:
    """An engine's proxy accepts a connection before the server listens, and then drops it."""
    try:
        with socket.create_connection(address, timeout=5) as connection:
            connection.settimeout(0.2)
            with contextlib.suppress(TimeoutError):
                return connection.recv(1) != b""
            return True
    except OSError, OverflowError:
        return False
