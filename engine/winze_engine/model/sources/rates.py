"""The table of exchange rates that `convert` reads."""

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.column_types import ColumnType, type_at
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.types import Type, decimal
from winze_engine.syntax.specs.metrics import FxRatesSpec
from winze_selectors import Relation

# What a rate is read as where no entity declares it. One with more decimals is not used.
UNDECLARED_RATE = decimal(24, 12)
_KINDS = {
    "from": ("string",),
    "to": ("string",),
    "rate": ("decimal", "int"),
    "valid_from": ("date", "timestamp"),
    "valid_to": ("date", "timestamp"),
}


class RateTable(Struct, frozen=True):
    # An entity, or else the source that stands for a table which the model does not build.
    relation: Relation
    # By the catalog's key for each.
    columns: dict[str, str]
    rate_type: Type = UNDECLARED_RATE
    # Its entity keeps versions, and those are not the periods of its rates.
    reads_current: bool = False

    @property
    def entity(self) -> str | None:
        return None if self.relation.is_source else self.relation.owner


@resolver("rate_table")
def rate_table(index: Index, name: str, spec: FxRatesSpec, found: Findings) -> RateTable:
    here = found.here
    written = spec.from_column, spec.to_column, spec.rate, spec.valid_from, spec.valid_to
    columns = dict(zip(_KINDS, written, strict=True))
    found.attempt(here.at("relation"), names.check_table_name, spec.relation)
    for key, column in columns.items():
        if (first := next(k for k in columns if columns[k] == column)) != key:
            message = f"`{column}` is already the column for `{first}`"
            found.add("bad-value", message, "name another column", here.at(key))
    if not (index.specs("entity", spec.relation) or index.linked("output", spec.relation)):
        declared = source_named(index, spec.relation).columns
        for key, column in columns.items():
            found.attempt(here.at(key), _check_column, column, declared)
        return RateTable(Relation.source(spec.relation), columns)
    builder = find_entity(index, spec.relation)
    types = {
        key: found.attempt(here.at(key), _field_type, builder, key, column)
        for key, column in columns.items()
        if builder and builder.fields
    }
    return RateTable(
        Relation.entity(spec.relation),
        columns,
        types.get("rate") or UNDECLARED_RATE,
        bool(builder and builder.keeps_versions) and spec.valid_to != names.VALID_TO,
    )


def _check_column(name: str, declared: dict[str, ColumnType] | None) -> None:
    type_at(parse_path(str(Path(name))), declared)


def _field_type(builder: Entity, key: str, name: str) -> Type | None:
    is_added = builder.keeps_versions and name in names.VERSION_COLUMNS
    type = names.VERSION_COLUMNS[name] if is_added else builder.field(name).type
    if type and type.kind not in _KINDS[key]:
        message = f"`{key}` takes {' or '.join(_KINDS[key])}, and `{name}` is {type}"
        raise Invalid("type-mismatch", message, "name another field, or change its type")
    if type and type.is_number and not type.whole_digits:
        message = f"`{name}` is {type}, which cannot hold a rate of 1"
        raise Invalid("type-mismatch", message, "give it a digit before the point")
    return type
