"""A declared mapping as a form sends it. Its mistakes are told in the form's words."""

from typing import Any

from msgspec import Struct, structs

from winze_engine.checks.locating import Reporter
from winze_engine.diagnostics import Problem
from winze_engine.editing import declaring
from winze_engine.editing.texts import supposing
from winze_engine.incremental.index import Index
from winze_engine.model.declared import declared_mapping
from winze_engine.syntax.documents import is_lineage_file
from winze_engine.syntax.lineage.files import LineageFile
from winze_engine.syntax.lineage.parser import DeclaredMapping, Input
from winze_engine.views.declared import field_of, message_of
from winze_engine.views.plain import Plain
from winze_engine.views.search import search
from winze_engine.views.unread import files_hiding
from winze_selectors import BadSelector, Ref, parse_ref

_CHOOSE = "type part of a name, and choose from the list"
# For the codes whose own help tells what to write in a file.
_HELP = {
    "missing-key": "add one",
    "external-target": "choose a table or a column of this model",
    "misplaced-key": "empty this field, or map columns",
    "bad-folder": _CHOOSE,
    "unknown-name": _CHOOSE,
    "unknown-object": _CHOOSE,
}


class FieldError(Struct, frozen=True):
    # `name`, `target`, `inputs`, `inputs.<position>`, `expression` or `properties`.
    field: str
    message: str
    help: str


class Rejected(Exception):
    """A mapping that would not be valid."""

    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__("; ".join(f"{error.field}: {error.message}" for error in errors))
        self.errors = errors


def put(index: Index, reporter: Reporter, form: Plain, old_name: str) -> dict[str, bytes]:
    """The file to save. A mistake that the mapping already has does not stand in the way."""
    name = form["name"]
    mapping = _read(index, form, old_name)
    files = declaring.with_mapping(index, name, mapping, old_name)
    known = [problem.message for problem in declared_mapping.problems(index, old_name)]
    errors = []
    with supposing(index, files):
        for problem in declared_mapping.problems(index, name):
            if problem.message in known:
                known.remove(problem.message)
            else:
                errors.append(_told(index, reporter, problem))
    if errors:
        raise Rejected(errors)
    return files


def _read(index: Index, form: Plain, old_name: str) -> DeclaredMapping:
    name, properties = form["name"], form.get("properties") or {}
    errors: list[FieldError] = []

    def check_name(field: str, text: str) -> None:
        """Selectors and texts are quoted, so only a name can be what the parser refuses."""
        alone = declaring.mapping_text(text, DeclaredMapping(None, ()))
        flaws = LineageFile("", alone.encode()).flaws()
        errors.extend(FieldError(field, flaw.message, flaw.help) for flaw in flaws[:1])

    def reference(field: str, selector: str) -> Ref | None:
        try:
            found = parse_ref(selector)
        except BadSelector:
            errors.append(_not_a_selector(index, field, selector))
            return None
        for part in filter(None, structs.astuple(found)):
            check_name(field, part)
        return found

    def given(field: str, row: dict[str, Any]) -> Input | None:
        source, alias = reference(field, row["source"]), row.get("alias")
        if alias is not None:
            check_name(field, alias)
        return Input(source, alias) if source else None

    check_name("name", name)
    errors += _clashes(index, name, old_name)
    target = reference("target", form["target"])
    inputs = [given(f"inputs.{position}", row) for position, row in enumerate(form["inputs"])]
    for key in properties:
        check_name("properties", key)
    if errors:
        raise Rejected(errors)
    texts = form.get("expression"), form.get("filter"), form.get("notes")
    return DeclaredMapping(target, tuple(filter(None, inputs)), *texts, properties)


def _clashes(index: Index, name: str, old_name: str) -> list[FieldError]:
    if index.specs("declared", name) or index.specs("mapping", name):
        taken = FieldError("name", f"the name `{name}` is taken", "choose another")
        return [] if name == old_name else [taken]
    help = "mend that first, or choose another name"
    return [
        FieldError("name", f"`{name}` may be in `{path}`, which has an error", help)
        for path in filter(is_lineage_file, files_hiding(index, name))
    ]


def _not_a_selector(index: Index, field: str, text: str) -> FieldError:
    if not text:
        return FieldError(field, "no table or column is named", _CHOOSE)
    found, _ = search(index, text, ("table", "column", "field"), field != "target", 0, 1)
    help = f"did you mean `{found[0].subject}`?" if found else _CHOOSE
    return FieldError(field, f"`{text}` is not the full name of a table or a column", help)


def _told(index: Index, reporter: Reporter, problem: Problem) -> FieldError:
    message, help = message_of(index, problem), reporter.help(problem)
    if message != problem.message:
        help = "save again once that is mended"
    elif not help.startswith("did you mean"):
        help = _HELP.get(problem.code, help)
    return FieldError(field_of(problem), message, help)
