import pytest
from records import record, result

from dsh_conformance.contract.registry import clauses
from dsh_conformance.errors import UsageError
from dsh_conformance.modes import MODES
from dsh_conformance.report import baseline
from dsh_conformance.report.text import Cleaner

FAILED, PASSED = result("list.order"), result("read.summary", "pass")
# A file of format 1, as a user keeps it. Every later release must open it.
FORMAT_1 = """version = 1

# Tracked elsewhere.
[[known]]
clause = "list.order"
dsh = "0.2.1-rc.2"
open_at = "never"
reason = "sorts by title"   # for now
"""


def known(clause="list.order", dsh="0.2.1rc2", open_at="never", ways=("usual",), **fields):
    return baseline.Known(clause=clause, dsh=dsh, open_at=open_at, reason="we know", ways=list(ways), **fields)


def coverage(run, selected=None, narrowed=False):
    return baseline.Coverage(run, selected or set(clauses()), narrowed, clauses())


def applied(run, *entries, **flags):
    return baseline.applied(baseline.Baseline(known=list(entries)), coverage(run, **flags), Cleaner())


def test_an_entry_excuses_its_clause_version_and_mode_alone():
    assert applied(record(FAILED), known()).verdict == "pass"
    for other in (result("list.order", open_at="startup"), result("list.order", dsh="0.1.5rc1"), result("list.total")):
        assert applied(record(FAILED, other), known()).verdict == "fail"


def test_a_default_runs_baseline_holds_for_all_of_startup():
    both = record(*(result("list.order", open_at=mode) for mode in ("first-search", "startup")), open_at=list(MODES))
    assert applied(both, known(open_at="first-search")).verdict == "pass"
    whole = record(result("list.order", open_at="first-search"), open_at=list(MODES))
    brief = whole.model_copy(update={"brief_startup": True})
    entries = known(open_at="first-search"), known(open_at="startup")
    assert (applied(brief, *entries).stale, len(applied(whole, *entries).stale)) == ([], 1)


def test_an_entry_that_names_a_mode_holds_for_a_clause_that_no_longer_has_one():
    entries = [known("storage.forks", open_at=mode) for mode in ("never", "first-search")]
    assert applied(record(result("storage.forks", open_at=None)), *entries).verdict == "pass"


def test_an_entry_excuses_only_the_ways_that_it_names():
    assert applied(record(FAILED), known(ways=["usual", "mended"])).verdict == "pass"
    run = applied(record(result("list.order", ways=["usual", "new"])), known())
    assert (run.verdict, run.results[0].message) == ("fail", "list.order went wrong the new way")


def test_a_generated_failure_is_not_outdated_by_other_examples():
    entry, passed = known("list.generated", examples="seed 7"), result("list.generated", "pass")
    assert [applied(record(passed, seed=seed), entry).verdict for seed in (0, 7)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        (known("read.summary"), "passes now"),
        (known("list.odrer"), "no such clause"),
        (known("backend.titles"), "no such check"),
    ],
)
def test_a_stale_or_unmatched_entry_fails(entry, why):
    run = applied(record(PASSED), entry)
    assert (run.verdict, why in run.stale[0]) == ("fail", True)


def test_entries_for_what_the_flags_left_out_are_not_stale():
    run = record(PASSED, open_at=["never"])
    assert applied(run, known(dsh="0.1.5rc1")).verdict == "pass"
    assert applied(run, known(), selected={"read.summary"}).verdict == "pass"
    assert applied(run, known(open_at="startup"), narrowed=True).verdict == "pass"
    assert applied(run, known(open_at="startup")).verdict == "fail"


def test_a_trace_is_not_called_mended_when_the_check_that_leaves_it_was_left_out():
    quiet, entry = result("boot.quiet-stdout", "pass"), known("boot.quiet-stdout")
    assert applied(record(quiet, only=["boot.*"]), entry).verdict == "pass"
    assert applied(record(quiet), entry).verdict == "fail"


def test_nothing_excuses_no_verdict_or_a_subject_that_did_not_load():
    assert applied(record(PASSED, result("list.order", "error")), known()).verdict == "error"
    assert applied(record(FAILED, errors=["no engine"]), known()).verdict == "error"
    for clause in ("boot.activates", "boot.stays-up"):
        assert applied(record(result(clause)), known(clause)).verdict == "fail"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_an_update_keeps_what_was_written(encoding, newline, tmp_path):
    path = tmp_path / "known.toml"
    path.write_text(FORMAT_1, encoding=encoding, newline=newline)
    run = record(
        FAILED, result("package.manifest", open_at=None, message='a "quoted"\\n message'), result("search.cjk")
    )
    text = baseline.updated_text(path, baseline.load(path), coverage(run))
    assert text.startswith(FORMAT_1.replace("version = 1", "version = 2") + 'ways = ["usual"]\n')
    path.write_text(text, encoding="utf-8")
    assert [entry.reason for entry in baseline.load(path).known] == ["sorts by title", 'a "quoted"\\n message']


@pytest.mark.parametrize("mended", range(3))
def test_a_removed_entry_takes_its_own_comments_and_no_others(mended, tmp_path):
    names = ["list.order", "list.total", "read.summary"]
    entries = [
        f'\n# Above {name}.\n[[known]]\nclause = "{name}"  # Beside {name}.\ndsh = "0.2.1rc2"\nopen_at = "never"\n'
        f'reason = """\n[[known]]\n"""\nways = ["usual"]\n'
        for name in names
    ]
    head, foot = "# Ours.\nversion = 2\n", "\n# The end.\n"
    (path := tmp_path / "known.toml").write_text("".join([head, *entries, foot]))
    run = record(*(result(name, "pass" if name == names[mended] else "fail") for name in names))
    del entries[mended]
    assert baseline.updated_text(path, baseline.load(path), coverage(run)) == "".join([head, *entries, foot])


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("reason =", "reasn =", "did you mean 'reason'"),
        ("sorts by title", " ", "reason"),
        ("version = 1", "version = 3", "version"),
    ],
)
def test_a_bad_file_names_its_fault(old, new, told, tmp_path):
    (tmp_path / "known.toml").write_text(FORMAT_1.replace(old, new))
    with pytest.raises(UsageError, match=told):
        baseline.load(tmp_path / "known.toml")
