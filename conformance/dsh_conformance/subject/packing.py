"""Makes the tarball that a release would publish, with the project's own package manager."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from dsh_conformance.errors import NoVerdict, UsageError
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, LOCAL_PROTOCOLS, Manifest, read_manifest
from dsh_conformance.subject.project import Project
from dsh_conformance.subject.toolchain import Toolchain
from dsh_conformance.subject.workspace import copy_for_building

PACK_SCRIPTS = ("prepack", "prepare", "postpack")
# The keys of publishConfig that are about where a package goes. pnpm and yarn lay the others over the manifest.
DESTINATION = {"access", "registry", "tag", "provenance"}
# Before this version `npm pack --ignore-scripts` still ran `prepare`.
FIRST_TO_IGNORE_SCRIPTS = 11


@dataclass(frozen=True)
class Packed:
    tarball: Path
    # The workspace's packages that it depends on. They are released with it, so the registry need not have them yet.
    siblings: dict[str, Path] = field(default_factory=dict)
    private: list[str] = field(default_factory=list)  # Those of them that no release publishes.


def pack_spec(spec: str, tools: Toolchain, scratch: Path, trusted: bool) -> Path:
    """Whatever npm can fetch, or a folder that it only has to read."""
    if not tools.find("npm"):
        raise NoVerdict("npm is needed to pack the subject, and is not on PATH. Install Node.js, or use --no-pack")
    into = Path(mkdtemp(dir=scratch))
    flags = [] if trusted else without_scripts(tools, into)
    tools.run("npm", "pack", "--allow-git=all", *flags, "--", spec, cwd=into, purpose="pack the subject")
    return only_tarball(into)


def without_scripts(tools: Toolchain, cwd: Path) -> list[str]:
    version = tools.run("npm", "--version", cwd=cwd, purpose="tell its version")
    if int(version.split(".")[0]) < FIRST_TO_IGNORE_SCRIPTS:
        raise NoVerdict(f"--container needs npm {FIRST_TO_IGNORE_SCRIPTS}: {version} cannot keep scripts off")
    return ["--ignore-scripts"]


def only_tarball(folder: Path) -> Path:
    tarballs = list(folder.glob("*.tgz"))
    if len(tarballs) != 1:
        raise NoVerdict(f"packing made {len(tarballs)} tarballs, not one")
    return tarballs[0]


def rewritten_part(manifest: Manifest) -> str | None:
    """What another package manager would change as it packs, and npm would not."""
    specs = manifest.installed_dependencies | manifest.peer_dependencies
    local = [f"{name}@{spec}" for name, spec in specs.items() if spec.startswith(LOCAL_PROTOCOLS)]
    keys = manifest.publish_config if isinstance(manifest.publish_config, dict) else {}
    overrides = [f"publishConfig.{key}" for key in keys if key not in DESTINATION]
    return next(iter(local + overrides), None)


class Packer:
    def __init__(self, project: Project, tools: Toolchain, scratch: Path, trusted: bool) -> None:
        self._project, self._tools, self._scratch, self._trusted = project, tools, scratch, trusted

    def pack(self, manifest: Manifest) -> Packed:
        siblings: dict[str, Path] = {}
        private: list[str] = []
        seen = {manifest.name}

        def pack_after_siblings(folder: Path, own: Manifest) -> Path:
            for name, place in self._project.siblings(folder, own.fetched_dependencies).items():
                if name not in seen and not HARNESS_PACKAGE.match(name):
                    seen.add(name)
                    sibling = read_manifest(place, name)
                    private.extend([name] if sibling.private else [])
                    siblings[name] = pack_after_siblings(place, sibling)
            return self._pack_one(folder, own)

        return Packed(pack_after_siblings(self._project.folder, manifest), siblings, private)

    def _copy_of(self, folder: Path, has_scripts: bool) -> Path:
        """Scripts write to their folder, and so does pnpm itself. A script may reach beyond its package."""
        project, copy = self._project, self._scratch / "source"
        top = project.repository if has_scripts and project.root == project.folder else project.root
        if not copy.exists():
            copy_for_building(top, copy)
        return copy / folder.relative_to(top)

    def _pack_one(self, folder: Path, manifest: Manifest) -> Path:
        scripts = [name for name in PACK_SCRIPTS if name in manifest.scripts]
        if scripts and not self._trusted:
            raise UsageError(
                f"--container runs no package script on this machine, and {manifest.name} has {scripts[0]!r}. "
                "Give it a tarball, or a built folder with --no-pack"
            )
        manager = self._manager_for(manifest)
        if manager == "npm" and not scripts:
            return pack_spec(str(folder), self._tools, self._scratch, self._trusted)
        copy = self._copy_of(folder, bool(scripts))
        try:
            if manager == "npm":
                return pack_spec(str(copy), self._tools, self._scratch, self._trusted)
            into = Path(mkdtemp(dir=self._scratch))
            self._tools.run(manager, *self._arguments(manager, copy, into), cwd=copy, purpose=f"pack {manifest.name}")
            return only_tarball(into)
        except NoVerdict as error:
            is_installed = any((each / "node_modules").exists() for each in (folder, self._project.root))
            if is_installed or not (manifest.dev_dependencies or manifest.installed_dependencies):
                raise
            raise NoVerdict(f"{error}\nThe project has no node_modules. Run `{manager} install` first.") from error

    def _manager_for(self, manifest: Manifest) -> str:
        """npm stands in where it packs the same. The others run code of the project even with scripts off."""
        manager = self._project.manager.name
        if manager == "npm" or (self._trusted and self._tools.find(manager)):
            return manager
        if (part := rewritten_part(manifest)) is None:
            return "npm"
        need = f"{manager} is needed to pack {manifest.name}, which has {part}"
        if self._trusted:
            raise NoVerdict(f"{need}, and {manager} is not on PATH")
        raise UsageError(f"{need}. --container does not run it on this machine: give a tarball")

    def _arguments(self, manager: str, folder: Path, into: Path) -> list[str]:
        if manager == "pnpm":
            return ["pack", "--pack-destination", str(into)]
        if manager == "bun":
            return ["pm", "pack", "--destination", str(into)]
        is_classic = self._tools.run("yarn", "--version", cwd=folder, purpose="tell its version").startswith("1.")
        return ["pack", "--filename" if is_classic else "--out", str(into / "package.tgz")]
