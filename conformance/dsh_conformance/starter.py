"""Boots a subject once, to see what its first config should say."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from dsh_conformance.drivers.activation import CONTRACT_OF_SERVICE, Activation, boot
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.profile import Setup
from dsh_conformance.harness.runtimes import find_runtime
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.config import AnyTool, Config, Row
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, Manifest
from dsh_conformance.subject.prepare import PATCH_FILES, prepare

# Short, since a subject with tools of other names makes the boot wait for late ones.
TIMEOUT_SECONDS = 9
QUERY_NAMES = ("query", "q", "text", "search", "keyword", "pattern")


@dataclass
class Look:
    contracts: list[str] = field(default_factory=list)
    row: Row | None = None
    any_tool: AnyTool | None = None
    problem: str | None = None


def look_at(folder: str, manifest: Manifest, pack: bool) -> Look:
    # A patch file that the manifest does not name is a fault for the gate to show, not a bare module.
    has_patch = manifest.dsh or any(Path(folder).glob(PATCH_FILES))
    is_bare = not has_patch and any(map(HARNESS_PACKAGE.match, manifest.peer_dependencies))
    look = Look(row=Row() if is_bare else None)
    try:
        with scratch_folder() as scratch:
            subject = prepare(folder, Config(row=look.row), scratch, pack=pack)
            setup = Setup(find_runtime(None, scratch), subject, scratch, allow_version=True)
            activation = boot(setup, Host(TIMEOUT_SECONDS))
            with contextlib.closing(activation.harness):
                look.contracts, look.problem = activation.contracts, activation.problem
                look.any_tool = None if look.contracts else likely_search_tool(activation)
    except NoVerdict as error:
        look.problem = str(error)
    for service, contract in CONTRACT_OF_SERVICE.items():
        if look.row and contract in look.contracts:
            look.row, look.problem = Row.model_validate({"provides": service}), None
    return look


def likely_search_tool(activation: Activation) -> AnyTool | None:
    """On the small profile every tool is the subject's."""
    for tool in sorted(activation.state["tools"], key=lambda tool: "search" not in tool["name"]):
        parameters = tool.get("parameters") or {}
        strings = [name for name, schema in parameters.get("properties", {}).items() if schema.get("type") == "string"]
        if likely := [name for name in (*QUERY_NAMES, *parameters.get("required", [])) if name in strings]:
            return AnyTool(name=tool["name"], query_argument=likely[0])
    return None
