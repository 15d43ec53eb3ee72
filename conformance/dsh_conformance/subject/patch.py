"""Patch files, read as the harness reads them."""

import json
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from dsh_fixtures.values import Json

QUERY_ROW = "session-query-sqlite"
STORE_ROW = "session-persistence-jsonl"
STOCK_ROW_OF = {"sessionQuery": QUERY_ROW, "sessionPersistence": STORE_ROW}
EXPRESSION = "__jsExpr"
# Aliases can make a small file stand for a huge tree.
MOST_VALUES = 100_000


class PatchConstructor(SafeConstructor):
    """YAML 1.2 without dates, plus `!!js`. The loader takes `{"__jsExpr": code}` in JSON for the same."""


PatchConstructor.add_constructor("tag:yaml.org,2002:js", lambda _, node: {EXPRESSION: node.value})
PatchConstructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def parse_patch(text: str) -> list[Json]:
    """Raises ValueError for what the harness would refuse."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = PatchConstructor
    try:
        entries = yaml.load(text)
        if any(count > MOST_VALUES for count, _ in enumerate(leaves(entries))):
            raise ValueError(f"it holds more than {MOST_VALUES} values")
    except (YAMLError, RecursionError) as error:
        raise ValueError(f"it is not valid YAML: {error}") from error
    if not is_list_of_mappings(entries):
        raise ValueError("it must be a list of mappings")
    if not all(is_list_of_mappings(entry.get("insert") or []) for entry in entries):
        raise ValueError("each `insert` must be a list of rows")
    return list(entries)


def is_list_of_mappings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list) and value:
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def flatten(rows: list[Json]) -> Iterator[Json]:
    for row in rows:
        yield row
        if row.get("group") and is_list_of_mappings(row.get("config")):
            yield from flatten(row["config"])


def inserted_rows(patch: list[Json]) -> list[Json]:
    """The rows that a patch inserts, with its own later changes to them applied."""
    rows: list[Json] = []
    for entry in patch:
        if entry.get("insert"):
            rows += [dict(row) for row in flatten(entry["insert"])]
            continue
        for row in rows:
            if "id" in entry and row.get("id") == entry["id"] and entry.get("name") in (None, row.get("name")):
                row |= entry
    return rows


def config_of(row: Json) -> Json:
    config = row.get("config")
    return config if isinstance(config, dict) else {}


def changed(config: Json, changes: Json) -> Json:
    """`config` with `changes` laid over it, also where all of it is one `!!js` expression."""
    if EXPRESSION in config and changes:
        return {EXPRESSION: f"({{ ...({config[EXPRESSION]}\n), ...{json.dumps(changes)} }})"}
    return config | changes
