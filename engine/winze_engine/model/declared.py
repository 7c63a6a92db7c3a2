"""What `.lineage` files declare, held to the rest of the model."""

from collections.abc import Iterator

from msgspec import structs

from winze_engine.diagnostics import Cause, Place, Problem, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.built_tables import KnownTable, built_table, may_be_declared
from winze_engine.model.externals import folder_of_owner, owner_of
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.tables import (
    exists,
    is_handwritten,
    is_unread,
    known_table,
    nearest_object,
    own_name,
)
from winze_engine.syntax.lineage.parser import DeclaredMapping, DeclaredTable, Input
from winze_selectors import IMPLYING, Ref


@resolver("table")
def declared_table(index: Index, name: str, spec: DeclaredTable, found: Findings) -> DeclaredTable:
    if is_handwritten(index, spec.table):
        message = f"`{name}` is in your {spec.table.target} project, which alone says what it has"
        found.add("duplicate-name", message, "remove this table", found.here)
    elif not may_be_declared(spec.table) and (built := built_table(index, spec.table)):
        message = f"the specs build `{name}`, so they alone say which columns it has"
        related = [("built here", built.place)]
        found.add("duplicate-name", message, "remove this table", found.here, related)
    return spec


@resolver("declared")
def declared_mapping(
    index: Index, name: str, spec: DeclaredMapping, found: Findings
) -> DeclaredMapping:
    """With only the endpoints that are right."""
    here, target = found.here, spec.target and own_name(index, spec.target)
    _check_name(index, name, found)
    for part, given in (("target", target), ("source", spec.inputs)):
        if not given and not spec.is_partial:
            help = f"add `{part} target <name> schema <name> table <name>`"
            found.add("missing-key", f"this mapping has no {part}", help, here.at(part))
    if target and not target.is_local:
        message = "a library or another model is read-only, so it cannot be a target"
        found.add("external-target", message, "declare the mapping there", here.at("target"))
        target = None
    if target and is_handwritten(index, target):
        message = f"a table of your {target.target} project is read-only, so it cannot be a target"
        found.add("external-target", message, "its edges come from that project", here.at("target"))
        target = None
    if spec.target and spec.target.column is None and spec.expression is not None:
        message, help = "a mapping of tables has no expression", "map columns, or use `notes`"
        found.add("misplaced-key", message, help, here.at("expression"))
    if target and not _is_there(index, target, here.at("target"), found):
        target = None
    inputs = [_input(index, spec, position, found) for position in range(len(spec.inputs))]
    first_use: dict[str, int] = {}
    for position, given_as in enumerate(spec.inputs):
        if given_as.alias and (first := first_use.setdefault(given_as.alias, position)) != position:
            message = f"two sources are named `{given_as.alias}`"
            place = here.at("source", position, "as")
            related = [("the first", here.at("source", first, "as"))]
            found.add("duplicate-name", message, "rename one", place, related)
    resolved = tuple(filter(None, inputs))
    types = dict(pair for given in resolved for pair in _external_types(index, given.source))
    whole = structs.replace(spec, target=target, inputs=resolved, external_types=types)
    return spec if whole == spec else whole  # Not a second copy of each of 100,000.


def _external_types(index: Index, source: Ref) -> Iterator[tuple[str, str | None]]:
    owner = None if source.is_local else owner_of(index, source)
    table = known_table(owner, source.local.with_column(None)) if owner else None
    columns = table.columns if table else {}
    for name in columns if source.column is None else [source.column]:
        if name in columns:
            yield str(source.with_column(name)), columns[name].type


def _check_name(index: Index, name: str, found: Findings) -> None:
    # One in YAML is named `<entity>.<source>`.
    if "." in name and index.specs("mapping", name):
        message = f"the mapping `{name}` is declared twice"
        related = [("in YAML", Place("mapping", name))]
        found.add("duplicate-name", message, "rename this one", found.here, related)
    elif "/" in name and name.partition("/")[0] in IMPLYING:
        message = f"names like `{name}` are kept for the edges that specs imply"
        found.add("reserved-name", message, "choose another name", found.here)


def _input(index: Index, spec: DeclaredMapping, position: int, found: Findings) -> Input | None:
    given, place = spec.inputs[position], found.here.at("source", position)
    source = own_name(index, given.source)
    if spec.target and (source.column is None) != (spec.target.column is None):
        ours, theirs = ("table", "column") if source.column is None else ("column", "table")
        message = f"this source is a {ours}, and the target is a {theirs}"
        found.add("mixed-levels", message, f"name a {theirs} here too", place)
        return None
    if not _is_there(index, source, place, found):
        return None
    if source.model is not None:
        return Input(structs.replace(source, model=folder_of_owner(index, source)), given.alias)
    return Input(source, given.alias)


def _is_there(index: Index, reference: Ref, place: Place, found: Findings) -> bool:
    owner = found.attempt(place, owner_of, index, reference)
    # A manifest that is not there yet is reported once, and must not keep the model from compiling.
    if owner is None or is_unread(index, reference):
        return False
    if reference.is_local and exists(index, reference):
        return True
    table = known_table(owner, reference.local.with_column(None))
    problem = _fault(owner, reference, table, place)
    if problem is None:
        return True
    if not reference.is_local:
        # Its table may be there, in a file that lost a column to a mistake.
        declaration = (
            (table.place.kind, table.place.name) if table else ("table", reference.table_name)
        )
        cause = Cause(folder_of_owner(index, reference), declaration)
        problem = structs.replace(problem, missing=None, causes=(cause,))
    found.problems.append(problem)
    return False


def _fault(owner: Index, reference: Ref, table: KnownTable | None, place: Place) -> Problem | None:
    name, column = reference.table_name, reference.column
    if table is None:
        message, help = f"there is no table `{name}`", "declare it, or name one that exists"
        wanted = reference.local.with_column(None)
        if not reference.is_local and (meant := nearest_object(owner, wanted)):
            help = f"did you mean `{meant.table_name}`?"
        return Problem("unknown-object", message, help, place.at("table"), missing=("table", name))
    if column is not None and column not in table.columns:
        message = f"`{name}` has no column `{column}`"
        help, at = suggest(column, table.columns, "declare it in that table"), place.at("column")
        return Problem("unknown-object", message, help, at, missing=("column", column))
    if column is None and not (reference.is_local or _is_whole(owner, table)):
        message, help = f"`{name}` could be read only in part", "mend the file that declares it"
        return Problem("broken-library", message, help, place.at("table"))
    return None


def _is_whole(owner: Index, table: KnownTable) -> bool:
    sites = owner.sites[table.place.kind, table.place.name]
    return owner.faulty_files.isdisjoint(site.path for site in sites)
