"""A source: where its rows are, and how to tell when each arrived and whether it is a deletion."""

from collections.abc import Mapping

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.resolving import Findings, read_hours, resolver
from winze_engine.model.settings import settings_of
from winze_engine.model.sources.formulas import Formula, read_condition
from winze_engine.model.sources.loaders import LOADERS, OWN_COLUMNS, Loader
from winze_engine.model.sources.rows import Row
from winze_engine.model.steps.steps import required_entity
from winze_engine.model.values.chains import Chain, cast_chain
from winze_engine.model.values.column_types import ANY, ColumnType, type_at
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP
from winze_engine.syntax.specs.sources import LoaderName, SourceSpec

ABSENT = "absent"
_TABLE_KEYS = ("database", "schema", "table")


class InTable(Struct, frozen=True, tag=True):
    # None for the settings' database and bronze schema.
    database: str | None
    schema: str | None
    table: str


class DbtSource(Struct, frozen=True, tag=True):
    source: str
    table: str


class TheirModel(Struct, frozen=True, tag=True):
    # With its schema, and even its database, where SQLMesh needs those.
    parts: tuple[str, ...]
    # In dbt, where the name alone would find another package's.
    package: str | None = None


class OurEntity(Struct, frozen=True, tag=True):
    name: str


Origin = InTable | DbtSource | TheirModel | OurEntity


class Ingestion(Struct, frozen=True):
    """What stands in for `_load_id`, `_ingested_at` and `_source_row_id`."""

    loaded_at: Path | None = None
    time_chain: Chain = cast_chain(TIMESTAMP)
    # None where the time of arrival is all that tells loads apart.
    load_id: Path | None = None
    # Empty where a hash of the row has to do.
    row_id: tuple[Path, ...] = ()
    ids_are_ordered: bool = False

    @property
    def paths(self) -> list[Path]:
        return [*filter(None, (self.loaded_at, self.load_id)), *self.row_id]


class Source(Struct, frozen=True):
    name: str
    origin: Origin
    is_declared: bool = True
    loader: LoaderName | None = None
    ingestion: Ingestion = Ingestion()
    # A row is a deletion if it meets either.
    marker: Formula | None = None
    deleted_when: Formula | None = None
    # As on `Loader`.
    keeps_versions: Formula | None = None
    # The loader's columns that the table may lack.
    optional: tuple[str, ...] = ()
    # None unless it says, or is an entity. With the loader's, which need not be listed.
    columns: dict[str, ColumnType] | None = None
    description: str | None = None
    renamed_from: str | None = None
    # How long after a later row has arrived an earlier one may still come.
    arrival_lag_hours: int | None = None
    # It always holds every live row, so a key that it no longer has is deleted.
    deletes_absent: bool = False

    @property
    def may_lack_id(self) -> bool:
        """Whether its rows may be known only by a hash."""
        return all(path.column in self.optional for path in self.ingestion.row_id)

    @property
    def has_deletions(self) -> bool:
        return bool(self.marker or self.deleted_when)

    @property
    def is_changed_in_place(self) -> bool:
        return self.loader is not None and LOADERS[self.loader].keeps_versions is not None

    @property
    def deletion_paths(self) -> list[Path]:
        conditions = filter(None, (self.marker, self.deleted_when, self.keeps_versions))
        return list(dict.fromkeys(path for c in conditions for path in c.inputs.values()))

    @property
    def typed_columns(self) -> dict[str, ColumnType]:
        return {name: type for name, type in (self.columns or {}).items() if type != ANY}

    @property
    def entity(self) -> str | None:
        return self.origin.name if isinstance(self.origin, OurEntity) else None


@query
def source_named(index: Index, name: str) -> Source:
    """One that is not declared is its name's table in the bronze schema, or of rates in silver."""
    if declared := source.first(index, name):
        return declared
    holds_rates = index.linked("rates", name) and not index.linked("readers", name.casefold())
    origin = InTable(None, settings_of(index).schemas.silver if holds_rates else None, name)
    return Source(name, origin, False, None, _OWN_INGESTION, optional=OWN_COLUMNS.optional)


