import re
from collections import Counter
from pathlib import Path

from dsh_conformance.checks import clause
from dsh_conformance.contract.expect import NotApplicable, expect, show
from dsh_conformance.subject.manifest import HARNESS_PACKAGE, INSTALL_SCRIPTS
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.modules import entry_files, static_imports
from dsh_conformance.subject.patch import flatten, leaves
from dsh_conformance.subject.project import raw_manifest
from dsh_conformance.subject.workspace import packages_in
from dsh_fixtures.values import Json

ROW_KEYS = {"config", "disabled", "inject", "group", "isolate", "intercept"}
GIT_OR_URL = re.compile(r"(git[+:@]|https?:|github:|gitlab:|bitbucket:|[\w-][\w.-]*/)")


def folder_of(subject: Subject) -> Path:
    assert subject.folder
    return subject.folder


def require_own_patch(subject: Subject) -> None:
    if subject.config.row:
        raise NotApplicable("a bare module, mounted by [row] in the config")


def patch_of(subject: Subject) -> list[Json]:
    if subject.patch_problem or not subject.manifest.patch_files:
        raise NotApplicable("there is no patch to look at")
    return subject.patch


@clause("package.manifest")
def test_manifest_names_a_patch(subject: Subject) -> None:
    require_own_patch(subject)
    expect(subject.manifest.dsh, "`dsh` in package.json").satisfies(
        subject.manifest.patch_files, '{"bundle": {"patch": "<file>"}}'
    )


@clause("package.patch-shipped")
def test_patch_is_in_the_artifact(subject: Subject) -> None:
    require_own_patch(subject)
    if not subject.manifest.patch_files:
        raise NotApplicable("package.json names no patch")
    expect(subject.patch_problem, "problems with the patch").is_empty()


@clause("package.entry-shipped")
def test_entry_points_are_in_the_artifact(subject: Subject) -> None:
    patch_of(subject)
    for row in filter(subject.is_own, subject.rows):
        candidates = entry_files(subject.manifest, row["name"])
        wanted = candidates[0] if candidates else "a target in `exports`"
        is_shipped = any((folder_of(subject) / name).is_file() for name in candidates)
        expect("no such file", f"the module {show(row['name'])}").satisfies(is_shipped, f"{wanted} in the package")


@clause("package.harness-peers")
def test_harness_packages_are_peers(subject: Subject) -> None:
    declared = [name for name in subject.manifest.installed_dependencies if HARNESS_PACKAGE.match(name)]
    expect(declared, "harness packages among the dependencies").is_empty()
    installed = {f"@deepseek-ai/{path.name}" for path in folder_of(subject).glob("**/node_modules/@deepseek-ai/*")}
    expect(
        sorted(filter(HARNESS_PACKAGE.match, installed)), "harness packages that the install brings along"
    ).is_empty()


def uninstallable(subject: Subject) -> list[str]:
    if subject.uninstallable is None:
        raise NotApplicable("it was not packed and installed")
    return subject.uninstallable


@clause("package.installable")
def test_users_can_get_every_dependency(subject: Subject) -> None:
    expect(uninstallable(subject), "dependencies that a user's install cannot get").is_empty()


def build_steps(package: Path) -> list[str]:
    """Those of the package, and of all that is installed in it."""
    manifest = raw_manifest(package)
    scripts = [name for name in INSTALL_SCRIPTS if name in (manifest.get("scripts") or {})]
    scripts += [path.name for path in package.glob("binding.gyp")]
    own = [f"the {scripts[0]} of {manifest.get('name')}"] if scripts else []
    return own + [step for inner in sorted(packages_in(package / "node_modules")) for step in build_steps(inner)]


@clause("package.no-approval")
def test_the_install_needs_no_approval(subject: Subject) -> None:
    uninstallable(subject)
    expect(build_steps(folder_of(subject)), "install scripts, which dsh blocks").is_empty()
    exotic = [name for name, spec in subject.manifest.fetched_dependencies.items() if GIT_OR_URL.match(spec)]
    expect(exotic, "dependencies from git or a URL, which dsh blocks").is_empty()


@clause("package.row-ids")
def test_row_ids_are_new(subject: Subject, stock: dict[str, Json]) -> None:
    patch_of(subject)
    counts = Counter(str(row["id"]) for row in subject.rows if "id" in row)
    expect(
        [row_id for row_id, count in counts.items() if count > 1 or row_id in stock], "row ids that clash"
    ).is_empty()


@clause("package.patch-effective")
def test_every_patch_entry_has_an_effect(subject: Subject, stock: dict[str, Json]) -> None:
    known = dict(stock)
    for entry in patch_of(subject):
        target = known.get(str(entry.get("id")), {})
        if entry.get("insert"):
            takes_effect = "id" not in entry or target.get("group")
            known |= {str(row.get("id")): row for row in flatten(entry["insert"])}
        else:
            takes_effect = target and entry.get("name") in (None, target.get("name")) and ROW_KEYS & set(entry)
        expect(entry, "a patch entry that dsh ignores").satisfies(
            takes_effect, "`insert`, or a change to a row that exists"
        )


@clause("package.no-tilde")
def test_no_path_starts_with_a_tilde(subject: Subject) -> None:
    paths = [value for value in leaves(patch_of(subject)) if isinstance(value, str) and re.match(r"~($|[/\\])", value)]
    expect(paths, "paths that start with ~").is_empty()


@clause("package.required-peers")
def test_imported_peers_are_not_optional(subject: Subject) -> None:
    optional = {name for name, meta in subject.manifest.peer_dependencies_meta.items() if meta.get("optional")}
    entries = [
        name for row in filter(subject.is_own, subject.rows) for name in entry_files(subject.manifest, row["name"])
    ]
    imported = static_imports(folder_of(subject), entries) if optional else set()
    expect(sorted(optional & imported), "imported peers that are marked optional").is_empty()
