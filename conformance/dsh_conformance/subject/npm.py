"""Packs and installs a subject with the user's npm."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from dsh_conformance.environment import host_programs, inherited, throwaway
from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, Manifest
from dsh_conformance.subject.workspace import copy_for_building

TIMEOUT_SECONDS = 600
PACK_SCRIPTS = ("prepack", "prepare", "postpack")
# What npm needs to find its registry and its Node. Tokens are not here: they stay in .npmrc, or go through pass_env.
NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_CAFILE", "NPM_CONFIG_OFFLINE")
RETRIES = ("NPM_CONFIG_FETCH_RETRIES", "NPM_CONFIG_PREFER_OFFLINE")
TRUST = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO")
NODE_MANAGERS = ("VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "NODENV_ROOT")
# Before this version `npm pack --ignore-scripts` still ran `prepare`.
FIRST_TO_IGNORE_SCRIPTS = 11


class Npm:
    def __init__(self, scratch: Path, passed_on: dict[str, str], run_scripts: bool) -> None:
        self._scratch = scratch / "npm"
        self._passed_on = passed_on
        self._run_scripts = run_scripts

    def pack_folder(self, folder: Path, manifest: Manifest) -> Path:
        scripts = [name for name in PACK_SCRIPTS if name in manifest.scripts]
        if scripts and not self._run_scripts:
            raise UsageError(
                f"--container runs no package script on this machine, and the subject has {scripts[0]!r}. "
                "Give it a tarball, or a built folder with --no-pack"
            )
        # Without scripts, npm only reads the folder.
        return self.pack(str(copy_for_building(folder, self._scratch / "source") if scripts else folder))

    def pack(self, spec: str) -> Path:
        packed = self._scratch / "packed"
        packed.mkdir(parents=True)
        self._run("pack", "--allow-git=all", "--", spec, cwd=packed, purpose="pack the subject")
        tarballs = list(packed.glob("*.tgz"))
        if len(tarballs) != 1:
            raise NoVerdict(f"npm pack made {len(tarballs)} tarballs of {spec}, not one")
        return tarballs[0]

    def install_dependencies(self, folder: Path, manifest: Manifest) -> None:
        """Installs what a user's install would. Harness packages are left to the harness, which blocks all scripts."""
        needed = {
            "dependencies": without_harness(manifest.dependencies),
            "optionalDependencies": without_harness(manifest.optional_dependencies),
        }
        if not any(needed.values()):
            return
        path = folder / "package.json"
        original = path.read_bytes()
        for_users = (
            json.loads(original)
            | needed
            | {"devDependencies": {}, "peerDependencies": {}, "workspaces": [], "scripts": {}}
        )
        path.write_text(json.dumps(for_users), encoding="utf-8")
        (folder / ".npmrc").unlink(missing_ok=True)  # An install ignores a dependency's settings.
        flags = (
            "--prefix",
            str(folder),
            "--legacy-peer-deps",
            "--no-package-lock",
            "--no-audit",
            "--no-fund",
            "--ignore-scripts",
        )
        self._run("install", *flags, cwd=folder, purpose="install the subject's dependencies")
        path.write_bytes(original)

    def _run(self, *arguments: str, cwd: Path, purpose: str) -> str:
        npm = shutil.which("npm")
        if npm is None:
            raise NoVerdict(f"npm is needed to {purpose}, and is not on PATH. Install Node.js, or use --no-pack")
        if not self._run_scripts and arguments != ("--version",):
            version = self._run("--version", cwd=cwd, purpose=purpose)
            if int(version.split(".")[0]) < FIRST_TO_IGNORE_SCRIPTS:
                raise NoVerdict(f"--container needs npm {FIRST_TO_IGNORE_SCRIPTS}: {version} cannot keep scripts off")
        environment = self._environment()
        log = self._scratch / "output.log"
        # A file, not a pipe: a script's leftover child would hold a pipe open.
        with log.open("wb") as output:
            try:
                finished = subprocess.run(
                    [npm, *arguments],
                    cwd=cwd,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=TIMEOUT_SECONDS,
                )
            except subprocess.TimeoutExpired as error:
                raise NoVerdict(f"npm did not {purpose} within {TIMEOUT_SECONDS} s") from error
        with log.open("rb") as output:
            output.seek(max(0, log.stat().st_size - 20_000))
            lines = output.read().decode(errors="replace").strip().splitlines()
        if finished.returncode:
            raise NoVerdict("\n".join([f"npm could not {purpose}:", *lines[-15:]]))
        return lines[-1] if lines else ""

    def _environment(self) -> dict[str, str]:
        def setting(name: str, default: Path) -> str:
            return os.environ.get(name.upper()) or os.environ.get(name) or str(default)

        cache = Path(os.environ["LOCALAPPDATA"], "npm-cache") if os.name == "nt" else Path.home() / ".npm"
        settings = {
            "npm_config_userconfig": setting("npm_config_userconfig", Path.home() / ".npmrc"),
            "npm_config_cache": setting("npm_config_cache", cache),
            "npm_config_logs_max": "0",
            "npm_config_update_notifier": "false",
            "GIT_CONFIG_GLOBAL": setting("GIT_CONFIG_GLOBAL", Path.home() / ".gitconfig"),
            "GIT_TERMINAL_PROMPT": "0",
        }
        no_scripts = {} if self._run_scripts else {"npm_config_ignore_scripts": "true"}
        needs = inherited([*NETWORK, *RETRIES, *map(str.lower, NETWORK + RETRIES), *TRUST, *NODE_MANAGERS])
        return host_programs() | needs | self._passed_on | throwaway(self._scratch) | settings | no_scripts


def without_harness(dependencies: dict[str, str]) -> dict[str, str]:
    return {name: wanted for name, wanted in dependencies.items() if not HARNESS_PACKAGE.match(name)}
