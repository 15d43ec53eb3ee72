"""A real container engine that needs no registry: Podman in a network namespace, with images made of local files."""

import contextlib
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from dsh_conformance.harness.locating import find_runtime
from support import GATE, run

PYTHON_IMAGE = "localhost/dsh-conform-test-python"
REDIS_IMAGE = "localhost/dsh-conform-test-redis"
SETTINGS = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""
UNNEEDED = re.compile(
    r"/(site-packages|dist-packages|test|idlelib|tkinter|ensurepip|lib2to3|config-[^/]*)(/|$)|opt-\d\.pyc"
)


@dataclass
class Engine:
    enter: list  # Runs a command in the engine's network namespace.
    podman: list
    env: dict

    @property
    def gate(self):
        return [*self.enter, GATE]

    def containers(self):
        return run([*self.podman, "ps", "--all", "--quiet"], env=self.env).stdout.split()

    def import_image(self, name, programs, folders=(), libraries_of=()):
        """`programs` maps a command's name to its executable."""
        listed = run(["ldd", *programs.values(), *libraries_of]).stdout
        with tempfile.NamedTemporaryFile(suffix=".tar") as file:
            with tarfile.open(file.name, "w", dereference=True) as archive:
                for path in {*re.findall(r"(/\S+) \(0x", listed), *map(str, programs.values()), *map(str, folders)}:
                    archive.add(path, filter=lambda member: None if UNNEEDED.search(member.name) else member)
                for command, path in programs.items():
                    link = tarfile.TarInfo(f"usr/local/sbin/{command}")
                    link.type, link.linkname = tarfile.SYMTYPE, str(path)
                    archive.addfile(link)
            imported = run(
                [*self.podman, "import", "--change", "ENV PATH=/usr/local/sbin", file.name, name], env=self.env
            )
        assert imported.returncode == 0, imported.stderr


@contextlib.contextmanager
def running_engine():
    # Not pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="engine", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "containers.conf").write_text(SETTINGS)
        socket = folder / "socket"
        env = {
            "CONTAINERS_CONF": str(folder / "containers.conf"),
            "DOCKER_HOST": f"unix://{socket}",
        }
        places = [f"--{kind}={folder / kind}" for kind in ("root", "runroot", "tmpdir")]
        podman = ["podman", "--storage-driver=vfs", *places]
        serve = ["env", *(f"{key}={value}" for key, value in env.items()), *podman, "system", "service", "--time=0"]
        in_namespace = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        with subprocess.Popen([*in_namespace, *serve, env["DOCKER_HOST"]], stderr=subprocess.DEVNULL) as service:
            enter = ["nsenter", f"--target={service.pid}", "--net"]
            engine = Engine(enter, [*enter, *podman], env)
            try:
                while not socket.exists():
                    assert service.poll() is None, "podman did not start"
                    time.sleep(0.05)
                python = {"python3": Path(sys.executable).resolve()}
                dsh = find_runtime(None, folder).executable
                library = Path(sysconfig.get_path("stdlib")).resolve()  # Python looks for it beside its real path.
                engine.import_image(PYTHON_IMAGE, python, [library], libraries_of=[dsh])
                engine.import_image(REDIS_IMAGE, {"redis-server": shutil.which("redis-server")})
                yield engine
            finally:
                run([*engine.podman, "rm", "--all", "--force", "--time=0"], env=env)
                service.terminate()
