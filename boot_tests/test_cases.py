"""An author's own cases count like any clause."""

import re
import tomllib

import pytest

from subjects.variants import Variant, mutants
from support import ROOT, check, only

STACK_TRACE = """
[[case]]
name = "stack-trace"
sessions = [{ name = "crash", says = "TypeError at parse (src/parse.js:12)" }, { name = "chat", live = true }]
search = "parse.js:12"
finds = ["crash"]
"""
EVERY_KIND = """
[[case]]
name = "every-kind"
search = "nginx"
finds = ["reply", "tool", "todo", "error", "shadowed", "fork", "late"]
steps = [
  { add = { name = "late", live = true, says = "hello" } },
  { append = "late", entries = [{ replied = "nginx" }] },
  { close = "late" },
  { delete = "gone" },
  { restart = "dsh" },
]
sessions = [
  { name = "reply", entries = [{ replied = "so", then = "nginx" }], cwd = "" },
  { name = "tool", entries = [{ used_tool = "bash", arguments = "{}", result = "nginx" }], live = true, stored = true },
  { name = "todo", entries = [{ planned = "nginx" }], origin = "subagent", parent = "reply" },
  { name = "error", entries = [{ failed = "nginx" }], created_at = 1790000000000 },
  { name = "shadowed", says = "nginx", entries = [{ compacted = "later", summary = "short" }] },
  { name = "fork", fork_of = "shadowed" },
  { name = "unsearchable", title = "nginx", entries = [{ replied = "so", reasoning = "nginx" }, { titled = "nginx" }] },
  { name = "gone", says = "nginx" },
]
"""


def with_cases(tmp_path, *cases, base="plugin"):
    return Variant(base, config="\n".join(cases)).build(tmp_path / "subject")


def case(name, **keys):
    lines = [f'name = "{name}"', 'sessions = [{ name = "past", says = "rotate nginx" }]']
    return "\n".join(["[[case]]", *lines, *(f"{key} = {value}" for key, value in keys.items())])


@pytest.mark.parametrize("base", ["plugin", "backend"])
def test_cases_with_every_kind_of_entry_and_step_pass(base, tmp_path):
    subject = with_cases(tmp_path, STACK_TRACE, EVERY_KIND, base=base)
    gate = check(tmp_path, subject, "--no-pack", *only("case.*", mode="first-search"))
    assert (gate.code, gate.clauses("pass")) == (0, {"case.stack-trace", "case.every-kind"}), gate


def test_the_cases_in_the_docs_hold_for_the_example(tmp_path):
    cases = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / "own-tests.md").read_text(encoding="utf-8"), re.S)[1]
    gate = check(tmp_path, with_cases(tmp_path, cases, base="recall"), "--no-pack", *only("case.*"))
    assert (gate.code, len(gate.results("pass"))) == (0, 2), gate


def test_each_expectation_can_hold_and_can_fail(tmp_path):
    opening = {"tool": '"recall_open"', "arguments": '{ id = "{past}" }'}
    right = {
        "finds": {"search": '"nginx"', "finds": '"past"'},
        "has": opening | {"text_has": '"rotate nginx"'},
        "lacks": {"search": '"apache"', "text_lacks": '"{past}"'},
        "error": {"search": '" "', "error": '"blank"'},
        "contract": {"search": '"NGINX"'},
    }
    wrong = {
        "finds": {"search": '"nginx"', "finds": "[]"},
        "has": opening | {"text_has": '"apache"'},
        "lacks": {"search": '"nginx"', "text_lacks": '"{past}"'},
        "error": {"search": '"nginx"', "error": "true"},
        "throws": {"search": '" "', "finds": "[]"},
        "tool": {"tool": '"recal_open"'},
    }
    cases = [
        case(f"{kind}-{name}", **keys)
        for kind, each in (("right", right), ("wrong", wrong))
        for name, keys in each.items()
    ]
    gate = check(tmp_path, with_cases(tmp_path, *cases, base="recall"), "--no-pack", *only("case.*"))
    assert gate.clauses("pass") == {f"case.right-{name}" for name in right}, gate
    assert (gate.code, gate.clauses("fail")) == (1, {f"case.wrong-{name}" for name in wrong}), gate
    assert "the nearest is recall_open" in gate.text


def test_a_case_calls_any_method_of_a_backend(tmp_path):
    cases = [
        case("read", method='"readSession"', arguments='["past"]', text_has='"rotate nginx"', finds='"past"'),
        case("unknown", method='"readSession"', arguments='["nobody"]', error='"SESSION_NOT_FOUND"'),
        case(
            "nulls",
            search='"nginx"',
            arguments="""'{"sessionFilters": [{"kind": "cwd", "values": [null]}]}'""",
            finds="[]",
        ),
    ]
    gate = check(tmp_path, with_cases(tmp_path, *cases, base="backend"), "--no-pack", *only("case.*", mode="startup"))
    assert (gate.code, len(gate.results("pass"))) == (0, 3), gate


def test_a_case_is_baselined_and_reported_and_goes_stale_when_it_is_removed(tmp_path):
    subject = with_cases(tmp_path, case("mine", search='"nginx"', finds="[]"))
    flags = [subject, "--no-pack", *only("list.order", "*.mine"), "--baseline", "known.toml"]
    views = [word for view in ("junit", "html", "markdown") for word in (f"--{view}", f"report.{view}")]
    gate = check(tmp_path, *flags, "--update-baseline", *views)
    assert (gate.code, gate.clauses("known")) == (0, {"case.mine"}), gate
    assert ["mine" in path.read_text(encoding="utf-8") for path in tmp_path.glob("report.*")] == [True] * 3

    (subject / "dsh-conform.toml").write_text("")
    gate = check(tmp_path, subject, "--no-pack", *only("list.order"), "--baseline", "known.toml")
    assert (gate.code, len(gate.record["stale"])) == (1, 1), gate


@pytest.mark.parametrize(
    ("clause", "mode"),
    [
        *((name, "never") for name in ("search.generated", "search.sequence", "list.generated", "read.generated")),
        *((f"backend.{name}", "startup") for name in ("generated", "generated-pages", "generated-filters", "sequence")),
    ],
)
def test_a_generated_failure_can_be_pasted_in_as_a_case(clause, mode, tmp_path):
    mutant = mutants()[clause]
    faulty = mutant.build(tmp_path / "faulty")
    gate = check(tmp_path, faulty, "--no-pack", *only(clause, mode=mode))
    shown = gate.stdout[gate.stdout.index("[[case]]") : gate.stdout.index("  Repeat it")]
    assert tomllib.loads(shown) == tomllib.loads("\n".join(gate.results("fail")[0]["case"]))

    (tmp_path / "cases.toml").write_text(shown, encoding="utf-8")
    flags = ["--no-pack", "--config", "cases.toml", *only("case.*", mode=mode)]
    assert check(tmp_path, faulty, *flags).code == 1
    assert check(tmp_path, Variant(mutant.base).build(tmp_path / "mended"), *flags).code == 0
