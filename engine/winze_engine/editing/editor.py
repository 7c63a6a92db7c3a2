"""The questions of an editor, and the edits that it or a form may ask for.

Lines and columns count from 1, in code points. Nothing here changes a file.
"""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, Protocol

from winze_engine.checks.locating import Reporter
from winze_engine.diagnostics import BadRequest, Diagnostic, Place, Span
from winze_engine.editing import declaring, mapping_form
from winze_engine.editing.completion import Choice, choices_at
from winze_engine.editing.fixes import Fix, fixes_for
from winze_engine.editing.hover import as_markdown
from winze_engine.editing.mentions import element_declared, mentions_in
from winze_engine.editing.navigation import Navigator
from winze_engine.editing.renaming import current_name, rename_edits
from winze_engine.editing.texts import Edit, Text, supposing
from winze_engine.incremental.index import Index
from winze_engine.lineage.graph import Graph
from winze_engine.model.externals import folder_of_owner, libraries
from winze_engine.model.steps.steps import find_entity
from winze_engine.views.plain import Plain, present
from winze_selectors import Named, Ref, in_graph

MOST_RESULTS = 200


class Answers(Protocol):
    """The questions of the whole model that an editor's answers are made from."""

    def diagnostics(self) -> list[Diagnostic]: ...

    def get(self, selector: str) -> Plain: ...

    def graph(self) -> Graph: ...

    def external_anchor(self, folder: str, place: Place) -> Plain: ...


