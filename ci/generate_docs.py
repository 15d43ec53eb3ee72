"""Writes the docs that come from the code: the clause reference and the JSON Schemas. A test keeps them current."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from pydantic._internal._docs_extraction import extract_docstrings_from_cls
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from dsh_conformance.contract.registry import AREAS, clauses
from dsh_conformance.report.baseline import Baseline
from dsh_conformance.report.record import Record
from dsh_conformance.subject.config import Config

DOCS = Path(__file__).parent.parent / "docs"
INTRODUCTION = """# Clauses

<!-- Written by ci/generate_docs.py from conformance/dsh_conformance/contract/clauses. -->

A breach of a **must** fails the gate. A breach of a **should** is shown, and fails only under `--strict`.
Ids are permanent. `dsh-conform clauses ID` prints the same as this page.

A clause applies to each tool or service that has all it **needs**: a contract, or a trait such as a limit argument.
Its **source** is upstream's docs, tests or code, the plugin that published the contract, or a public report
of such a fault.

Extra fields in a result are always legal. "Reported" means `isError`, or a result with an `error` string.
"""


def clause_reference() -> Iterator[str]:
    yield INTRODUCTION
    yield " · ".join(f"[{area}](#{area})" for area in AREAS) + "\n"
    for area in AREAS:
        members = [clause for clause in clauses().values() if clause.area == area]
        yield f"## {area}\n"
        for clause in members:
            modes = [f"openAt {', '.join(clause.open_at)}"] if clause.open_at else []
            lenient = [f"should for {', '.join(clause.only_should_for)}"] if clause.only_should_for else []
            needs = [f"needs {', '.join(clause.needs)}"] if clause.needs else []
            inherited = ["inherited read"] * clause.inherited
            facts = " · ".join(
                [f"**{clause.level}**", *lenient, *needs, *modes, *inherited, f"[source]({clause.source})"]
            )
            yield f"### {clause.id}\n\n{facts}\n\n{clause.promise}\n\n- Why: {clause.why}\n- Usual fix: {clause.fix}\n"


class Described(GenerateJsonSchema):
    """Takes in the docstrings of fields. With `use_attribute_docstrings`, each run of the gate would parse them."""

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for model in (each for each in reversed(schema["cls"].__mro__) if each.__module__.startswith("dsh_")):
            for name, text in extract_docstrings_from_cls(model, use_inspect=True).items():
                described["properties"][name]["description"] = text
        return described


def schema(model: type[BaseModel], mode: Literal["validation", "serialization"]) -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | model.model_json_schema(mode=mode, schema_generator=Described), indent=2) + "\n"


def generated() -> dict[Path, str]:
    return {
        DOCS / "clauses.md": "\n".join(clause_reference()),
        DOCS / "schemas" / "record.schema.json": schema(Record, "serialization"),
        DOCS / "schemas" / "config.schema.json": schema(Config, "validation"),
        DOCS / "schemas" / "baseline.schema.json": schema(Baseline, "validation"),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
