"""The config, the manifest, the patch and the tarball."""

import io
import re
import tarfile

import pytest

from dsh_conformance.errors import UsageError
from dsh_conformance.subject.config import load_config, with_addresses
from dsh_conformance.subject.manifest import Manifest, read_manifest
from dsh_conformance.subject.modules import entry_files, static_imports
from dsh_conformance.subject.patch import inserted_rows, parse_patch
from dsh_conformance.subject.tarball import LARGEST_CONTENT, unpack

DOUBLING = "- a0: &a0 [1, 1]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('openat = ["never"]', "unknown key 'openat'; did you mean 'open_at'?"),
        (
            '[any_tool]\nname = "x"\nquery_arg = "q"',
            "any_tool: unknown key 'query_arg'; did you mean 'query_argument'?",
        ),
        ('open_at = ["always"]', "'never', 'first-search' or 'startup'"),
        ("open_at = []", "at least 1"),
        ('settle_seconds = "2"', "settle_seconds"),
        ("[servers.db]\nport = 1", "give image and port, or address"),
        ('env.HOST = "{bd.host}"', "no [servers.bd]"),
        ("[any_tool]\nsettle_seconds = 2", "stands under [any_tool]. Move it above the first table"),
        ("open_at = [", "not valid TOML"),
        ("#" * 2**20 + "\n", "larger than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_config_names_its_fault(text, told, tmp_path):
    (tmp_path / "dsh-conform.toml").write_text(text)
    with pytest.raises(UsageError, match=re.escape(told)):
        load_config(None, tmp_path)


@pytest.mark.parametrize("text", ['[options]\nprofile = "fast"', 'profile = "small"\n[options]\nprofile = "web"'])
def test_a_subject_may_have_an_option_with_the_name_of_a_gate_key(text, tmp_path):
    (tmp_path / "dsh-conform.toml").write_text(text)
    config = load_config(None, tmp_path)
    assert (config.profile, list(config.options)) == ("small", ["profile"])
    assert config.doubts == []


@pytest.mark.parametrize(("table", "line"), [("options", 'open_at = ["never"]'), ("env", 'profile = "stock"')])
def test_a_gate_key_among_the_subjects_is_kept_and_pointed_out(table, line, tmp_path):
    (tmp_path / "dsh-conform.toml").write_text(f"[{table}]\n{line}")
    config, key = load_config(None, tmp_path), line.split()[0]
    assert list(getattr(config, table)) == [key]
    assert [doubt.partition(". ")[0] for doubt in config.doubts] == [
        f"{key} is a key of the gate, but stands under [{table}]"
    ]


def test_a_config_in_utf16_is_refused_by_name(tmp_path):
    (tmp_path / "dsh-conform.toml").write_text("version = 1", encoding="utf-16")
    with pytest.raises(UsageError, match="not UTF-8"):
        load_config(None, tmp_path)


def test_placeholders():
    options = {"url": "redis://{db.host}:{db.port}/0", "nested": [{"port": "{db.port}"}], "other": "{literal}"}
    assert with_addresses(options, {"db": 7}) == {
        "url": "redis://127.0.0.1:7/0",
        "nested": [{"port": 7}],
        "other": "{literal}",
    }


@pytest.mark.parametrize(
    "text", ['{"name": "../../outside"}', '{"name": "a/b"}', "{}", "[]", '{"name": "x", // why\n}']
)
def test_an_unusable_manifest_is_refused(text, tmp_path):
    (tmp_path / "package.json").write_text(text)
    with pytest.raises(UsageError, match=r"package\.json of it"):
        read_manifest(tmp_path, "it")


def test_a_patch_is_yaml_1_2_with_js_tags_and_later_entries_win():
    patch = parse_patch("""# a comment
- insert: [{id: a, name: x, config: {old: 1}}]
- id: a
  config: {on: no, day: 2026-01-02, path: !!js dshHomePath('a')}
- {id: a, name: other, disabled: true}
""")
    config = {"on": "no", "day": "2026-01-02", "path": {"__jsExpr": "dshHomePath('a')"}}
    assert inserted_rows(patch) == [{"id": "a", "name": "x", "config": config}]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "insert: []",
        "- insert: {id: a}",
        "- [",
        "- &a {x: *a}",
        "- {a: 1, a: 2}",
        "- !!python/name:os.system",
        DOUBLING,
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_patch_is_refused(text):
    with pytest.raises(ValueError, match=r"^(it|each)"):
        parse_patch(text)


@pytest.mark.parametrize(
    ("fields", "module", "first"),
    [
        ({}, "p", "index.js"),
        ({"main": "lib/a"}, "p", "lib/a"),
        ({"main": "no.js", "exports": {"types": "./a.d.ts", "require": "./a.cjs", "import": "./a.js"}}, "p", "./a.js"),
        ({"exports": {".": "./a.js", "./*": {"default": "./lib/*.js"}}}, "p/tools", "./lib/tools.js"),
        ({"dsh": {"bundle": {"patch": "./config/patch.yml"}}}, "../a.js", "a.js"),
    ],
)
def test_entry_files(fields, module, first):
    assert entry_files(Manifest(name="p", **fields), module)[0] == first


def test_only_imports_that_always_run_count(tmp_path):
    (tmp_path / "a.js").write_text(
        "import {\n a } from '@s/one/deep'\nexport * from './b.js'\n// import x from 'comment'"
    )
    (tmp_path / "b.js").write_text("import'two';import './a.js'\nawait import('guarded')")
    assert static_imports(tmp_path, ["a.js"]) == {"@s/one", "two"}


def tarball_of(folder, **member):
    info = tarfile.TarInfo()
    for name, value in member.items():
        setattr(info, name, value)
    (folder / "a.tgz").write_bytes(info.tobuf() + bytes(1024))
    return folder / "a.tgz"


@pytest.mark.parametrize("name", ["package/../../out", "/etc/out", "package/..\\..\\out", "package/C:out"])
def test_a_tarball_that_leaves_its_folder_is_refused(name, tmp_path):
    with pytest.raises(UsageError, match="outside its folder"):
        unpack(tarball_of(tmp_path, name=name), tmp_path / "into")


def test_a_link_in_a_tarball_is_dropped(tmp_path):
    unpack(tarball_of(tmp_path, name="package/link", type=tarfile.SYMTYPE, linkname=str(tmp_path)), tmp_path / "into")
    assert list((tmp_path / "into").iterdir()) == []


def test_a_huge_tarball_is_refused_by_its_header(tmp_path):
    with pytest.raises(UsageError, match="more than the limit"):
        unpack(tarball_of(tmp_path, name="package/huge", size=LARGEST_CONTENT + 1), tmp_path / "into")


def test_a_cut_or_foreign_tarball_is_refused(tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        info = tarfile.TarInfo("package/a")
        info.size = 256 * 400
        archive.addfile(info, io.BytesIO(bytes(range(256)) * 400))
    for number, content in enumerate([(tmp_path / "a.tgz").read_bytes()[:400], b"hello"]):
        (tmp_path / "a.tgz").write_bytes(content)
        with pytest.raises(UsageError, match="not a readable tarball"):
            unpack(tmp_path / "a.tgz", tmp_path / f"into{number}")
