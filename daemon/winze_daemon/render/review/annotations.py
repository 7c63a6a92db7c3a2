"""Changes and diagnostics as notes on lines: GitHub's workflow commands, and SARIF 2.1.0."""

import json
from collections.abc import Callable, Iterable
from posixpath import join, normpath
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from winze_daemon.render.review.rules import CLASSES, CODES
from winze_daemon.render.review.wording import gravest_first
from winze_protocol.messages import Diagnostic, JsonObject, Span
from winze_protocol.review import Plan
from winze_protocol.text import printable

Level = Literal["error", "warning", "note"]

_LEVELS: dict[str, Level] = {"breaking": "error", "restating": "warning"}
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_CHECK_HELP = "The message ends with the fix. Run `winze check` to see it beside its line."
_PLAN_HELP = "Run `winze plan` to see what needs a backfill, and which dashboards can move."


class Rule(Struct, frozen=True, order=True):
    id: str
    meaning: str
    help: str


class Annotation(Struct, frozen=True):
    rule: Rule
    level: Level
    message: str
    span: Span


def of_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[Annotation]:
    def message(found: Diagnostic) -> str:
        notes = [f"note: {r.message}: {r.path}:{r.line}" for r in found.related]
        lines = [found.message, *notes, found.help and f"help: {found.help}"]
        return "\n".join(printable(line) for line in lines if line)

    return [
        Annotation(Rule(d.code, CODES[d.code], _CHECK_HELP), d.severity, message(d), d)
        for d in diagnostics
    ]


def of_plan(plan: Plan) -> list[Annotation]:
    """The gravest first, since GitHub shows only so many."""
    annotations = []
    for change in gravest_first(plan):
        # The line of something removed now holds something else.
        start = (1, 1) if change.removed else (change.anchor.line, change.anchor.column)
        span = Span(change.anchor.path, *start, *start)
        message = printable(f"{change.subject}: {change.detail}")
        level = _LEVELS.get(change.class_, "note")
        rule = Rule(change.class_, CLASSES[change.class_], _PLAN_HELP)
        annotations.append(Annotation(rule, level, message, span))
    return annotations


def github(annotations: list[Annotation], folder: str) -> str:
    return "".join(_command(annotation, folder) for annotation in annotations)


def sarif(annotations: list[Annotation], folder: str) -> str:
    rules = list(map(_descriptor, sorted({annotation.rule for annotation in annotations})))
    run = {
        "tool": {"driver": {"name": "winze", "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(annotation, folder) for annotation in annotations],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


# Each also takes the model's folder, from the repository's root.
FORMS: dict[str, Callable[[list[Annotation], str], str]] = {"github": github, "sarif": sarif}


def _command(annotation: Annotation, folder: str) -> str:
    span = annotation.span
    properties = {"file": _path(span, folder), "line": span.line, "endLine": span.end_line}
    if span.line == span.end_line:  # GitHub takes columns only within one line.
        properties |= {"col": span.column, "endColumn": span.end_column}
    properties["title"] = f"winze {annotation.rule.id}"
    listed = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items())
    return f"::{_COMMANDS[annotation.level]} {listed}::{_escaped(annotation.message)}\n"


def _escaped(text: str, also: str = "") -> str:
    return text.translate({ord(c): f"%{ord(c):02X}" for c in f"%\r\n{also}"})


def _descriptor(rule: Rule) -> JsonObject:
    """GitHub requires all of these."""
    return {
        "id": rule.id,
        "shortDescription": _text(rule.meaning),
        "fullDescription": _text(f"{rule.id}: {rule.meaning}"),
        "help": _text(f"{rule.meaning} {rule.help}"),
    }


def _text(text: str) -> JsonObject:
    """SARIF reads `{0}` as a placeholder, and `[text](target)` as a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _result(annotation: Annotation, folder: str) -> JsonObject:
    span = annotation.span
    location = {
        "artifactLocation": {"uri": quote(_path(span, folder)), "uriBaseId": "%SRCROOT%"},
        "region": {
            "startLine": span.line,
            "startColumn": span.column,
            "endLine": span.end_line,
            "endColumn": span.end_column,
        },
    }
    return {
        "ruleId": annotation.rule.id,
        "level": annotation.level,
        "message": _text(annotation.message),
        "locations": [{"physicalLocation": location}],
    }


def _path(span: Span, folder: str) -> str:
    return normpath(join(folder, span.path))
