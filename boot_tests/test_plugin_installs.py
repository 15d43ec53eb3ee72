"""Each way to install the reference plugin gives a harness that has its tools."""

import json
import os

import pytest

from dsh_conformance.environment import HOME, host_programs, inherited, throwaway
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import small_profile
from support import BIN, VERSIONS, run, snapshot

TOOLS = ["agent_session_list", "agent_session_read", "agent_session_search"]
PRINT_TOOLS = """export const apply = (ctx) => void ctx.get('appReady').onReady(() => {
  console.log(ctx.get('tools').schemas().map(({ name }) => name).sort().join(' '))
  process.exit(0)
})"""


class Profile:
    """A small profile of a user's own, which prints its tools and exits."""

    def __init__(self, folder):
        self.env = dict.fromkeys(os.environ) | host_programs() | throwaway(folder) | inherited(["NODE_EXTRA_CA_CERTS"])
        self.dsh = find_runtime(None, folder).executable
        self.folder = folder / HOME / ".dsh" / "profiles" / "mine"
        self.folder.mkdir(parents=True)
        rows = small_profile(folder / "store")
        (self.folder / "print.mjs").write_text(PRINT_TOOLS)
        (self.folder / "cordis.patch.yml").write_text(
            json.dumps([{"insert": [*rows, {"id": "print", "name": "./print.mjs"}]}])
        )
        (self.folder / "package.json").write_text('{\n\t"name": "mine",\n\t"dsh": {"profile": {"bundles": []}}\n}')
        (self.folder / "pnpm-workspace.yaml").write_text(
            "packages: [.]\nnodeLinker: hoisted\nautoInstallPeers: false\n"
        )

    def run(self, *command):
        finished = run(command, env=self.env, cwd=self.folder.parent)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    def tools(self, *flags):
        return self.run(self.dsh, "--profile", "mine", *flags).split()


@pytest.fixture
def profile(tmp_path):
    return Profile(tmp_path)


@pytest.fixture
def bundle(profile, tmp_path):
    profile.run(BIN / "dsh-session-search", "bundle", tmp_path / "the bundle")
    return tmp_path / "the bundle"


@pytest.fixture(scope="session", params=["10.18.0", "12"])
def pnpm(npm, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("pnpm")
    assert run(["npm", "install", "--prefix", folder, "--no-audit", f"pnpm@{request.param}"]).returncode == 0
    return folder / "node_modules" / ".bin"


@pytest.mark.parametrize("version", VERSIONS)
def test_install_and_uninstall(version, profile, tmp_path):
    profile.dsh = find_runtime(version, tmp_path).executable
    assert profile.tools() == []
    before = snapshot(profile.folder)
    profile.run(BIN / "dsh-session-search", "install", "--profile", "mine")
    profile.env["PATH"] = ""  # It remembers the Python that installed it.
    assert profile.tools() == TOOLS
    profile.run(BIN / "dsh-session-search", "uninstall", "--profile", "mine")
    assert snapshot(profile.folder) == before


def test_a_one_off_patch(profile, bundle):
    assert profile.tools("--patch", bundle / "cordis.patch.yml") == TOOLS
    assert profile.tools() == []


def test_dsh_plugin_add(profile, bundle, pnpm):
    profile.env["PATH"] = str(pnpm) + os.pathsep + profile.env["PATH"]
    profile.run(profile.dsh, "plugin", "--profile", "mine", "add", bundle)
    assert profile.tools() == TOOLS


def test_an_install_survives_pnpm_adding_another_package(profile, pnpm, tmp_path):
    profile.env["PATH"] = str(pnpm) + os.pathsep + profile.env["PATH"]
    profile.run(BIN / "dsh-session-search", "install", "--profile", "mine")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "package.json").write_text('{"name": "other", "version": "1.0.0"}')
    profile.run(profile.dsh, "plugin", "--profile", "mine", "add", tmp_path / "other")
    assert profile.tools() == TOOLS
