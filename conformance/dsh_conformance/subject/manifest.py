"""A subject's package.json."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from pydantic.alias_generators import to_camel

from dsh_conformance.errors import UsageError
from dsh_conformance.files import describe_invalid, read_text

# Packages of which one copy must serve the whole process. Plain libraries such as schemastery are not among them.
HARNESS_PACKAGE = re.compile(r"@deepseek-ai/(dsh|cordis)(-[\w.-]+)?$")
CODE_AND_DOCS = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".cts", ".mts", ".map", ".flow", ".md")
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
# They mean something only in the author's project. Its package manager replaces them as it packs.
LOCAL_PROTOCOLS = ("workspace:", "catalog:", "portal:", "patch:")


class Manifest(BaseModel, alias_generator=to_camel, serialize_by_alias=True):
    # The name becomes a folder under node_modules, so it must not lead out of there.
    name: str = Field(pattern=r"^(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*$")
    version: str = "0.0.0"
    main: Any = None
    exports: Any = None
    dsh: Any = None
    private: Any = None
    publish_config: Any = None
    scripts: dict[str, str] = {}
    dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    bundle_dependencies: Any = None
    bundled_dependencies: Any = None
    dev_dependencies: dict[str, str] = {}
    peer_dependencies: dict[str, str] = {}
    peer_dependencies_meta: dict[str, dict[str, Any]] = {}

    @property
    def patch_files(self) -> list[str]:
        match self.dsh:
            case {"bundle": {"patch": str(single)}}:
                return [single]
            case {"bundle": {"patch": list(several)}} if all(isinstance(name, str) for name in several):
                return several
        return []

    @property
    def installed_dependencies(self) -> dict[str, str]:
        return self.dependencies | self.optional_dependencies

    @property
    def fetched_dependencies(self) -> dict[str, str]:
        """Without those that the tarball brings along."""
        bundled = self.bundle_dependencies or self.bundled_dependencies
        names = self.dependencies if bundled is True else bundled if isinstance(bundled, list) else ()
        return {name: spec for name, spec in self.installed_dependencies.items() if name not in names}


def read_manifest(folder: Path, shown_as: str) -> Manifest:
    path = folder / "package.json"
    if not path.is_file():
        raise UsageError(f"{shown_as} is not a dsh plugin: it has no package.json")
    try:
        return Manifest.model_validate(json.loads(read_text(path)))
    except ValidationError as error:
        raise UsageError(f"the package.json of {shown_as} is not usable: {describe_invalid(error)}") from error
    except ValueError as error:
        raise UsageError(f"the package.json of {shown_as} is not valid JSON: {error}") from error
