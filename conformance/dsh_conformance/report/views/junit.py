"""JUnit XML. What does not fail the run, such as a should-breach, is a skipped case with its message."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dsh_conformance.report import summary
from dsh_conformance.report.record import Record, Result, unique

COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(record: Record) -> str:
    root = Element("testsuites", name=f"dsh-conform {summary.title(record)}")
    for place in unique(result.place for result in record.results):
        suite = SubElement(root, "testsuite", name=f"dsh {place}")
        properties = SubElement(suite, "properties")
        SubElement(properties, "property", name="verdict", value=summary.verdict(record))
        SubElement(properties, "property", name="grounds", value=" ".join(summary.grounds(record)))
        suite.extend(case(result, record.strict) for result in record.results if result.place == place)
    if record.subject.unchecked_tools:
        suite = SubElement(root, "testsuite", name="tools")
        for tool in record.subject.unchecked_tools:
            SubElement(
                SubElement(suite, "testcase", classname="tools", name=tool), "skipped", message="no clause called it"
            )
    if record.errors or record.stale:
        suite = SubElement(root, "testsuite", name="the run")
        for tag, name, messages in (
            ("error", "no verdict", record.errors),
            ("failure", "stale baseline", record.stale),
        ):
            for number, message in enumerate(messages, start=1):
                SubElement(
                    SubElement(suite, "testcase", classname="run", name=f"{name} {number}"), tag, message=message
                )
    for group in (root, *root):
        group.set("tests", str(len(group.findall(".//testcase"))))
        for attribute, tag in COUNTED.items():
            if group is not root or tag != "skipped":  # The common schema has no such total.
                group.set(attribute, str(len(group.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def case(result: Result, strict: bool) -> Element:
    # The place is in the name too: GitLab shows only the first of the cases that share a name.
    element = Element("testcase", classname=summary.area_of(result), name=f"{result.clause} [{result.place}]")
    kind = summary.kind_of(result, strict)
    if kind != "pass":
        finding = summary.Finding(kind, [result])
        tag = {"fail": "failure", "error": "error"}.get(kind, "skipped")
        SubElement(element, tag, message=f"{finding.label}: {result.message}").text = finding.as_text()
    return element
