"""Projects as authors keep them: sources in git, and the built files ignored."""

import json
import os
import shutil
from pathlib import Path

from subjects.variants import Variant
from support import GATE, commit_all, run

# It needs a development dependency, which needs one of its own.
BUILD = """import 'is-odd'
import { cpSync } from 'node:fs'
cpSync('src', 'lib', { recursive: true })
"""
SIBLING = "@dsh-conform-test/words"  # In no registry.
WORKSPACE = """packages: [packages/*]
autoInstallPeers: false
catalog:
  is-number: ^7.0.0
  '@deepseek-ai/dsh-tools': '>=0.1.2-rc.1'
"""


def run_ok(command, **options):
    finished = run(command, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


def init(folder, *flags):
    return run_ok([GATE, "init", *flags], cwd=folder)


def path_without(program):
    return os.pathsep.join(each for each in os.get_exec_path() if not Path(each, program).exists())


def with_manifest(folder, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "package.json"
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | fields))
    return folder


def with_build(folder, script):
    (folder / "src").mkdir()
    shutil.move(folder / "index.js", folder / "src")
    (folder / "build.js").write_text(BUILD)
    (folder / ".gitignore").write_text("lib\nnode_modules\n")
    fields = {"main": "lib/index.js", "files": ["lib", "*.patch.yml"], "devDependencies": {"is-odd": "3.0.1"}}
    return with_manifest(folder, scripts={script: "node build.js"}, **fields)


def recall(folder, *imports):
    Variant("recall", edits=[["index.js", "", f"import '{name}'"] for name in imports]).build(folder)
    (folder / "dsh-conform.toml").unlink()
    return folder


def npm_project(folder, script):
    with_build(recall(folder), script)
    (folder / ".npmrc").write_text("legacy-peer-deps=true\n")
    commit_all(folder)
    return folder


def pnpm_workspace(root, script="build"):
    """The plugin runs from its sources in the workspace, and from what is built once it is published."""
    root.mkdir()
    run_ok(["pnpm", "init"], cwd=root)
    (root / "pnpm-workspace.yaml").write_text(WORKSPACE)
    (root / ".gitignore").write_text("node_modules\n")
    words = with_manifest(root / "packages" / "words", name=SIBLING, version="1.0.0", type="module")
    (words / "index.js").write_text("import 'is-number'")
    with_manifest(with_build(words, script), dependencies={"is-number": "catalog:"})
    with_manifest(
        with_build(recall(root / "packages" / "recall", SIBLING, "is-number"), script),
        main="src/index.ts",
        publishConfig={"main": "lib/index.js"},
        dependencies={SIBLING: "workspace:^", "is-number": "catalog:"},
        peerDependencies={"@deepseek-ai/dsh-tools": "catalog:", "@deepseek-ai/dsh-session-query": ">=0.1.2-rc.1"},
        devEngines=json.loads((root / "package.json").read_text())["devEngines"],
    )
    commit_all(root)
    return root
