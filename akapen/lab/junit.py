"""An evaluation as JUnit XML: a suite for each prompt, a test for each case, and one for each threshold."""

from __future__ import annotations

import re
from xml.etree import ElementTree as xml

from akapen.run import Run, Version
from akapen.tally import by_case

# ElementTree writes these as they are, though XML 1.0 forbids them.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(run: Run) -> bytes:
    root = xml.Element("testsuites", name=f"akapen {run.id}")
    for version in run.versions:
        if not version.baseline:
            _cases(_add(root, "testsuite", name=version.name), run, version)
    if thresholds := run.result.get("thresholds"):
        suite = _add(root, "testsuite", name="thresholds")
        for each in thresholds:
            test = _add(suite, "testcase", classname=each["prompt"], name=each["threshold"])
            if not each["met"]:
                _add(test, "failure", each["message"], message=each["message"])
    for element in (root, *root):
        for name, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            element.set(name, str(len(element.findall(f".//{tag}"))))
    xml.indent(root)
    return bytes(xml.tostring(root, encoding="utf-8", xml_declaration=True))


def _cases(suite: xml.Element, run: Run, version: Version) -> None:
    cases = by_case(run.rollouts(version.candidate))
    for id, repeats in cases.items():
        seconds = sum(each.spend.seconds for each in repeats)
        test = _add(suite, "testcase", classname=version.name, name=id, time=f"{seconds:.3f}")
        notes = "\n".join(dict.fromkeys(each.note for each in repeats if not each.passed))
        if len(repeats) < run.options.get("repeats", 1) or any(each.score is None for each in repeats):
            _add(test, "error", notes, type="unscored", message=notes or "not every repeat was answered")
        elif not all(each.passed for each in repeats):
            _add(test, "failure", notes, type="failed", message=notes.partition("\n")[0])
    if missing := run.result.get("cases", len(cases)) - len(cases):
        test = _add(suite, "testcase", classname=version.name, name="unanswered cases")
        _add(test, "error", type="unscored", message=f"{missing} cases were never answered")


def _add(parent: xml.Element, tag: str, text: str = "", **attributes: str) -> xml.Element:
    element = xml.SubElement(parent, tag, {key: _allowed(value) for key, value in attributes.items()})
    element.text = _allowed(text) or None
    return element


def _allowed(text: str) -> str:
    return _FORBIDDEN.sub("\ufffd", text)
