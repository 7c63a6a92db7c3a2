"""Quick fixes: the edits that a diagnostic's help describes."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from winze_engine.diagnostics import Diagnostic, Place, Span
from winze_engine.editing.navigation import Navigator
from winze_engine.editing.texts import Edit, Text, lineage_name
from winze_engine.model.entities.entities import entity
from winze_engine.syntax.documents import is_lineage_file
from winze_selectors import parse_ref


class Fix(Struct, frozen=True):
    title: str
    code: str
    edits: tuple[Edit, ...]


def fixes_for(navigator: Navigator, diagnostics: Iterable[Diagnostic]) -> list[Fix]:
    fixes: list[Fix] = []
    for diagnostic in diagnostics:
        text = Text(diagnostic.span.path, navigator.index.texts.get(diagnostic.span.path))
        if diagnostic.code == "unmapped-field":
            fixes += _add_missing_fields(navigator, text, diagnostic.span.line)
        elif meant := re.fullmatch(r"did you mean `(.*)`\?", diagnostic.help):
            edits = tuple(_replace(text, diagnostic, meant[1]))
            if edits:
                fixes.append(Fix(f"Change to `{meant[1]}`", diagnostic.code, edits))
    return list(dict.fromkeys(fixes))


def _replace(text: Text, diagnostic: Diagnostic, meant: str) -> Iterator[Edit]:
    span, written = diagnostic.span, text.within(diagnostic.span)
    if is_lineage_file(span.path):
        if diagnostic.message.startswith("there is no table"):
            # The suggestion may be in another schema, so the whole reference is written again.
            line = text.line(span.line)[: span.column - 1]
            start = re.search(r'target\s+("[^"]*"|\w+)\s+schema\s+("[^"]*"|\w+)\s+table\s+$', line)
            table = parse_ref(f"table:{meant}")
            parts = map(lineage_name, (table.target, table.schema, table.table))
            if start:
                whole = Span(span.path, span.line, start.start() + 1, span.line, span.end_column)
                yield Edit(whole, "target {} schema {} table {}".format(*parts))
        else:
            yield Edit(span, lineage_name(meant))
        return
    for wrong in reversed(re.findall("`([^`]+)`", diagnostic.message)):
        matches = list(re.finditer(rf"(?<!\w){re.escape(wrong)}(?!\w)", written))
        if matches and "(p,s)" not in meant:
            yield from (Edit(text.part_of(span, *match.span()), meant) for match in matches)
            return


def _add_missing_fields(navigator: Navigator, text: Text, line: int) -> Iterator[Fix]:
    key = navigator.declaration_at(text.path, line)
    spec = navigator.index.spec(*key) if key and key[0] == "mapping" else None
    target = entity(navigator.index, spec.target) if spec else None
    if not (key and spec and target):
        return
    absent = [f for f in target.fields.values() if f.name not in spec.key | spec.fields]
    sections = {
        "key": [field.name for field in absent if field.name in target.key],
        "fields": [
            field.name for field in absent if field.required and field.name not in target.key
        ],
    }
    edits = [
        _insertion(navigator, text, Place(*key), section, fields)
        for section, fields in sections.items()
        if fields
    ]
    yield Fix("Add the missing required fields", "unmapped-field", tuple(edits))


def _insertion(
    navigator: Navigator, text: Text, mapping: Place, section: str, fields: list[str]
) -> Edit:
    entries = [f'{name}: {{from: "$.{name}"}}' for name in fields]
    key = navigator.reporter.span(mapping.key(section))
    is_written = text.within(key).strip("\"'") == section
    key = key if is_written else navigator.reporter.span(mapping.key("target"))
    line, margin = text.line(key.line), " " * (key.column - 1)
    if is_written and (brace := re.match(r"\s*:\s*\{(\s*\})?", line[key.end_column - 1 :])):
        column = key.end_column + brace[0].index("{") + 1
        at = Span(text.path, key.line, column, key.line, column)
        return Edit(at, ", ".join(entries) + ("" if brace[1] else ", "))
    below = re.match(rf"{margin} +(?=[^\s#])", text.line(key.line + 1)) if is_written else None
    lines = [] if is_written else [f"{margin}{section}:"]
    lines += [(below[0] if below else margin + "  ") + entry for entry in entries]
    at = Span(text.path, key.line, len(line) + 1, key.line, len(line) + 1)
    return Edit(at, "".join(text.line_end + added for added in lines))
