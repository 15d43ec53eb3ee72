"""Which files of a package Node would load, as far as that shows without running it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from dsh_conformance.subject.manifest import Manifest

CONDITIONS = ("node", "node-addons", "import", "module-sync", "default")
# Only an import that always runs: `import("x")` may well be guarded.
STATIC_IMPORT = re.compile(r"""(?:^|[;}])\s*(?:import|export)\b(?:[\w\s{},*$]*?\bfrom)?\s*["']([^"'\n]+)["']""", re.M)
PACKAGE_NAME = re.compile(r"(@[^/]+/)?[^/]+")


def entry_files(manifest: Manifest, module: str) -> list[str]:
    """The files, any one of which would serve a row that names `module`."""
    if module.startswith("."):
        return [posixpath.normpath(posixpath.join(posixpath.dirname(patch), module)) for patch in manifest.patch_files]
    subpath = "." + module.removeprefix(manifest.name)
    if manifest.exports is not None:
        return list(exported(manifest.exports, subpath))[:1]
    if subpath != ".":
        return [subpath]
    main = manifest.main if isinstance(manifest.main, str) else "index.js"
    return [main, f"{main}.js", f"{main}/index.js", "index.js"]


def exported(exports: object, subpath: str) -> Iterator[str]:
    is_map = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
    by_subpath = exports if isinstance(exports, dict) and is_map else {".": exports}
    yield from targets(by_subpath.get(subpath))
    for pattern, target in by_subpath.items():
        if "*" in pattern and (found := re.fullmatch(re.escape(pattern).replace(r"\*", "(.+)"), subpath)):
            yield from (name.replace("*", found[1]) for name in targets(target))


def targets(target: object) -> Iterator[str]:
    if isinstance(target, str):
        yield target
    elif isinstance(target, list | dict):
        for choice in target if isinstance(target, list) else (target[key] for key in target if key in CONDITIONS):
            yield from targets(choice)


def static_imports(folder: Path, entries: Iterable[str]) -> set[str]:
    """The packages that the entry files import, directly or through other files of `folder`."""
    packages: set[str] = set()
    seen: set[Path] = set()
    waiting = [folder / name for name in entries]
    while waiting:
        path = waiting.pop().resolve()
        if path in seen or not path.is_relative_to(folder) or not path.is_file():
            continue
        seen.add(path)
        for name in STATIC_IMPORT.findall(path.read_text(encoding="utf-8-sig", errors="replace")):
            if name.startswith("."):
                waiting.append(path.parent / name)
            elif package := PACKAGE_NAME.match(name):
                packages.add(package[0])
    return packages
