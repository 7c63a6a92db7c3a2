"""What became of each row of an entity's samples, and why."""

from msgspec import Struct, structs

from winze_engine.model import names
from winze_engine.model.entities.entities import ExpressionRule, Field
from winze_engine.model.pipelines import OnField, Pipeline, Reference, Rule, Unreadable
from winze_engine.model.sources.fields import Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.chains import cast_chain
from winze_engine.model.values.paths import Path, overlap
from winze_engine.model.values.types import STRING
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.ingestion import former_columns
from winze_engine.sql.entities.tables import staging_of
from winze_engine.sql.text.layout import named, nested, select
from winze_engine.views.rules import meaning_of
from winze_selectors import Relation

# What an entity without rules is stopped by, besides a field's cast.
_STOPS = (
    Rule("each_cast", "fail", Unreadable("each")),
    Rule("where_cast", "fail", Unreadable("where")),
)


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


def verdicts_of(writer: ScriptWriter, built: Pipeline) -> Verdicts:
    """The raw values ride through the entity's own SQL, as more fields."""
    positions: dict[tuple[str, int], int] = {}
    raw: dict[tuple[str, str], dict[str, int]] = {}
    readers = []
    for reader in built.mappings:
        extra, former = {}, former_columns(reader)
        for field, paths in _paths_by_field(writer, reader).items():
            # A sample need not have a column that only older rows had.
            for i, path in enumerate(p for p in paths if p.column not in former):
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
    details = [named(writer.text_of(entity.key, entity), "row_key"), *texts]
    staged = writer.ref(Relation.helper(entity.name, "staged"))
    return Verdicts(
        select(verdict, f"FROM {staged}"),
        select(verdict + details, f"FROM {nested(staging_of(widened, writer).query().sql)}"),
        {rule.name: _fields_read(rule, built) for rule in built.rules},
        raw,
        _meanings(built),
    )


def _meanings(built: Pipeline) -> dict[str, str]:
    amounts = (amount for reader in built.mappings for amount in reader.amounts.items())
    of_conversions = {
        f"{field}_{test}": f"`{field}` must be readable as its type, and have one exchange rate"
        for field, amount in amounts
        if amount.conversions
        for test in ("cast", "coercible")
    }
    return {rule.name: meaning_of(rule) for rule in (*built.rules, *_STOPS)} | of_conversions


def _paths_by_field(writer: ScriptWriter, reader: Mapping) -> dict[str, list[Path]]:
    """`each` and `where` count as fields. No mask covers them, so they omit what is private."""
    private = list(writer.privacy.paths(reader.source.name.casefold()))
    if reader.source.entity:
        private += map(Path, writer.privacy.columns(writer.index, reader.source.entity))
    selecting = {
        "each": [Path(element.column, element.steps[:-1]) for element in reader.each[-1:]],
        "where": list(reader.where.inputs.values()) if reader.where else [],
    }
    shown = {
        key: [path for path in paths if not any(overlap(path, other) for other in private)]
        for key, paths in selecting.items()
    }
    for name, value in reader.fields.items():
        shown[name] = [path for path in value.paths if not path.is_position]
    for name, amount in reader.amounts.items():
        shown[name] += (path for other in amount.rated_by for path in shown[other])
    return shown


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
        case Unreadable(key=key):
            return (key,)
    return built.entity.key
