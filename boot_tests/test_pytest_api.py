"""The example in docs/own-tests.md runs as it is written."""

import re
import sys

from subjects.variants import Variant, mutants
from support import ROOT, run


def pytest_in(folder):
    return run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=folder)


def with_example(variant, folder):
    variant.build(folder)
    page = (ROOT / "docs" / "own-tests.md").read_text(encoding="utf-8")
    for name, code in re.findall(r"```python\n# (\S+\.py)\n(.*?)```", page, re.S):
        (folder / name).write_text(code, encoding="utf-8")
    return folder


def test_the_example_passes_on_a_good_plugin_and_is_opt_in(tmp_path, npm):
    folder = with_example(Variant(), tmp_path / "plugin")
    assert "6 passed" in pytest_in(folder).stdout
    (folder / "conftest.py").unlink()
    assert "fixture 'dsh_plugin' not found" in pytest_in(folder).stdout


def test_the_example_fails_on_a_faulty_plugin(tmp_path, npm):
    output = pytest_in(with_example(mutants()["engine.scan-when-disabled"], tmp_path / "plugin")).stdout
    assert "1 failed, 5 passed" in output
    assert "search is disabled" in output
