"""What to ask once a script has run: an object's rows, and what became of an entity's sources."""

from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest, suggest
from winze_engine.model import names
from winze_engine.model.entities.entities import ExpressionRule, Field
from winze_engine.model.metrics.marts import Mart, mart, marts_serving
from winze_engine.model.metrics.measures import SimpleMeasure
from winze_engine.model.pipelines import OnField, Pipeline, Reference, Rule, pipeline
from winze_engine.model.sources.mappings import Reading
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.model.values.transforms import cast_chain
from winze_engine.model.values.types import STRING
from winze_engine.preview.script import Script, ScriptWriter
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.ingestion import former_columns
from winze_engine.sql.entities.tables import staging_of
from winze_engine.sql.serving.measures import aggregate
from winze_engine.sql.text.layout import named, nested, select
from winze_engine.views.rules import meaning_of
from winze_selectors import Relation

_KINDS = ("entity", "mart", "metric")


class Listing(Struct, frozen=True):
    """Rows to show. `relation` can follow FROM."""

    relation: str
    columns: tuple[str, ...]
    key: tuple[str, ...]
    private: frozenset[str]
    # The earlier name of each field that has one.
    renamed_from: dict[str, str] = {}
    # A least or greatest value, which is that of some row.
    picks_a_row: bool = False


class Verdicts(Struct, frozen=True):
    """Both queries give a row for each sample row: `outcome`, `rules`, `failed_cast`, `source`."""

    quick: str
    # Also gives the key, and then the text at each path in `raw`.
    detailed: str
    # The fields that each rule reads.
    fields: dict[str, tuple[str, ...]]
    # By source and field: each path, and the position of its text among the raw values.
    raw: dict[tuple[str, str], dict[str, int]]
    # What each rule asks, in words.
    meanings: dict[str, str]


class Question(Struct, frozen=True):
    kind: str
    name: str
    script: Script
    listing: Listing
    verdicts: Verdicts | None = None


def question(writer: ScriptWriter, selector: str, by: str | None) -> Question:
    kind, name = _object(writer, selector)
    if kind == "metric":
        return Question(kind, name, writer.script, metric_listing(writer, name, by))
    if by is not None:
        raise BadRequest(f"only a metric is shown by a dimension, and `{name}` is not one")
    if served := kind == "mart" and mart(writer.index, name):
        return Question(kind, name, writer.script, _mart_listing(writer, served))
    listing, built = entity_listing(writer, name), pipeline(writer.index, name)
    return Question(kind, name, writer.script, listing, _verdicts(writer, built) if built else None)


def entity_listing(writer: ScriptWriter, name: str) -> Listing:
    index, entity = writer.index, find_entity(writer.index, name)
    if not (entity and (pipeline(index, name) or writer_of(index, name))):
        raise BadRequest(f"`{name}` has no rows, because no mapping has it as its `target`")
    table = writer.build(Relation.entity(name))
    return Listing(
        writer.ref(table.relation),
        tuple(column.name for column in table.columns),
        entity.key,
        writer.privacy.columns(index, name),
        {field.name: field.renamed_from for field in entity.fields.values() if field.renamed_from},
    )


def metric_listing(writer: ScriptWriter, name: str, by: str | None) -> Listing:
    marts = marts_serving(writer.index, name)
    if not marts:
        raise BadRequest(f"no mart serves `{name}`: add it to a mart's `measures`")
    served = next((m for m in marts if by is None or by in m.columns), None)
    if served is None:
        help = suggest(by or "", [column for m in marts for column in m.columns])
        raise BadRequest(f"`{name}` has no dimension `{by}`: {help}")
    rows, measure = _mart_listing(writer, served), served.measures[name]
    figure = aggregate(served, measure, writer.dialect, lambda column: f"mart.{writer.id(column)}")
    shown = {name: figure}
    private = {name} if writer.privacy.masks_measure(writer.index, served, measure) else set()
    key: tuple[str, ...] = ()
    if by is not None:
        key = (f"{by}_value" if by == name else by,)
        shown = {key[0]: f"mart.{writer.id(by)}"} | shown
        private.update(key if by in rows.private else ())
    projections = [named(sql, writer.id(column)) for column, sql in shown.items()]
    sql = select(projections, f"FROM {rows.relation} AS mart", "GROUP BY 1" if key else "")
    picks_a_row = isinstance(measure, SimpleMeasure) and measure.metric.agg in ("min", "max")
    return Listing(nested(sql), tuple(shown), key, frozenset(private), picks_a_row=picks_a_row)