class Editor:
    def __init__(self, index: Index, reporter: Reporter, model: Answers) -> None:
        self._index, self._reporter, self._model = index, reporter, model
        self._navigator = Navigator(index, reporter)

    def inspect(self, path: str, line: int, column: int) -> Plain:
        """The symbol under the cursor, and what to compile or trace from there."""
        found = self._navigator.mention_at(path, line, column)
        symbol = found[0].symbol if found else ""
        around = self._subject_of(self._navigator.declaration_at(path, line))
        kind, _, name = symbol.partition("/")
        owner = f"entity/{name.partition('.')[0]}" if kind == "field" else symbol
        built = (s for s in (owner, around) if s.startswith(("entity/", "mart/", "step/")))
        return present(
            symbol=symbol or None,
            span=found and found[1],
            built=next(built, None),
            lineage=_vertex(symbol) or _vertex(around),
        )

    def hover(self, path: str, line: int, column: int) -> tuple[str, Span] | None:
        found = self._navigator.mention_at(path, line, column)
        described = found and self._described(found[0].symbol)
        if not (found and described):
            return None
        symbol = found[0].symbol
        title = symbol.replace("/", " ", 1) if re.match(r"\w+/", symbol) else symbol
        return as_markdown(title, described, self._model.graph(), _vertex(symbol)), found[1]

    def definition(self, path: str, line: int, column: int) -> Span | None:
        found = self._navigator.mention_at(path, line, column)
        if found is None:
            return None
        symbol = found[0].symbol
        kind, _, name = symbol.partition("/")
        if element := element_declared(self._index, symbol):
            return self._reporter.span(Place("mapping", element[0]).key("each", element[1]))
        if kind == "recipe":
            mentions = mentions_in(self._index, ("canonical_field", name.partition(".")[0])) or ()
            return next(
                (self._reporter.span(m.place) for m in mentions if m.symbol == symbol), None
            )
        if (kind, name) in self._index.sites:
            return self._reporter.span(Place(kind, name))
        for alias, library in libraries(self._index).items() if kind == "manifest" else ():
            if library and library.specs(kind, name):
                folder = folder_of_owner(self._index, Ref("", "", "", library=alias))
                return _point(self._model.external_anchor(folder, Place(kind, name)))
        described = self._get(_vertex(symbol) if kind == "field" else symbol)
        return _point(described["anchor"]) if described else None

    def references(self, path: str, line: int, column: int) -> list[tuple[Span, bool]]:
        """Each with whether it is the declaration."""
        found = self._navigator.mention_at(path, line, column)
        mentions = self._navigator.references(found[0].symbol) if found else []
        return [(span, mention.declares) for mention, span in mentions]

    def symbols(self, path: str | None, query: str) -> list[Plain]:
        """All of one file's, or the first of the model's whose names hold the query."""
        keys = (
            [key for key, _ in self._navigator.declarations_in(path)]
            if path
            else sorted(self._index.sites)
        )
        wanted = query.casefold()
        places = (
            found for key in keys for found in self._outline(key) if wanted in found[0].casefold()
        )
        return [
            present(name=name, kind=kind, container=container, span=self._reporter.span(place))
            for name, kind, container, place in islice(places, None if path else MOST_RESULTS)
        ]

    def complete(self, path: str, line: int, column: int) -> tuple[list[Choice], Span, bool]:
        """The choices, the text that one replaces, and whether there were too many to give."""
        text = Text(path, self._index.texts.get(path))
        typed = text.line(line)[: column - 1]
        prefix, choices = choices_at(self._index, text, line, column)
        wanted = prefix.lstrip('"').casefold()
        fitting = [choice for choice in choices if wanted in choice.label.casefold()]
        fitting.sort(key=lambda choice: not choice.label.casefold().startswith(wanted))
        replaced = Span(path, line, len(typed) - len(prefix) + 1, line, len(typed) + 1)
        return fitting[:MOST_RESULTS], replaced, len(fitting) > MOST_RESULTS

    def fixes(self, path: str, line: int, end_line: int) -> list[Fix]:
        spans = ((found, found.span) for found in self._model.diagnostics())
        there = (
            d for d, s in spans if s.path == path and s.line <= end_line and line <= s.end_line
        )
        return fixes_for(self._navigator, there)

    def renamable(self, path: str, line: int, column: int) -> tuple[str, str, Span]:
        """The symbol, its name, and where that is. Raises BadRequest if it cannot be renamed."""
        found = self._navigator.mention_at(path, line, column)
        symbol = found[0].symbol if found else ""
        name = current_name(self._index, symbol)
        assert found
        return symbol, name, found[1]

    def rename(self, symbol: str, new_name: str) -> list[Edit]:
        if self._index.faulty_files:
            raise BadRequest(
                f"`{min(self._index.faulty_files)}` has mistakes that could hide a use"
            )
        edits = rename_edits(self._navigator, symbol, new_name)
        files = {
            path: Text(path, self._index.texts[path]).edited(
                e for e in edits if e.span.path == path
            )
            for path in {edit.span.path for edit in edits}
        }
        before = {(found.code, found.span.path) for found in self._model.diagnostics()}
        with supposing(self._index, files):
            after = self._model.diagnostics()
        for found in after:
            if found.severity == "error" and (found.code, found.span.path) not in before:
                raise BadRequest(f"the rename would break `{found.span.path}`: {found.message}")
        return edits

    def put_mapping(self, written: Plain, replaces: str | None) -> dict[str, bytes]:
        """The file to save. `written` is shaped as `get` gives a declared mapping."""
        old_name = written["name"] if replaces is None else replaces
        return mapping_form.put(self._index, self._reporter, written, old_name)

    def delete_mapping(self, name: str) -> dict[str, bytes]:
        return declaring.without_mapping(self._index, name)

    def _subject_of(self, key: tuple[str, str] | None) -> str:
        if key is None:
            return ""
        spec = self._index.spec(*key)
        if key[0] in ("declared", "table"):
            return str((spec.target if key[0] == "declared" else spec.table) or "") if spec else ""
        return f"entity/{key[1].partition('.')[0]}" if key[0] == "mapping" else "/".join(key)

    def _outline(self, key: tuple[str, str]) -> Iterable[tuple[str, str, str | None, Place]]:
        kind, name = key
        here, spec = Place(kind, name), self._index.sites[key][0].declaration.spec
        if kind not in ("settings", "step_file", "exports"):
            yield name, "mapping" if kind == "declared" else kind, None, here
        if kind == "entity":
            yield from ((field, "field", name, here.key("fields", field)) for field in spec.fields)
        elif kind == "source":
            columns = spec.columns or ()
            yield from ((c, "source_column", name, here.key("columns", c)) for c in columns)
        elif kind == "table":
            yield from ((column, "column", name, here.at(column)) for column in spec.columns)

    def _described(self, symbol: str) -> Plain | None:
        kind, _, name = symbol.partition("/")
        if kind == "field":
            owner, _, field_name = name.partition(".")
            found = find_entity(self._index, owner)
            field = found.fields.get(field_name) if found else None
            if field is None:
                return None
            return present(
                type=field.type, description=field.description, classification=field.classification
            )
        if kind == "recipe":
            owner, _, id = name.partition(".")
            recipes = (self._get(f"canonical_field/{owner}") or {}).get("recipes", ())
            return next((recipe for recipe in recipes if recipe["id"] == id), None)
        if kind in ("manifest", "template"):
            holders = [self._index, *filter(None, libraries(self._index).values())]
            spec = next(filter(None, (holder.spec(kind, name) for holder in holders)), None)
            keys = ("kind", "grain", "agg", "expr", "description")
            return spec and present(**{key: getattr(spec, key, None) for key in keys})
        return self._get(symbol)

    def _get(self, selector: str | None) -> Plain | None:
        try:
            return self._model.get(selector) if selector else None
        except BadRequest:
            return None


def _vertex(symbol: str) -> str | None:
    if symbol.startswith(("table:", "column:")):
        return symbol
    kind, _, name = symbol.partition("/")
    return in_graph(Named(kind, name))


def _point(anchor: dict[str, Any]) -> Span:
    return Span(anchor["path"], anchor["line"], anchor["column"], anchor["line"], anchor["column"])
