"""What a tool's name, description and schema say about how to ask it. Only a call shows whether that is right."""

import re
from collections.abc import Iterable, Sequence

from dsh_conformance.contract.surface import Reader, Surface
from dsh_conformance.subject.config import AnyTool, ReadTool
from dsh_conformance.subject.tool import Tool
from dsh_fixtures.values import Json

SEARCHING = re.compile(
    r"search|recall|remind|retriev|recollect|find|grep|look.?(up|back|for|through)|quer(y|ies)"
    r"|搜|[检檢]索|查[找询詢]|回[忆憶溯]|找回|召回|検索|검색|поиск|найти|such(e|t)|recherch|busca",
    re.I,
)
# Compared without case and separators, and in this order.
QUERY_NAMES = ("query", "q", "keyword", "keywords", "search", "term", "terms", "text", "pattern", "phrase", "words")
LIMIT_NAME = re.compile(r"limit|(max|top|num)(results|hits|matches|sessions|items|k|n)?|k|n|count|(page)?size")
BOUNDS_HITS = re.compile(
    r"\b(most|max(imum)?|many|number of|up to)\b\.?( \w+){0,3} (results|hits|matches|sessions|conversations|rows|ids)\b"
    r"|(最多|最大)?返回\w{0,6}(条数|数量|个数)|(最多|最大)\w{0,4}(结果|条数)",
    re.I,
)
BOUNDS_OTHER = re.compile(r"scan|open|read|search|consider|recent|skip|offset|\bper\b|each|around|扫描|每", re.I)
RANGE = re.compile(
    r"(?:\b1 ?(?:-|–|~|\.\.|to) ?|(?:, |[(（;；，])(?:max(?:imum)?|at most|up to|上限|最多|最大):? ?)(\d+)\b", re.I
)
ID_NAMES = ("sessionid", "id", "session")


def bare(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def has_type(schema: Json, *types: str) -> bool:
    declared = schema.get("type")
    options = [option for key in ("oneOf", "anyOf") for option in schema.get(key) or [] if isinstance(option, dict)]
    return any(each in types for each in (declared if isinstance(declared, list) else [declared])) or any(
        has_type(option, *types) for option in options
    )


def likeliest(tool: Tool, usual_names: Sequence[str], taken: Iterable[str], *types: str) -> str | None:
    """Among the arguments that take free text: a required one first, then one of a usual name."""
    free = [
        name
        for name, schema in tool.arguments.items()
        if name not in taken and "enum" not in schema and has_type(schema, *types)
    ]
    places = {name: place for place, name in enumerate(usual_names)}
    return min(free, key=lambda name: (name not in tool.required, places.get(bare(name), len(places))), default=None)


def candidates(tools: Iterable[Tool]) -> list[Tool]:
    """The tools that speak of searching or recalling: those that do so in their name first."""
    speaking = [tool for tool in tools if SEARCHING.search(f"{tool.name} {tool.description}")]
    return sorted(speaking, key=lambda tool: not SEARCHING.search(tool.name))


def limit_of(tool: Tool) -> str | None:
    """By its name, else by a description that bounds the hits and nothing else."""
    numbers = {name: schema for name, schema in tool.arguments.items() if has_type(schema, "number", "integer")}
    named = sorted((name for name in numbers if LIMIT_NAME.fullmatch(bare(name))), key="limit".__ne__)
    told = {name: f"{name} {schema.get('description', '')}" for name, schema in numbers.items()}
    described = [name for name, words in told.items() if BOUNDS_HITS.search(words) and not BOUNDS_OTHER.search(words)]
    return next(iter(named or described), None)


def bounds_of(schema: Json) -> tuple[int | None, int | None]:
    """`defineTool` has no way to declare them, so most tools give them in words."""
    told = RANGE.search(str(schema.get("description", "")))
    lowest, highest = schema.get("minimum"), schema.get("maximum", told and int(told[1]))
    return (
        lowest if isinstance(lowest, int) and lowest > 0 else None,
        highest if isinstance(highest, int) and highest > 0 else None,
    )


def surface_of(tool: Tool, declared: AnyTool, reader: Reader | None) -> Surface:
    """What the config says, and for the rest what the schema suggests."""
    query = declared.query_argument or likeliest(tool, QUERY_NAMES, declared.arguments, "string", "array") or "query"
    limit = limit_of(tool) if declared.limit_argument is None else declared.limit_argument
    lowest, highest = bounds_of(tool.arguments.get(limit or "", {}))
    query_schema = tool.arguments.get(query, {})
    return Surface(
        tool.name,
        query_argument=query,
        query_is_list=has_type(query_schema, "array") and not has_type(query_schema, "string"),
        limit_argument=limit or None,
        lowest_limit=lowest or 1,
        highest_limit=highest,
        arguments=dict(declared.arguments),
        scope=declared.scope or "all",
        matching=declared.matching,
        reader=reader,
    )


def reader_of(tool: Tool, declared: ReadTool) -> Reader:
    argument = declared.id_argument or likeliest(tool, ID_NAMES, declared.arguments, "string") or "id"
    return Reader(tool.name, argument, dict(declared.arguments))
