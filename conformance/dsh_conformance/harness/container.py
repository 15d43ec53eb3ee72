"""The dsh process in a container: no network, no privileges, and of this machine only the executable and its home."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from docker.errors import DockerException
from testcontainers.core.config import testcontainers_config
from testcontainers.core.container import DockerContainer
from testcontainers.core.docker_client import DockerClient

from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.output import Output
from dsh_conformance.harness.profile import Home
from dsh_conformance.scratch import container_labels

EXECUTABLE = "/opt/dsh-conform/dsh"
# A container that has already ended reports pid 0, which would stand for the whole machine.
NO_PROCESS = 2**31 - 1

# Ryuk is one more image to pull, and gets the engine's socket. The janitor in scratch.py does its work.
testcontainers_config.ryuk_disabled = True


@contextlib.contextmanager
def engine_errors(purpose: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError, RuntimeError) as error:
        hint = "It needs a running Docker or Podman engine; DOCKER_HOST names one."
        raise NoVerdict(f"cannot {purpose}. {hint}\n{error}") from error


def require_image(image: str) -> None:
    """Pulls an image that the engine lacks, so that the time does not count against the subject."""
    with engine_errors(f"get the image {image}"):
        client = DockerClient().client
        if not client.images.list(image):
            client.images.pull(image)


class ContainerProcess:
    def __init__(self, command: list[str], environment: dict[str, str], home: Home, image: str, scratch: Path) -> None:
        with engine_errors(f"run the harness in {image}"):
            container = DockerContainer(image)
            # On a rootless engine, the container's root is the user already.
            rootless = "rootless" in str(container.get_docker_client().client.info().get("SecurityOptions"))
            container.with_kwargs(
                entrypoint=[EXECUTABLE, *command[1:]],
                working_dir=str(home.workspace),
                user="0:0" if rootless else f"{os.getuid()}:{os.getgid()}",
                network_mode="none",
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                labels=container_labels(scratch),
            )
            container.with_envs(**environment)
            container.with_volume_mapping(str(Path(command[0]).resolve()), EXECUTABLE, "ro")
            container.with_volume_mapping(str(home.root), str(home.root), "rw")
            self._container = container.start().get_wrapped_container()
            self._container.reload()
            self.pid = int(self._container.attrs["State"]["Pid"]) or NO_PROCESS
        self.stdout, self.stderr = Output(self._follow(stdout=True)), Output(self._follow(stdout=False))

    def _follow(self, stdout: bool) -> Iterator[bytes]:
        # Lazily and with no time-out: Podman sends not even the response's headers before the first output.
        api = DockerClient(timeout=None).client.api
        yield from api.logs(str(self._container.id), stream=True, follow=True, stdout=stdout, stderr=not stdout)

    def exit_code(self) -> int | None:
        with engine_errors("ask the engine about the harness"):
            self._container.reload()
        state = self._container.attrs["State"]
        return None if state["Running"] else int(state["ExitCode"])

    def kill(self) -> None:
        with contextlib.suppress(DockerException, OSError):
            self._container.kill()
        with contextlib.suppress(DockerException, OSError):
            self._container.remove(force=True, v=True)
