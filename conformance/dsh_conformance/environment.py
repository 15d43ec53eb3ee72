"""What a subject, and its package scripts, see of the caller's environment."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

lazy from platformdirs import user_cache_path

from dsh_conformance.errors import UsageError
from dsh_conformance.scratch import OWNER

# Users' homes have spaces and other scripts in their paths.
HOME = "my 主目录"
# Windows cannot start a process without most of these.
SYSTEM = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT")
# All that this process has passed on, so that an error is masked wherever it is raised.
SECRETS: set[str] = set()


def cache_folder() -> Path:
    return Path(os.environ.get("DSH_CONFORM_CACHE") or user_cache_path("dsh-conform")).absolute()


def inherited(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def passed_on(names: Iterable[str]) -> dict[str, str]:
    if unset := [name for name in names if name not in os.environ]:
        raise UsageError(f"pass_env names {', '.join(unset)}, which the environment does not set")
    SECRETS.update(inherited(names).values())
    return inherited(names)


def throwaway(folder: Path) -> dict[str, str]:
    """An environment whose home and temporary folders lie in `folder`."""
    home, temporary = folder / HOME, folder / "tmp"
    home.mkdir(parents=True, exist_ok=True)
    temporary.mkdir(exist_ok=True)
    return {
        OWNER: str(folder),
        "DSH_HOME": str(home / ".dsh"),
        "DSH_TELEMETRY_DISABLED": "1",
        "LANG": "C.UTF-8",
        **dict.fromkeys(("HOME", "USERPROFILE"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
    }


def host_programs() -> dict[str, str]:
    """Lets a process find this machine's programs. The gate's Python comes first: a shim needs the real home."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    return inherited(SYSTEM) | {"PATH": path}
