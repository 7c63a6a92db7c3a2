"""Finds the model's objects by kind and by selector."""

from winze_engine.cancelling import with_pauses
from winze_engine.diagnostics import BadRequest, Place, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.asking.dimensions import shared_dimensions
from winze_engine.model.built_tables import KnownColumn, is_source
from winze_engine.model.handwritten.joined import joined
from winze_engine.model.kinds import KINDS
from winze_engine.model.steps.steps import entity_names, find_entity, writer_of
from winze_engine.model.tables import known_table, named_tables
from winze_engine.views.declared import as_written
from winze_engine.views.describe import DESCRIBERS
from winze_engine.views.plain import Plain, present
from winze_engine.views.unread import files_hiding, hiding_place
from winze_selectors import TOOLS, Named, Ref

# From what `list` and `export` call each kind to what a selector does.
LISTED = {kind.plural: name for name, kind in KINDS.items() if kind.plural}
NAMED_KINDS = [kind for kind in LISTED.values() if kind != "table"]


def objects_of(index: Index, kind: str) -> list[Plain]:
    if kind == "table":
        tables = with_pauses(list(named_tables(index)))
        return [table_or_column(index, table)[0] for table in tables if known_table(index, table)]
    found = (_named(index, kind, name) for name in with_pauses(names_of(index, kind)))
    return [described for described, _ in filter(None, found)]


def named_object(index: Index, wanted: Named) -> tuple[Plain, Place]:
    kind, name = wanted.kind, wanted.name
    if kind in NAMED_KINDS and (found := _named(index, kind, name)):
        described, place = found
        if kind == "metric":
            described |= present(dimensions=shared_dimensions(index, name))
        return described | present(unread_files=files_hiding(index, name)), place
    selector = str(wanted) if name else kind
    if name and (hidden := hiding_place(index, name)):
        raise BadRequest(f"`{selector}` {hidden}")
    kinds = [kind] if kind in NAMED_KINDS else NAMED_KINDS
    known = [f"{of}/{other}" for of in kinds for other in names_of(index, of)]
    help = suggest(selector, known, "write a selector such as `entity/<name>`")
    raise BadRequest(f"the model has no `{selector}`: {help}")


def table_or_column(index: Index, reference: Ref) -> tuple[Plain, Place]:
    """It must exist."""
    table = known_table(index, reference.local.with_column(None))
    assert table
    where = _handwritten(index, reference) | {
        "target": reference.target,
        "schema": reference.schema,
        "table": reference.table,
    }
    if reference.column is not None:
        column = table.columns[reference.column]
        return _column(reference, column) | where, column.place
    columns = [_column(reference.with_column(name), c) for name, c in table.columns.items()]
    named = {"name": reference.table_name, "selector": str(reference), "columns": columns}
    return named | where, table.place


def _handwritten(index: Index, reference: Ref) -> Plain:
    """What a team's own project says of a table."""
    may_be_theirs = reference.is_local and (reference.target in TOOLS or is_source(reference))
    projects, selector = joined(index) if may_be_theirs else None, str(reference.with_column(None))
    node = projects.tables[selector].node if projects and selector in projects.tables else None
    if not (projects and node):
        return {}
    shape = projects.shape(selector)
    about = present(
        kind=node.kind,
        description=node.description,
        exposure_kind=node.exposure_kind,
        url=node.url,
        coarse=projects.why_coarse(selector) or None,
        may_have_more_columns=not (shape.has_all_columns or node.is_end) or None,
        reads_unknown=list(shape.trace.unknown_tables if shape.trace else ()),
        same_as=None if node.ref == reference.with_column(None) else str(node.ref),
    )
    whose = present(file=node.file, owner=node.owner, read_only=reference.target in TOOLS or None)
    return whose if reference.column else about | whose


def _column(reference: Ref, column: KnownColumn) -> Plain:
    about = present(type=column.type, classification=column.classification)
    return {"name": reference.column, "selector": str(reference)} | about


def names_of(index: Index, kind: str) -> list[str]:
    if kind == "mapping":
        return sorted({*index.names("mapping"), *index.names("declared")})
    return entity_names(index) if kind == "entity" else index.names(kind)


def _named(index: Index, kind: str, name: str) -> tuple[Plain, Place] | None:
    identity = {"name": name, "selector": f"{kind}/{name}"}
    if kind == "mapping" and not index.specs(kind, name) and index.specs("declared", name):
        return identity | as_written(index, name), Place("declared", name)
    if index.specs(kind, name):
        resolved = KINDS[kind].resolver.first(index, name)
        return identity | DESCRIBERS[kind](index, resolved), Place(kind, name)
    writer = writer_of(index, name) if kind == "entity" else None
    if writer and (output := find_entity(index, name)):
        described = DESCRIBERS[kind](index, output) | {"step": writer.name}
        return identity | described, Place("step", writer.name)
    return None
