"""Text from a subject stays text in every view."""

import io
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from records import record, result
from rich.console import Console

from dsh_conformance.report.record import Checked, Record
from dsh_conformance.report.terminal import print_record
from dsh_conformance.report.text import Cleaner
from dsh_conformance.report.views import badge, github, html, json, junit, markdown

PIECES = [
    "\n",
    "\r",
    "\x1b[2J",
    "\x9b",
    "\0",
    "\ud83d",
    "\ufffe",
    "\u202e",
    "\u2028",
    "::error::",
    "##[error]",
    "%0A",
    " " * 70,
]
PIECES += [
    "[/bold]",
    "[link=x]",
    ":smile:",
    "```",
    "`",
    "|",
    "<img src=x>",
    "</details>",
    "]]>",
    "&amp;",
    "[a](b)",
    "word",
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def record_with(text):
    line = Cleaner().line(text)
    evidence = dict.fromkeys(("message", "call", "answer", "expected", "actual", "replay"), line)
    failure = result("list.order", corpus=[line], steps=[line], **evidence)
    return record(
        failure, subject=Checked(name=line, version=line), only=[line], errors=[Cleaner().lines(text)], stale=[line]
    )


def terminal(run):
    console = Console(file=io.StringIO(), width=80)
    print_record(run, console)
    return console.file.getvalue()


@given(hostile)
def test_terminal_output_commands_nothing(text):
    output = terminal(record_with(text))
    assert all(character.isprintable() for character in output.replace("\n", ""))
    assert not re.search(r"^\s*::|##\[", output, re.M)


def test_terminal_markup_is_shown_as_it_is():
    assert "[bold]x[/bold] :smile:" in terminal(record_with("[bold]x[/bold] :smile:"))


@given(hostile)
def test_annotations_are_one_line_each(text):
    lines = github.render(record_with(text)).splitlines()
    assert [line.split("::")[1] for line in lines] == [
        "error title=No verdict",
        "error title=Stale baseline",
        "error title=FAIL list.order",
        "notice title=FAIL",
    ]


@given(hostile)
def test_markdown_gains_no_element(text):
    def elements(run):
        return re.findall(r"<[^>]*>", MarkdownIt("commonmark").enable("table").render(markdown.render(run)))

    assert elements(record_with(text)) == elements(record_with("plain"))


@given(hostile)
def test_html_gains_no_element(text):
    def elements(run):
        return re.findall(r"<[^>]*>", html.render(run))

    assert elements(record_with(text)) == elements(record_with("plain"))


@given(hostile)
def test_junit_and_json_carry_the_text(text):
    run = record_with(text)
    assert (
        ElementTree.fromstring(junit.render(run).encode())
        .find(".//failure")
        .get("message")
        .endswith(run.results[0].message)
    )
    assert Record.model_validate_json(json.render(run)) == run


def test_junit_fails_exactly_what_fails_the_run():
    results = [
        result("list.order"),
        result("search.cjk"),
        result("read.summary", "pass"),
        result("list.total", "error"),
    ]
    for strict, counts in ((False, ["4", "1", "1", "1"]), (True, ["4", "2", "1", "0"])):
        suite = ElementTree.fromstring(junit.render(record(*results, strict=strict)).encode())[0]
        assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == counts


@pytest.mark.parametrize(
    ("run", "text"),
    [
        (record(result("list.order", "pass")), "pass"),
        (record(result("list.order")), "fail"),
        (record(), "no verdict"),
        (record(result("list.order", "pass"), allow_version=True), "pass (version exempt)"),
        (record(result("list.order", "known"), only=["list.*"]), "pass (partial, 1 known)"),
    ],
)
def test_a_badge_promises_no_more_than_was_checked(run, text):
    assert ElementTree.fromstring(badge.render(run)).get("aria-label") == f"dsh conformance: {text}"


@pytest.mark.parametrize("view", [terminal, github.render, html.render, junit.render, markdown.render])
def test_each_view_says_what_a_pass_rests_on(view):
    subject = Checked(name="x", checked_tools=["recall"], unchecked_tools=["forget_all"])
    shown = view(record(result("list.order", "pass"), subject=subject, allow_version=True))
    assert ("forget_all" in shown, "--allow-version" in shown) == (True, True)


def test_the_terminal_ends_with_one_line_for_each_broken_clause():
    results = [result(clause, open_at=mode) for clause in ("list.order", "search.cjk") for mode in ("never", "startup")]
    last = terminal(record(*results)).splitlines()[-3:]
    assert [line.split()[:2] for line in last] == [["SHOULD", "search.cjk:"], ["FAIL", "list.order:"], ["FAIL", "x"]]


def test_a_secret_that_the_subject_has_cut_is_masked():
    assert Cleaner(["sk-0123456789abcdefghij"]).line("bad key sk-0123456789ab…") == "bad key ***…"


def test_a_secret_is_masked_in_each_spelling_before_the_text_is_cut():
    cleaner = Cleaner(['s3"cr et'])
    assert cleaner.line('s3"cr et s3\\"cr et s3%22cr%20et https://me:token@host/') == "*** *** *** https://***@host/"
    assert Cleaner(["a@b!\né"]).line("a%40b!%0A%C3%A9 a@b!\\\\n\\u00e9") == "*** ***"
    assert "s3" not in cleaner.line("x" * 12 + 's3"cr et' + "x" * 50, most=20)
