"""Writes docs/run.svg: a real run on a plugin that answers with the index's refusal."""

import io
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from dsh_conformance.report.record import Record
from dsh_conformance.report.terminal import print_record
from subjects.variants import mutants

ARGUMENTS = ["check", "my-plugin", "--only", "boot.*", "--only", "engine.scan*", "--only", "list.*", "--only", "read.*"]

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        mutants()["engine.scan-when-disabled"].build(Path(folder, "my-plugin"))
        subprocess.run([sys.executable, "-m", "dsh_conformance", *ARGUMENTS, "--json", "record.json"], cwd=folder)
        record = Record.model_validate_json(Path(folder, "record.json").read_bytes())
    console = Console(file=io.StringIO(), record=True, width=100)
    print_record(record, console)
    picture = re.sub(r"@font-face \{.*?\}\s*", "", console.export_svg(title="dsh-conform check"), flags=re.S)
    (Path(__file__).parent.parent / "docs" / "run.svg").write_text(picture, encoding="utf-8")
