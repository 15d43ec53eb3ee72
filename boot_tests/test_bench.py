import json
from xml.etree import ElementTree

from subjects.variants import mutants
from support import GATE, run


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
    assert {each["samples"][0]["log_reads"] for each in series if each["operation"] == "search miss, cold"} == {12, 24}
    assert "B÷A" in output
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}polyline")) == 12


def test_a_wrong_answer_gets_no_time(tmp_path):
    subject = mutants()["engine.scan-when-disabled"].build(tmp_path / "subject")
    _, series = bench(tmp_path, subject, "--sizes", "12", "--open-at", "never")
    assert {(len(each["samples"]), each["note"][:12]) for each in series} == {(0, "wrong answer")}
