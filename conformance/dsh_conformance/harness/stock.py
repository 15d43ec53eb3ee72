"""The stock profile of one harness, as it reports it."""

import re
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.runtimes import Runtime
from dsh_conformance.subject.patch import Json, flatten, parse_patch

STOCK_PROFILE = "sdk"
STOCK_BUNDLES = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app"]
# Rows that report to outside hosts, and the stdio server, which would end the process when its input does.
SILENCED = re.compile(r"telemetry|otel|session-log-deepseek|package-inventory|sdk-app-startup|sdk-jsonrpc-server")


@cache
def stock_rows(runtime: Runtime, scratch: Path) -> dict[str, Json]:
    """By id. The tree is printed, not booted."""
    printed = runtime.output_of("--profile", STOCK_PROFILE, "--dump-config", folder=Path(mkdtemp(dir=scratch)))
    try:
        return {row["id"]: row for row in flatten(parse_patch(printed)) if "id" in row}
    except ValueError as error:
        raise NoVerdict(f"cannot read the stock profile of dsh {runtime.label}: {error}") from error


def silencing_patch(rows: dict[str, Json]) -> list[Json]:
    return [{"id": row_id, "disabled": True} for row_id in rows if SILENCED.search(row_id)]
