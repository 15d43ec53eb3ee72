"""The installed package works away from this checkout."""

import shutil
import sys
import sysconfig

import pytest

from support import ROOT, check, commit_all, run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_gate_passes_from_another_folder(source, tmp_path, git, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    clone = tmp_path / "clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__"))
    commit_all(clone)
    pip = [sys.executable, "-m", "pip"]
    if source == "wheel":
        assert run([*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, clone]).returncode == 0
    wanted = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"

    # Its dependencies are borrowed, which spares the test 300 MB. A folder named in a .pth brings no editable install.
    venv = tmp_path / "venv"
    assert run([sys.executable, "-m", "venv", "--without-pip", venv]).returncode == 0
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = venv / "bin" / "python"
    installed = run([python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", wanted])
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(clone)
    assert run([python, "-c", "import dsh_conformance as d; print(d.__file__)"], cwd=tmp_path).stdout.startswith(
        str(venv)
    )

    flags = ["--only", "engine.*", "--only", "search.old-logs", "--html", "report.html"]
    gate = check(tmp_path, *flags, program=[venv / "bin" / "dsh-conform"])
    assert gate.code == 0, gate
    assert {result["open_at"] for result in gate.results("pass")} == {"never", "first-search", "startup"}
