import json
from itertools import product
from xml.etree import ElementTree

import pytest

from subjects.variants import HERE, Variant, mutants
from support import GATE, VERSIONS, run


def bench(folder, *arguments):
    finished = run([GATE, "bench", *arguments, "--no-pack", "--runs", "1", "--json", "bench.json"], cwd=folder)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout, json.loads((folder / "bench.json").read_text())["series"]


def test_bench_measures_a_plugin_against_a_backend(tmp_path):
    output, series = bench(
        tmp_path, "--against", "stock", "--sizes", "12", "24", "--open-at", "startup", "--plot", "plot.svg"
    )
    operations = {"search hit", "search miss", "search hit, cold", "search miss, cold", "list", "read"}
    assert {(each["sessions"], each["operation"]) for each in series if each["subject"] == "stock"} == {
        (size, operation) for size in (12, 24) for operation in operations
    }
    cold = [each for each in series if (each["subject"], each["operation"]) == ("stock", "search miss, cold")]
    assert [each["samples"][0]["log_reads"] for each in cold] == [12, 24]
    assert "B÷A" in output
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}polyline")) == 12


def test_a_wrong_answer_gets_no_time(tmp_path):
    subject = mutants()["engine.scan-when-disabled"].build(tmp_path / "subject")
    _, series = bench(tmp_path, subject, "--sizes", "12", "--open-at", "never")
    assert {(len(each["samples"]), each["note"][:12]) for each in series} == {(0, "wrong answer")}


@pytest.mark.parametrize("version", [VERSIONS[0], VERSIONS[-1]])
def test_bench_measures_a_store_beside_the_stock_one(version, tmp_path):
    flags = ["--sizes", "6", "30", "--dsh", version, "--plot", "plot.svg"]
    output, series = bench(tmp_path, HERE / "stock-storage", *flags)
    operations = ["append", "list", "read, cold", *["flush"] * (version != VERSIONS[0])]
    assert {(each["subject"], each["sessions"], each["operation"]) for each in series if each["samples"]} == set(
        product(["stock-storage 1.0.0", "stock"], [6, 30], operations)
    )
    assert "B÷A" in output
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}polyline")) == 2 * len(operations)


@pytest.mark.parametrize(
    "edit",
    [["database.js", ".slice(1).map(", ".slice(1, -1).map("], ["database.js", "names.map(", "names.slice(1).map("]],
)
def test_a_store_that_loses_something_gets_no_time(edit, tmp_path):
    _, series = bench(tmp_path, Variant("file-storage", edits=[edit]).build(tmp_path / "subject"), "--sizes", "6")
    assert {(each["subject"], bool(each["samples"]), (each["note"] or "")[:12]) for each in series} == {
        ("file-storage 1.0.0", False, "wrong answer"),
        ("stock", True, ""),
    }
