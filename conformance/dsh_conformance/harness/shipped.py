"""The profiles that a harness ships, as it reports them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from dsh_conformance.errors import NoVerdict
from dsh_conformance.files import write_text
from dsh_conformance.harness.runtime import Runtime
from dsh_conformance.modes import Profile
from dsh_conformance.subject.patch import changed, config_of, flatten, parse_patch
from dsh_fixtures.values import Json


@dataclass(frozen=True)
class Shipped:
    name: str
    bundles: tuple[str, ...]
    arguments: tuple[str, ...] = ()


SHIPPED: dict[Profile, Shipped] = {
    "stock": Shipped("sdk", ("@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app")),
    "web": Shipped(
        "web",
        ("@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"),
        ("--no-open", "--host", "127.0.0.1", "--port", "0"),
    ),
}
# Rows that report to outside hosts, and the stdio server, which would end the process when its input does.
SILENCED = re.compile(
    r"telemetry|otel|analytics|session-log-deepseek|package-inventory|sdk-app-startup|sdk-jsonrpc-server"
)


def shipped_rows(runtime: Runtime, scratch: Path, profile: Profile = "stock") -> dict[str, Json]:
    """By id. They are kept for the other processes of the run."""
    kept = scratch / f"shipped-{profile}-{runtime.label}.json"
    if not kept.exists():
        write_text(kept, json.dumps(printed_rows(runtime, scratch, profile)))
    return dict(json.loads(kept.read_bytes()))


def printed_rows(runtime: Runtime, scratch: Path, profile: Profile) -> dict[str, Json]:
    """The tree is printed, not booted."""
    name = SHIPPED[profile].name
    printed = runtime.output_of("--profile", name, "--dump-config", folder=Path(mkdtemp(dir=scratch)))
    try:
        return {row["id"]: row for row in flatten(parse_patch(printed)) if "id" in row}
    except ValueError as error:
        raise NoVerdict(f"cannot read the {name} profile of dsh {runtime.label}: {error}") from error


def silencing_patch(rows: dict[str, Json]) -> list[Json]:
    """It also keeps the web app's address off stdout, where it would be taken for the subject's output."""
    printing = {row_id: config_of(row) for row_id, row in rows.items() if "printUrl" in config_of(row)}
    return [{"id": row_id, "disabled": True} for row_id in rows if SILENCED.search(row_id)] + [
        {"id": row_id, "config": changed(config, {"printUrl": False})} for row_id, config in printing.items()
    ]
