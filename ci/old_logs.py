"""Has the older harnesses write dsh_fixtures/old_logs.json. Run it after changing `old_session`."""

import base64
import contextlib
import json
from dataclasses import asdict

from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.world import World
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.model import stock_subject
from dsh_fixtures.old_logs import FILE, OldLog, old_session

OLDER_VERSIONS = ("0.1.2rc1", "0.1.5rc1")


def written_by(version: str) -> OldLog:
    with scratch_folder() as scratch:
        setup = Setup(find_runtime(version, scratch), stock_subject(), scratch)
        with contextlib.closing(Rig(setup, Host())) as rig:
            world, log_format = World(rig), rig.dialect.log_format
            session, session_id = old_session(log_format), f"written-by-{version}"
            world.use_id(session.name, session_id)
            world.seed([session])
            path = world.log_path(session.name)
            content = base64.b64encode(path.read_bytes()).decode()
            return OldLog(log_format, session_id, path.relative_to(rig.harness.home.store).as_posix(), content)


if __name__ == "__main__":
    logs = [asdict(written_by(version)) for version in OLDER_VERSIONS]
    FILE.write_text(json.dumps(logs, indent=2) + "\n", encoding="utf-8")
