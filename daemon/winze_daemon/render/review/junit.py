"""The results of tests as JUnit's XML, which most CI servers show."""

from posixpath import join, normpath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from winze_protocol.testing import Tested
from winze_protocol.text import printable


def junit(tested: Tested, folder: str) -> str:
    """`folder` is the model's, from the repository's root."""
    failed = sum(bool(result.failures) for result in tested.tests)
    counts = {"tests": str(len(tested.tests)), "failures": str(failed), "errors": "0"}
    suites = Element("testsuites", counts)
    suite = SubElement(suites, "testsuite", {"name": "winze"} | counts)
    for result in tested.tests:
        file = printable(normpath(join(folder, result.span.path)))
        place = {"classname": file, "file": file, "line": str(result.span.line)}
        case = SubElement(suite, "testcase", {"name": result.name} | place)
        if result.failures:
            failure = SubElement(case, "failure", message=printable(result.failures[0].message))
            failure.text = "\n".join(
                f"{file}:{one.line}: {printable(one.message)}" for one in result.failures
            )
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, "unicode")}\n'
