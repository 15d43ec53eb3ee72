"""Measures how well the reference plugin ranks, in the real harness: `python ci/relevance.py DATA`.

DATA is JSON, plain or gzipped: {"sessions": {name: [message]}, "questions": [{"question": text, "sessions": [name]}]}.
All sessions go into one store. A name's part before "-" is its group, which gets a row of its own.
"""

import argparse
import contextlib
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field

from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.prepare import prepare
from dsh_fixtures.corpus import stored


class Question(BaseModel):
    question: str
    sessions: list[str] = Field(min_length=1)


class Data(BaseModel):
    sessions: dict[str, list[str]]
    questions: list[Question] = Field(min_length=1)


def load(path: Path) -> Data:
    content = path.read_bytes()
    return Data.model_validate(json.loads(gzip.decompress(content) if path.suffix == ".gz" else content))


@contextlib.contextmanager
def reference_plugin() -> Iterator[Plugin]:
    with scratch_folder() as scratch:
        setup = Setup(find_runtime(None, scratch), prepare(None, Config(), scratch), scratch, open_at="never")
        with contextlib.closing(Rig(setup, Host())) as rig:
            yield Plugin(rig)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    path = parser.parse_args().data
    try:
        data = load(path)
    except (OSError, ValueError) as error:
        parser.error(f"cannot use {path}: {error}")

    outcomes = defaultdict(list)
    with reference_plugin() as plugin:
        plugin.given(*(stored(name, says=messages) for name, messages in data.sessions.items()))
        for asked in data.questions:
            found = plugin.call("agent_session_search", query=asked.question).value
            is_right = [hit["sessionId"] in asked.sessions for hit in found["sessions"] + found.get("related", [])]
            for group in ("all", asked.sessions[0].partition("-")[0]):
                outcomes[group].append((any(is_right[:1]), any(is_right[:5])))
    print(f"{'group':10} questions  first  in the first five")
    for group, rows in outcomes.items():
        first, in_five = (sum(column) / len(rows) for column in zip(*rows, strict=True))
        print(f"{group:10} {len(rows):9}  {first:.3f}  {in_five:.3f}")


if __name__ == "__main__":
    main()
