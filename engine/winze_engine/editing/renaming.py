"""The edits that rename a field, an entity, a list or a declared column across the model."""

import re

from winze_engine.diagnostics import BadRequest, Invalid, Place, Span
from winze_engine.editing.mentions import element_declared
from winze_engine.editing.navigation import Navigator
from winze_engine.editing.texts import Edit, Text, at_end, lineage_name
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.built_tables import is_source
from winze_engine.model.entities.entities import entity
from winze_engine.model.sources.rows import check_element_name
from winze_engine.model.steps.steps import find_entity, step
from winze_engine.model.tables import exists, is_handwritten
from winze_engine.syntax.documents import is_lineage_file
from winze_selectors import Relation, parse_ref


def current_name(index: Index, symbol: str) -> str:
    """Raises BadRequest, with the reason, for what cannot be renamed."""
    kind, _, name = symbol.partition("/")
    owner, _, field = name.partition(".")
    if kind == "entity" and find_entity(index, name):
        return name
    if kind == "element" and (element := element_declared(index, symbol)):
        return element[1]
    if kind == "field" and (declared := entity(index, owner)) and field in declared.fields:
        return field
    if kind == "field" and (output := find_entity(index, owner)) and field in output.fields:
        raise BadRequest(f"`{field}` is made by a step, so its manifest and its code name it")
    if symbol.startswith(("library:", "model:")):
        raise BadRequest(f"`{symbol}` is in a library or another model, which is read-only here")
    if symbol.startswith("column:") and exists(index, column := parse_ref(symbol)):
        if is_handwritten(index, column):
            raise BadRequest(
                f"`{symbol}` is in your {column.target} project, which is read-only here"
            )
        if is_source(column):
            raise BadRequest("a bronze column has the name that its source gives it")
        return column.column or ""
    raise BadRequest(
        "only a field, an entity, a list or a declared column that exists can be renamed"
    )


def rename_edits(navigator: Navigator, symbol: str, new: str) -> list[Edit]:
    index = navigator.index
    old = current_name(index, symbol)
    if new == old:
        return []
    _check_free(index, symbol, new)
    edits = []
    for mention, span in navigator.references(symbol):
        is_whole_name = is_lineage_file(span.path) and mention.within is None
        edits.append(Edit(span, lineage_name(new) if is_whole_name else new))
    if symbol.startswith("field/"):
        owner = symbol.removeprefix("field/").partition(".")[0]
        _check_meaning_is_kept(index, owner, old, new)
        edits.append(_record_old_name(navigator, owner, old))
    return sorted(edits)


def _check_free(index: Index, symbol: str, new: str) -> None:
    kind, _, name = symbol.partition("/")
    try:
        if kind == "entity":
            names.check_table_name(new)
            is_taken = new.casefold() != name.casefold() and bool(
                index.linked("relation", new.casefold())
            )
        elif element := element_declared(index, symbol):
            check_element_name(new)
            is_taken = new in index.specs("mapping", element[0])[0].each
        elif kind == "field":
            names.check_field_name(new)
            entity_name, _, old = name.partition(".")
            owner = find_entity(index, entity_name)
            others = set(owner.fields if owner else ()) - {old}
            added = names.VERSION_COLUMNS if owner and owner.keeps_versions else ()
            is_taken = new.casefold() in map(str.casefold, (*others, *added))
        else:
            is_taken = exists(index, parse_ref(symbol).with_column(new))
    except Invalid as invalid:
        raise BadRequest(f"{invalid.message}: {invalid.help}") from None
    if is_taken:
        raise BadRequest(f"the name `{new}` is taken")


def _check_meaning_is_kept(index: Index, owner: str, old: str, new: str) -> None:
    """Each of these would pass `check`, and give other numbers or fail in the warehouse."""
    from winze_engine.editing.sql_names import names_in_sql

    if new.lower() in ("true", "false", "null"):
        raise BadRequest(f"an expression would read `{new}` as a value, not as a field")
    declared = entity(index, owner)
    for field in declared.fields.values() if declared else ():
        if field.name != old and field.canonical == new:
            raise BadRequest(f"the name `{new}` is taken: in metrics it stands for `{field.name}`")
    for _, name in index.linked("kind", "step"):
        wired = step(index, name)
        if wired and Relation.entity(owner) in wired.inputs.values():
            body = wired.manifest.body if wired.manifest else None
            if any(word == old.lower() for word, _ in names_in_sql(body or "")):
                raise BadRequest(f"the SQL of the step `{name}` names `{old}`: rename it by hand")


def _record_old_name(navigator: Navigator, owner: str, old: str) -> Edit:
    """Earlier names stay, since nothing here tells which of them has been deployed."""
    reporter, field = navigator.reporter, Place("entity", owner, ("fields", old))
    written = navigator.index.specs("entity", owner)[0].fields[old].renamed_from
    if isinstance(written, str):
        return Edit(reporter.span(field.at("renamed_from")), f"[{written}, {old}]")
    if written:
        last = reporter.span(field.at("renamed_from", len(written) - 1))
        text = Text(last.path, navigator.index.texts.get(last.path))
        before = text.line(last.line)[: last.column - 1]
        if re.fullmatch(r" *- +", before):
            return Edit(_end_of_line(text, last.end_line), text.line_end + before + old)
        return Edit(at_end(last), f", {old}")
    key, type = reporter.span(field.key("type")), reporter.span(field.at("type"))
    name = reporter.span(field.key())
    text = Text(key.path, navigator.index.texts.get(key.path))
    between = text.within(Span(key.path, name.end_line, name.end_column, key.line, key.column))
    if key < name or re.match(r"\s*:\s*(&\S+\s+)", between):
        raise BadRequest(f"`{old}` shares its definition through an anchor: write it out first")
    if re.match(r"\s*:\s*\{", between):
        return Edit(at_end(type), f", renamed_from: {old}")
    line_end = _end_of_line(text, type.end_line)
    return Edit(line_end, f"{text.line_end}{' ' * (key.column - 1)}renamed_from: {old}")


def _end_of_line(text: Text, line: int) -> Span:
    column = len(text.line(line)) + 1
    return Span(text.path, line, column, line, column)