@resolver("source")
def source(index: Index, name: str, spec: SourceSpec, found: Findings) -> Source:
    here = found.here
    found.attempt(here, names.check_source_name, name)
    origin = found.attempt(here, _origin, name, spec) or InTable(None, None, name)
    if isinstance(origin, OurEntity):
        listed_columns = _entity_columns(index, origin.name, found)
    else:
        listed_columns = _columns(spec.columns, found)
    loader = _loader(spec, origin, listed_columns)
    columns = listed_columns
    if listed_columns is not None and loader:
        columns = dict.fromkeys(sorted(loader.columns), ANY) | listed_columns
    deleted_when = None
    if spec.deleted_when not in (None, ABSENT):
        place = here.at("deleted_when")
        deleted_when = found.attempt(place, _deleted_when, spec.deleted_when, columns)
    marker, keeps_versions = _marker(loader, deleted_when)
    optional = [c for c in (loader.optional if loader else ()) if c not in (listed_columns or ())]
    ingestion = _ingestion(spec, loader, columns, found)
    if spec.renamed_from is not None:
        found.attempt(here.at("renamed_from"), names.check_source_name, spec.renamed_from)
    return Source(
        name,
        origin,
        loader=spec.loader,
        ingestion=ingestion,
        marker=marker,
        deleted_when=deleted_when if deleted_when and deleted_when.inputs else None,
        keeps_versions=keeps_versions,
        optional=tuple(optional),
        columns=columns,
        description=spec.description,
        renamed_from=spec.renamed_from,
        arrival_lag_hours=found.attempt(here.at("arrival_lag"), _arrival_lag, spec, ingestion),
        deletes_absent=spec.deleted_when == ABSENT,
    )


def _arrival_lag(spec: SourceSpec, ingestion: Ingestion) -> int | None:
    if spec.arrival_lag is None:
        return None
    if spec.deleted_when == ABSENT:
        message = "`deleted_when: absent` has to read every row, and `arrival_lag` skips old ones"
        raise Invalid("misplaced-key", message, "remove one of the two")
    if ingestion.loaded_at is None:
        message = "nothing says when a row of this source arrived"
        raise Invalid("missing-key", message, "give the source a `loader` or `loaded_at`")
    return read_hours(spec.arrival_lag)


def _origin(name: str, spec: SourceSpec) -> Origin:
    given = [key for key in ("source", "ref", "entity") if getattr(spec, key) is not None]
    given += [key for key in _TABLE_KEYS if getattr(spec, key) is not None][:1]
    if spec.entity is not None:
        given += [key for key in ("loader", "columns") if getattr(spec, key) is not None]
    if len(given) > 1:
        message = f"a source with `{given[0]}` cannot have `{given[1]}`"
        raise Invalid("misplaced-key", message, "remove one of the two", (given[1],))
    if spec.entity is not None:
        return OurEntity(spec.entity)
    if spec.source is not None:
        if len(spec.source) != 2:
            message, help = "a dbt source has two names", "write `source: [<source>, <table>]`"
            raise Invalid("wrong-shape", message, help, ("source",))
        return DbtSource(*_stored_names("source", *spec.source))
    if isinstance(spec.ref, str):
        return TheirModel(_stored_names("ref", *spec.ref.split(".", 2)))
    if spec.ref is not None:
        if len(spec.ref) != 2:
            message, help = "this is no model's name", "write a name, or `[<package>, <model>]`"
            raise Invalid("wrong-shape", message, help, ("ref",))
        package, model = _stored_names("ref", *spec.ref)
        return TheirModel((model,), package)
    for key in _TABLE_KEYS:
        if getattr(spec, key) is not None:
            _stored_names(key, getattr(spec, key))
    return InTable(spec.database, spec.schema, spec.table or name)


def _stored_names(key: str, *given: str) -> tuple[str, ...]:
    try:
        for name in given:
            names.check_stored_name(name)
    except Invalid as error:
        raise error.placed(key) from None
    return given


