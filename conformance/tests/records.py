"""Small records for the tests of what is made from them."""

from dsh_conformance.contract.registry import clauses
from dsh_conformance.report.record import Breach, Checked, Record, Result


def result(clause, status="fail", ways=("usual",), **fields):
    breaches = [Breach(way=way, message=f"{clause} went wrong the {way} way") for way in ways]
    blame = {"blame": "subject", "message": breaches[0].message, "breaches": breaches} if status == "fail" else {}
    usual = {"level": clauses()[clause].level, "dsh": "0.2.1rc2", "open_at": "never"}
    return Result(clause=clause, status=status, **usual | blame | fields)


def record(*results, **fields):
    usual = {
        "subject": Checked(name="x", version="1.0.0"),
        "dsh": ["0.2.1rc2"],
        "open_at": ["never", "first-search", "startup"],
    }
    return Record(gate="0", results=list(results), **usual | fields).decided()
