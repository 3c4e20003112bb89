"""A decision as JUnit XML, which is green exactly when the command exits 0."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.structs import replace

from inspect_verdict.base import listing
from inspect_verdict.decide import Answer, Finding, FindingKind, Standing
from inspect_verdict.render.escaping import one_line
from inspect_verdict.render.outlines.outline import Outline

SIGNATURE = '<?xml version="1.0" encoding="UTF-8"?>\n<!-- inspect-verdict -->'

# CI systems show a skipped test as green, so missing evidence is an error.
_TAGS = {Answer.REJECT: "failure", Answer.INDETERMINATE: "error"}
_ANSWERS = {Standing.MET: Answer.ACCEPT, Standing.FAILED: Answer.REJECT, Standing.UNDECIDED: Answer.INDETERMINATE}
_NAMED = 100


def junit(outline: Outline) -> str:
    """Draw an outline as one test for the decision and one for each check and slice. A case may fail, so is none."""
    root = Element("testsuites", name=f"verdict {outline.command}")
    suite = SubElement(root, "testsuite", name="verdict")
    runs = outline.runs if len(outline.runs) > 1 else {}
    findings = [replace(f, message=f"{runs[f.run]}: {f.message}") if f.run in runs else f for f in outline.findings]
    _test(suite, "decision", outline.answer, findings, f"{outline.badge.word}: {outline.headline}")
    for section in outline.sections:
        suite = SubElement(root, "testsuite", name=one_line(section.title))
        for row in section.rows:
            if row.advisory:
                _test(suite, f"{row.name} (advisory)", Answer.ACCEPT, row.findings, row.summary)
            elif row.standing or not outline.answer:
                _test(suite, row.name, _ANSWERS[row.standing] if row.standing else None, row.findings, row.summary)
    for node in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            node.set(total, str(len(list(node.iter(tag)))))
        node.set("time", "0")
    indent(root)
    return f"{SIGNATURE}\n{tostring(root, encoding='unicode')}\n"


def _test(suite: Element, name: str, answer: Answer | None, findings: Sequence[Finding], summary: str) -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=one_line(name), time="0")
    lines = [summary]
    for finding in findings:
        lines.append(f"{finding.kind}: {finding.message}")
        if finding.cases and finding.kind is not FindingKind.NOTE:
            lines.append(f"cases: {listing(finding.cases, _NAMED)}")
    text = "\n".join(map(one_line, lines))
    if answer is None:
        SubElement(test, "skipped", message="Only described: neither --fail-on-regression nor --margin was given.")
    if answer in _TAGS:
        SubElement(
            test, _TAGS[answer], type=answer, message=one_line(findings[0].message if findings else summary)
        ).text = text
    else:
        SubElement(test, "system-out").text = text
