import contextlib
import os
import shutil
import sys

import pytest

from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from engine import running_engine
from subjects.variants import HERE
from support import run


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


@pytest.fixture(scope="session")
def git():
    need("git")


@pytest.fixture(scope="session")
def npm(git):
    need("npm")


@pytest.fixture(scope="session")
def pnpm(npm):
    need("pnpm")


@pytest.fixture(scope="session")
def other_managers(npm):
    need("yarn", "bun")


@pytest.fixture(scope="session")
def mise(npm):
    need("mise")
    return shutil.which("mise")


@pytest.fixture(scope="session")
def linux_root():
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("needs root on Linux, to make namespaces")
    need("unshare", "nsenter", "ip", "setpriv")


@pytest.fixture(scope="session")
def chromium():
    need("chromium")
    return shutil.which("chromium")


@pytest.fixture(scope="session")
def actionlint(git):
    need("actionlint")


@pytest.fixture(scope="session")
def engine(linux_root):
    need("podman", "runc", "redis-server")
    with running_engine() as started:
        yield started


@pytest.fixture(scope="session")
def redis_client(npm, tmp_path_factory):
    """The storage subject's node_modules. The engine's network namespace reaches no registry."""
    folder = tmp_path_factory.mktemp("redis-client")
    shutil.copy(HERE / "storage" / "package.json", folder)
    installed = run(["npm", "install", "--legacy-peer-deps", "--no-package-lock", "--no-audit"], cwd=folder)
    assert installed.returncode == 0, installed.stderr
    return folder / "node_modules"


@pytest.fixture
def mount():
    """Boots the reference plugin with some options, and gives its driver."""
    with contextlib.ExitStack() as stack:

        def boot(open_at="never", dsh=None, profile="small", **options):
            scratch = stack.enter_context(scratch_folder())
            subject = prepare(None, Config(options=options), scratch)
            setup = Setup(find_runtime(dsh, scratch), subject, scratch, open_at=open_at, profile=profile)
            return Plugin(stack.enter_context(contextlib.closing(Rig(setup, Host()))))

        yield boot
