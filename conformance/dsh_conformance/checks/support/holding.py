"""Holds the answer to one call against the contract, on any sessions and with any legal arguments."""

from dsh_conformance.checks.support.filter_cases import passing_sessions
from dsh_conformance.checks.support.service import expect_true_event_search, expect_true_search
from dsh_conformance.checks.support.truth import (
    expect_legal_hits,
    expect_listed,
    expect_true_events,
    expect_true_flags,
    expect_true_hits,
    expect_true_total,
)
from dsh_conformance.contract import oracle
from dsh_conformance.contract.contracts import LIST, READ
from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.filters import event_passes
from dsh_conformance.contract.shapes import ListResult, ReadResult, SearchResult
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.search_tool import SearchTool
from dsh_conformance.subject.cases import Question
from dsh_fixtures.values import Json


def hold(driver: SearchTool | Backend, question: Question) -> bool:
    """Whether the contract says what such a call answers."""
    request, query = question.request, question.search
    if isinstance(driver, Backend):
        if query is not None and set(request) <= {"limit", "sessionFilters"}:
            hold_session_search(driver, query, request)
        elif question.method == "searchEvents" and {"sessionId", "query"} == set(request) - {"limit", "filters"}:
            hold_event_search(driver, request)
        else:
            return False
    elif not driver.surface.is_parsed:
        if query is None or request or len(oracle.words_of(query)) != 1:
            return False
        expect_legal_hits(driver, query)
    elif query is not None and set(request) <= {"limit", "maxScan"}:
        driver.eventually(lambda: hold_search(driver, query, request))
    elif question.tool == LIST and set(request) <= {"cwd", "sort", "limit"}:
        driver.eventually(lambda: hold_list(driver, request))
    elif question.tool == READ and request.get("sessionId") in driver.world.sessions:
        driver.eventually(lambda: hold_read(driver, request))
    else:
        return False
    return True


def hold_search(tool: SearchTool, query: str, request: Json) -> None:
    sent = tool.request(query) | request
    found = tool.hits_in(tool.call(tool.surface.tool, **sent)).answer.parsed(SearchResult)
    expect_true_hits(tool, found, query, sent["limit"], sent["maxScan"])
    for hit in found.sessions:
        expect_true_flags(tool, hit)


def hold_list(tool: SearchTool, request: Json) -> None:
    newest_first = oracle.newest_first(tool.world.visible)
    names = [session.name for session in newest_first if request.get("cwd", "") in (session.cwd or "")]
    listed = tool.call(LIST, **request).parsed(ListResult)
    expect_listed(listed, names[::-1] if request.get("sort") == "oldest" else names, request.get("limit", 20))
    for summary in listed.sessions:
        expect_true_flags(tool, summary)


def hold_read(tool: SearchTool, request: Json) -> None:
    read, name = tool.call(READ, **request).parsed(ReadResult), request["sessionId"]
    expect_true_events(tool, read, name, request.get("maxEvents", 50))
    expect_true_total(tool, read, name)
    expect_true_flags(tool, read)


def hold_session_search(backend: Backend, query: str, request: Json) -> None:
    if not oracle.words_of(query) and backend.call("searchSessions", {"query": query}).error:
        return None  # A backend may refuse a query that has no word.
    if not request:
        return expect_true_search(backend, query)
    whole, filters = backend.find(query), request.get("sessionFilters", [])
    narrowed = [name for name in whole if name in passing_sessions(backend, filters)]
    return expect_narrowed(backend.find(query, **request), narrowed, "the sessions", request)


def hold_event_search(backend: Backend, request: Json) -> None:
    name, query = request["sessionId"], request["query"]
    narrowing: Json = {key: request[key] for key in ("limit", "filters") if key in request}
    if not oracle.words_of(query) and backend.call("searchEvents", request).error:
        return None
    if not narrowing:
        return expect_true_event_search(backend, name, query)
    records, filters = backend.world.log(name).records, request.get("filters", [])
    whole = [seq for seq in backend.find_seqs(name, query) if seq < len(records)]
    narrowed = [seq for seq in whole if event_passes(records[seq], filters)]
    return expect_narrowed(backend.find_seqs(name, query, **narrowing), narrowed, "the events", narrowing)


def expect_narrowed(found: object, expected: list[str] | list[int], what: str, request: Json) -> None:
    """Pages keep the order. A filter may change the ranking."""
    if set(request) == {"limit"}:
        expect(found, f"{what} on pages of {request['limit']}").equals(expected)
    else:
        expect(found, what).holds_exactly(expected)
