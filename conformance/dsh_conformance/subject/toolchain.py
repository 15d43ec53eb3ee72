"""Runs the user's Node and package managers, with a throwaway home and none of the caller's secrets."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from dsh_conformance.environment import host_programs, inherited, throwaway
from dsh_conformance.errors import NoVerdict
from dsh_conformance.scratch import OWNER
from dsh_conformance.subject.workspace import link

TIMEOUT_SECONDS = 600
# Set for every package script, so that a gate which one of them starts can tell.
IN_PACK_SCRIPT = "DSH_CONFORM_PACKING"
# What it takes to find the registry. Tokens are not here: they stay in .npmrc, or go through pass_env.
SETTINGS = ("REGISTRY", "CAFILE", "OFFLINE", "PREFER_OFFLINE", "FETCH_RETRIES")
NETWORK = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "COREPACK_NPM_REGISTRY"),
    *(f"{manager}_CONFIG_{setting}" for manager in ("NPM", "PNPM") for setting in SETTINGS),
)
TRUST = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO")
# Where package managers keep their settings and their own versions: by variable, and by default.
PLACES = ("VOLTA_HOME", "COREPACK_HOME", "PNPM_HOME", "APPDATA", "LOCALAPPDATA")
XDG = {"XDG_CONFIG_HOME": ".config", "XDG_CACHE_HOME": ".cache", "XDG_DATA_HOME": ".local/share"}
IN_HOME = (
    *(".config/pnpm", ".cache/pnpm", ".local/share/pnpm", ".cache/node/corepack", ".yarn/berry"),
    *("Library/Preferences/pnpm", "Library/Caches/pnpm", "Library/pnpm"),
)
WHERE = "JSON.stringify([process.execPath,process.env.PATH])"


class Toolchain:
    def __init__(self, scratch: Path, project: Path | None = None, passed_on: dict[str, str] | None = None) -> None:
        """A version manager picks the versions that it would pick in the folder `project`."""
        self._scratch = scratch
        self._project = project or scratch
        self._passed_on = passed_on or {}
        scratch.mkdir(parents=True, exist_ok=True)

    def find(self, program: str) -> str | None:
        return shutil.which(program, path=self._path)

    def run(self, program: str, *arguments: str, cwd: Path, purpose: str) -> str:
        """Returns the last line of its output."""
        executable = self.find(program)
        if executable is None:
            raise NoVerdict(f"{program} is needed to {purpose}, and is not on PATH")
        log = self._scratch / "output.log"
        # A file, not a pipe: a script's leftover child would hold a pipe open.
        with log.open("wb") as output:
            try:
                finished = subprocess.run(
                    [executable, *arguments],
                    cwd=cwd,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=TIMEOUT_SECONDS,
                )
            except subprocess.TimeoutExpired as error:
                raise NoVerdict(f"{program} did not {purpose} within {TIMEOUT_SECONDS} s") from error
        with log.open("rb") as output:
            output.seek(max(0, log.stat().st_size - 20_000))
            lines = output.read().decode(errors="replace").strip().splitlines()
        if finished.returncode:
            raise NoVerdict("\n".join([f"{program} could not {purpose}:", *lines[-15:]]))
        return lines[-1] if lines else ""

    @cached_property
    def _path(self) -> str:
        """A shim needs the real home and the project's folder. So it is asked once, with both, what it stands for."""
        path = self._behind_shim(os.environ.get("PATH", os.defpath), "node", "-p", WHERE)
        if Path(shutil.which("pnpm", path=path) or "").parent.name == "shims":  # Installed apart from Node.
            (self._scratch / "package.json").write_text("{}", encoding="utf-8")
            path = self._behind_shim(path, "pnpm", "--dir", str(self._scratch), "exec", "node", "-p", WHERE)
        return os.pathsep.join([str(Path(sys.executable).parent), path])

    def _behind_shim(self, path: str, program: str, *arguments: str) -> str:
        with contextlib.suppress(OSError, ValueError, IndexError, subprocess.TimeoutExpired):  # Its use will say why.
            finished = subprocess.run(
                [shutil.which(program, path=path) or program, *arguments],
                cwd=self._project,
                env=os.environ | {"PATH": path, OWNER: str(self._scratch)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
            node, path = json.loads(finished.stdout.splitlines()[-1])
            if not Path(shutil.which("node", path=path) or node).samefile(node):
                return os.pathsep.join([str(Path(node).parent), path])
        return path

    @cached_property
    def _environment(self) -> dict[str, str]:
        def setting(name: str, default: Path) -> str:
            return os.environ.get(name.upper()) or os.environ.get(name) or str(default)

        own = throwaway(self._scratch)
        for name in IN_HOME:
            moved = (
                Path(place, name.removeprefix(f"{XDG[key]}/"))
                for key, place in inherited(XDG).items()
                if name.startswith(XDG[key])
            )
            if os.path.isdir(real := next(moved, Path.home() / name)):  # noqa: PTH112
                link(real, Path(own["HOME"], name))
        cache = Path(os.environ["LOCALAPPDATA"], "npm-cache") if os.name == "nt" else Path.home() / ".npm"
        settings = {
            "PATH": self._path,
            IN_PACK_SCRIPT: "1",
            "npm_config_userconfig": setting("npm_config_userconfig", Path.home() / ".npmrc"),
            "npm_config_cache": setting("npm_config_cache", cache),
            "NODE_DISABLE_COMPILE_CACHE": "1",  # npm would write one to the throwaway folder.
            "npm_config_logs_max": "0",
            "npm_config_update_notifier": "false",
            "pnpm_config_update_notifier": "false",
            # Else `pnpm run` in a script would install into the copy, and through its links into the user's folders.
            "pnpm_config_verify_deps_before_run": "false",
            "GIT_CONFIG_GLOBAL": setting("GIT_CONFIG_GLOBAL", Path.home() / ".gitconfig"),
            "GIT_TERMINAL_PROMPT": "0",
        }
        needs = inherited([*NETWORK, *map(str.lower, NETWORK), *TRUST, *PLACES])
        return host_programs() | needs | self._passed_on | own | settings