def _object(writer: ScriptWriter, selector: str) -> tuple[str, str]:
    index = writer.index
    wanted, _, name = selector.replace(":", "/").rpartition("/")
    kinds = [
        kind
        for kind in _KINDS
        if wanted in ("", kind)
        and (find_entity(index, name) if kind == "entity" else index.specs(kind, name))
    ]
    if not kinds:
        known = [other for kind in _KINDS for _, other in index.linked("kind", kind)]
        raise BadRequest(f"there is no entity, mart or metric `{selector}`: {suggest(name, known)}")
    if len(kinds) > 1:
        choices = " or ".join(f"`{kind}/{name}`" for kind in kinds)
        raise BadRequest(f"`{name}` names more than one thing: write {choices}")
    return kinds[0], name


def _mart_listing(writer: ScriptWriter, served: Mart) -> Listing:
    table, base = writer.build(served.table), find_entity(writer.index, served.base)
    assert base
    return Listing(
        writer.ref(table.relation),
        tuple(column.name for column in table.columns),
        tuple(part for part in base.key if part in served.columns),
        writer.privacy.mart_columns(writer.index, served),
    )


def _verdicts(writer: ScriptWriter, built: Pipeline) -> Verdicts:
    """The raw values ride through the entity's own SQL, as more fields."""
    positions: dict[tuple[str, int], int] = {}
    raw: dict[tuple[str, str], dict[str, int]] = {}
    readers = []
    for reader in built.mappings:
        extra, former = {}, former_columns(reader)
        for field, value in reader.fields.items():
            # A sample need not have a column that only older rows had.
            for i, path in enumerate(p for p in value.paths if p.column not in former):
                position = positions.setdefault((field, i), len(positions))
                raw.setdefault((reader.source.name, field), {})[str(path)] = position
                extra[_raw_column(position)] = Reading(path, cast_chain(STRING))
        readers.append(structs.replace(reader, fields=reader.fields | extra))
    texts = {name: Field(name, STRING) for name in map(_raw_column, positions.values())}
    entity = structs.replace(built.entity, fields=built.entity.fields | texts)
    widened = structs.replace(built, entity=entity, mappings=tuple(readers))
    failed_cast = columns.failed_column(columns.FAILED_CAST, writer)
    verdict = [
        named(columns.OUTCOME if columns.has_outcome(built) else columns.KEPT, "outcome"),
        named(columns.FAILED_RULES if built.has_rules else "''", "rules"),
        named(failed_cast if columns.stopping_casts(built) else "NULL", "failed_cast"),
        named(names.SOURCE, "source"),
    ]
    details = [named(writer.text_of(entity.key), "row_key"), *texts]
    staged = writer.ref(Relation.helper(entity.name, "staged"))
    return Verdicts(
        select(verdict, f"FROM {staged}"),
        select(verdict + details, f"FROM {nested(staging_of(widened, writer).query().sql)}"),
        {rule.name: _fields_read(rule, built) for rule in built.rules},
        raw,
        {rule.name: meaning_of(rule) for rule in built.rules},
    )


def _raw_column(position: int) -> str:
    return f"{names.WORKING_PREFIX}raw_{position}"


def _fields_read(rule: Rule, built: Pipeline) -> tuple[str, ...]:
    match rule.subject:
        case OnField(column=column):
            return (column.removesuffix(names.DIRECT),)
        case ExpressionRule(expression=expression):
            return tuple(expression.columns)
        case Reference(relationship=via):
            return tuple(column for column, _ in via.references)
    return built.entity.key