def _columns(written: dict[str, str] | None, found: Findings) -> dict[str, ColumnType] | None:
    if not written:
        return None
    from winze_engine.model.values.column_type_syntax import read_column_type

    columns = {}
    for name, text in written.items():
        found.attempt(found.here.key("columns", name), parse_path, str(Path(name)))
        columns[name] = found.attempt(found.here.at("columns", name), read_column_type, text) or ANY
    return columns


def _entity_columns(index: Index, name: str, found: Findings) -> dict[str, ColumnType] | None:
    read = required_entity(index, name, found.here.at("entity"), found)
    return entity_columns(index, read) if read and read.fields else None


def entity_columns(index: Index, read: Entity) -> dict[str, ColumnType]:
    """Without looking at its mappings, which may lead back to a source that asks."""
    types = {field.name: field.type for field in read.fields.values()}
    if read.keeps_versions:
        types |= names.VERSION_COLUMNS
    if read.is_incremental or len(index.linked("mappings", read.name)) > 1:
        types[names.SOURCE] = STRING
    if read.tracks_rows:
        types |= names.INGESTION_COLUMNS
    return {column: ColumnType.of_field(type) if type else ANY for column, type in types.items()}


def _loader(
    spec: SourceSpec, origin: Origin, columns: Mapping[str, ColumnType] | None
) -> Loader | None:
    if spec.loader:
        return LOADERS[spec.loader]
    if spec.loaded_at is not None or spec.row_id is not None or isinstance(origin, OurEntity):
        return None
    return OWN_COLUMNS if columns is None or OWN_COLUMNS.columns & columns.keys() else None


def _loaders_ingestion(loader: Loader) -> Ingestion:
    return Ingestion(
        Path(loader.loaded_at),
        loader.time_chain,
        Path(loader.load_id) if loader.load_id else None,
        (Path(loader.row_id),) if loader.row_id else (),
        loader.ids_are_ordered,
    )


_OWN_INGESTION = _loaders_ingestion(OWN_COLUMNS)


def _ingestion(
    spec: SourceSpec,
    loader: Loader | None,
    columns: Mapping[str, ColumnType] | None,
    found: Findings,
) -> Ingestion:
    """`loaded_at` and `row_id` each take the place of the loader's own."""
    ingestion = _loaders_ingestion(loader) if loader else Ingestion()
    if spec.loaded_at is not None:
        path = found.attempt(found.here.at("loaded_at"), _time_path, spec.loaded_at, columns)
        ingestion = Ingestion(path, row_id=ingestion.row_id)
    if spec.row_id is not None:
        place = found.here.at("row_id")
        if isinstance(spec.row_id, str):
            paths = [found.attempt(place, Row(columns).path, spec.row_id)]
        else:
            parts = enumerate(spec.row_id)
            paths = [found.attempt(place.at(i), Row(columns).path, text) for i, text in parts]
        row_id = tuple(filter(None, paths))
        ingestion = structs.replace(ingestion, row_id=row_id, ids_are_ordered=bool(row_id))
    return ingestion


def _time_path(text: str, columns: Mapping[str, ColumnType] | None) -> Path:
    path = parse_path(text)
    type = type_at(path, columns)
    if type.field_type not in (None, STRING, DATE, TIMESTAMP) or type.family == "float":
        message = f"`{path}` is {type}, and `loaded_at` takes a time"
        raise Invalid("type-mismatch", message, "name a timestamp, or text in ISO 8601")
    return path


def _deleted_when(text: str, columns: Mapping[str, ColumnType] | None) -> Formula:
    condition = read_condition(text, Row(columns))
    if not condition.inputs and str(condition) != "FALSE":
        message = "this says the same of every row"
        raise Invalid("bad-value", message, "use a path, or `false` to keep every row")
    return condition


def _marker(
    loader: Loader | None, deleted_when: Formula | None
) -> tuple[Formula | None, Formula | None]:
    """It counts beside `deleted_when`, unless that is `false` or reads the marker itself."""
    if loader is None or loader.marker is None:
        return None, None
    marker = read_condition(loader.marker, Row())
    if deleted_when and (not deleted_when.inputs or marker.inputs.keys() & deleted_when.inputs):
        return None, None
    return marker, read_condition(loader.keeps_versions, Row()) if loader.keeps_versions else None
