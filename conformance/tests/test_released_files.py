"""What users stored with a release opens whole. The files under released/ are as that release wrote them."""

import json
import tomllib
from pathlib import Path

import jsonschema
import pytest

from dsh_conformance.contract.registry import clauses
from dsh_conformance.report import baseline
from dsh_conformance.report.publishing import render
from dsh_conformance.report.record import Record
from dsh_conformance.report.text import Cleaner
from dsh_conformance.subject.config import load_config

RELEASED = Path(__file__).with_name("released") / "0.1.0"
SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new, strict=True))
    return old == new


def test_each_clause_id_still_stands():
    assert set((RELEASED / "clause-ids.txt").read_text().split()) <= set(clauses())


@pytest.mark.parametrize("name", ["init.toml", "every-key.toml"])
def test_a_config_keeps_each_value(name):
    written = tomllib.loads((RELEASED / name).read_text(encoding="utf-8"))
    assert is_within(written, load_config(RELEASED / name, None).model_dump())


def test_a_record_keeps_each_field_and_can_be_shown():
    text = (RELEASED / "record.json").read_text(encoding="utf-8")
    record = Record.model_validate_json(text)
    assert is_within(json.loads(text), record.model_dump())
    jsonschema.validate(json.loads(text), json.loads((SCHEMAS / "record.schema.json").read_text(encoding="utf-8")))
    assert "list.cwd-filter" in render("html", record)


def test_a_baseline_still_excuses_its_failure():
    record = Record.model_validate_json((RELEASED / "record.json").read_text(encoding="utf-8"))
    coverage = baseline.Coverage(record, set(clauses()), narrowed=True, existing=clauses())
    judged = baseline.applied(baseline.load(RELEASED / "baseline.toml"), coverage, Cleaner())
    assert [result.clause for result in judged.results if result.status == "known"] == ["list.cwd-filter"]
    assert judged.loose_entries == 1
