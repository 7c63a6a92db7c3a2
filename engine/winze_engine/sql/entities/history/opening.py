"""The rows that a first run finds in an entity's table, which have no raw form.

They get an archive of their own, and are read from it as a source whose columns are the fields.
"""

from collections.abc import Iterable
from functools import partial
from itertools import takewhile

from msgspec import structs

from winze_engine.model import names
from winze_engine.model.erasures import SharedErasure, shared_erasures
from winze_engine.model.pipelines import OnField, Pipeline
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.sources import InTable, Source
from winze_engine.model.values.chains import Call, Chain, cast_chain
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import INT, STRING, TIMESTAMP, Type
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.branches import RowValues
from winze_engine.sql.entities.history.columns import (
    BATCH,
    CAME_FROM,
    NO_SOURCE,
    OPENING_BATCH,
    RECOVERED_BATCH,
)
from winze_engine.sql.entities.history.erasing import (
    erased_stages,
    fingerprint,
    is_spared,
    is_unread,
)
from winze_engine.sql.entities.history.mapped import Gap, final_stages, provenance_of
from winze_engine.sql.entities.history.rekeying import has_no_lookalikes, lookalike_stages
from winze_engine.sql.entities.history.rows import ArchivedRows
from winze_engine.sql.entities.ingestion import Deletion
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.keeping.archive import ROW, RUN, SHADOWED
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.scalars import raw_rows
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value, any_of
from winze_engine.sql.tables import Keep, Patch, Table
from winze_engine.sql.text.layout import case, named, where
from winze_selectors import Relation

_SOURCE = Source("opening", InTable(None, None, "opening"))
# Text that has been through one of these is not changed by it again.
_NORMALISERS = ("trim", "upper", "lower")


class Opening:
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self.pipeline, self.context = pipeline, context
        self.entity, self.dialect = pipeline.entity, context.dialect
        fields = {name.lower() for name in self.entity.fields}
        self._reads_versions = fields.isdisjoint(names.VERSION_COLUMNS)
        self.keeper = Relation.helper(self.entity.name, "found")
        self.kept_name = archive.kept_name(self.entity.name, "opening_rows")
        # For the rest, the model is refused until the entity's own `erase` covers it.
        self._shared = [s for s in shared_erasures(context.index, pipeline) if s.erasing.erase]

    def found_table(self) -> Table:
        context, entity = self.context, self.entity
        mapped = tuple(Relation.helper(reader.name, "mapped") for reader in self.pipeline.mappings)
        stages = [archive.no_archive(context), self._found(), *self._events(mapped)]
        scrubbing = self._renamed(stages[-1].name)
        events, spared = (scrubbing or stages)[-1].name, []
        if entity.erase:
            rows = ArchivedRows(_SOURCE, entity.name, context)
            extraction = rows.extraction()
            read = dict.fromkeys([*self.pipeline.key_and_parent, *names.INGESTION_COLUMNS])
            values = self._values(rows, extraction, read)
            scrubbing += erased_stages(entity, values, rows, extraction, events, context)
            spared.append(is_spared(scrubbing[-1]))
        for shared in self._shared:
            scrubbing += self._erased_by_another(shared, events)
            spared.append(is_spared(scrubbing[-1]))
        run = Select(
            archive.event(context, kind=RUN, notes=slots.notes(context)),
            archive.ONE_ROW,
            [] if entity.opening_keys_match else [has_no_lookalikes(entity.name, context)],
        )
        if not entity.opening_keys_match:
            stages += self._lookalikes()
        scrub = fingerprint([stage.sql for stage in scrubbing])
        return Table(
            self.keeper,
            f"The rows that {entity.name} held before its sources were archived.",
            Query([*stages, *scrubbing, archive.with_run(events, [where(*spared)], run)], mapped),
            load=Keep(self.kept_name, scrub=scrub, opens=entity.name),
            storage=entity.storage,
        )

    def opening_table(self) -> Table:
        context, entity = self.context, self.entity
        rows = ArchivedRows(_SOURCE, _SOURCE.name, context)
        extraction = rows.extraction()
        values = self._values(rows, extraction, columns.row_columns(self.pipeline))
        self._keep_what_was_known(values, rows, extraction)
        gaps = [Gap(rows.lacks_all([part.lower()]), part, True) for part in entity.key]
        # Negative, so that no row of a source has it.
        provenance = provenance_of(
            rows, extraction, self.dialect.cast(OPENING_BATCH, INT), "-row_no", gaps
        )
        reader = Mapping(_SOURCE.name, _SOURCE, entity.name, {}, {}, (), None, True)
        conditions = [f"{values[names.SOURCE].sql} IS NOT NULL"]
        ended_at = self._with_versions(values, extraction)
        if entity.keeps_versions:
            provenance = structs.replace(provenance, ended_at=ended_at)
        elif ended_at:
            conditions.append(f"{ended_at} IS NULL")
        stages, is_mapped = extraction.stages(_SOURCE.name), where(*conditions)
        read = RowValues(values, Deletion())
        stages += final_stages(
            self.pipeline, reader, read, provenance, stages[-1].name, context, is_mapped
        )
        is_new = where(f"kind = {ROW}", f"batch > {slots.since(context)}")
        stages = rows.stages(f"{slots.archive(self.keeper, context)} AS kept", is_new) + stages
        return Table(
            Relation.helper(entity.name, "opening"),
            f"The opening rows of {entity.name}, in today's columns.",
            Query(stages, (self.keeper,)),
            load=Patch((self.keeper,)),
            storage=entity.storage,
        )

    def _lookalikes(self) -> list[Stage]:
        rows = ArchivedRows(_SOURCE, names.WORKING_PREFIX + "found", self.context)
        extraction = rows.extraction()
        read = self._values(rows, extraction, self.entity.key)
        key = {part: read[part] for part in self.entity.key}
        return lookalike_stages(self.pipeline, key, rows, extraction, self.context)

    def _erased_by_another(self, shared: SharedErasure, events: str) -> list[Stage]:
        """It spares a row that may be from another source, or has nothing to judge it by."""
        prefix = f"{shared.source}__"
        rows = ArchivedRows(_SOURCE, prefix + shared.erasing.name, self.context)
        extraction = rows.extraction()
        read = self._values(rows, extraction, dict.fromkeys(shared.columns.values()))
        sources = self.dialect.string(shared.source)
        if shared.is_of_every_source:
            sources += f", {NO_SOURCE}"
        is_apart = f"NOT COALESCE({read[names.SOURCE].sql} IN ({sources}), FALSE)"
        values = {theirs: read[name] for theirs, name in shared.columns.items()}
        is_unknown = dict.fromkeys(values, is_apart)
        for number, (theirs, name) in enumerate(shared.columns.items()):
            if name != names.SOURCE:
                unread = is_unread(number, [name.lower()], read[name], rows, extraction)
                is_unknown[theirs] += f" OR {unread}"
        return erased_stages(
            shared.erasing, values, rows, extraction, events, self.context, is_unknown, prefix
        )

    def _found(self) -> Stage:
        context = self.context
        each = partial(slots.each_opened_column, context=context)
        texts = each(archive.text_template(context))
        raw = archive.raw_row(each(f"LOWER({slots.NAME})"), texts, context)
        notes = archive.joined_notes(each(archive.note_template(context)), context)
        table = f"{slots.opened(archive.NO_ARCHIVE, context)} AS src"
        comment = "The entity's rows as text. There are none once the archive gives it its rows."
        return Stage.of("found", comment, [named(raw, "raw"), named(notes, "notes")], table)

    def _events(self, mapped: tuple[Relation, ...]) -> list[Stage]:
        context = self.context
        originals, own = self._originals(mapped)
        judged = Stage.of(
            "judged",
            "Those that a source's archive has too are kept, and not read.",
            [named(case([("original IS NULL", ROW)], SHADOWED), "kind"), "raw", "notes"],
            "found",
            f"LEFT JOIN (SELECT DISTINCT original FROM originals) AS once ON original = {own}",
        )
        row_no = archive.row_no(context, is_read_twice=bool(self.entity.erase or self._shared))
        new = archive.event(context, kind="kind", row_no=row_no, raw="raw", notes="notes")
        ours, theirs = (self._in_raw(self.entity.key, f"{of}.raw") for of in ("kept", "found"))
        is_not_found = f"NOT EXISTS (SELECT 1 FROM found WHERE {theirs}\n    = {ours})"
        stays = where(f"kind <> {RUN}", slots.replaces(context), is_not_found)
        old = Select(list(archive.COLUMNS), archive.kept(context), [stays])
        comment = "Those, and the earlier ones too if this batch takes their place."
        return [originals, judged, Stage("events", comment, [Select(new, judged.name), old])]

    def _in_raw(self, parts: Iterable[str], raw: str = "raw") -> str:
        texts = (raw_rows.raw_column(self.dialect, raw, part.lower()) for part in parts)
        return self.dialect.joined("|", texts)

    def _originals(self, mapped: tuple[Relation, ...]) -> tuple[Stage, str]:
        """A row whose original is at hand must not come back when its key is mapped anew.

        Gives a text for each original, and what a found row's would be.
        """
        context, dialect, entity = self.context, self.dialect, self.entity

        def has(column: str) -> str:
            return f"{raw_rows.raw_column(dialect, 'raw', column)} IS NOT NULL"

        def in_mapped(parts: list[str]) -> str:
            types = columns.row_columns(self.pipeline)
            texts = (
                dialect.text(CAME_FROM if part == names.SOURCE else context.id(part), types[part])
                for part in parts
            )
            return dialect.joined("|", texts)

        # Without a time, an id may be one that has started again.
        by_id = list(names.INGESTION_COLUMNS) + ([names.SOURCE] if self.pipeline.is_merged else [])
        by_key = [*entity.key, *(column for column in entity.dedupe if column in entity.fields)]
        by_time = [*by_key, names.INGESTED_AT]
        choices = [
            (f"{has(names.INGESTED_AT)} AND {has(names.ROW_ID)}", self._in_raw(by_id)),
            (has(names.INGESTED_AT), self._in_raw(by_time)),
        ]
        if self._reads_versions:
            # No original says since when it has held.
            choices.insert(0, (has(names.VALID_FROM), "NULL"))
        is_delivered = f"{BATCH} > 0"
        if self.pipeline.per:
            # A reject has its whole parent, of which the found rows are only a part.
            is_delivered = f"({is_delivered} OR {BATCH} = {RECOVERED_BATCH})"
        is_original = f"WHERE {is_delivered} AND EXISTS (SELECT 1 FROM found)"
        arms = [
            Select(
                [named(in_mapped(parts), "original")],
                f"{context.before_alias(table)} AS mapped",
                [is_original],
            )
            for table in mapped
            for parts in (by_id, by_time, by_key)
        ]
        originals = Stage("originals", "What tells the sources' rows apart.", arms)
        return originals, case(choices, self._in_raw(by_key))

    def _with_versions(self, values: dict[str, Value], extraction: Extraction) -> str | None:
        """A table of versions says when each began, which stands for its arrival. Gives its end."""
        if not self._reads_versions:
            return None
        chain = cast_chain(TIMESTAMP)
        start, end = (
            extraction.read(name, Path(name), chain).sql for name in names.VERSION_COLUMNS
        )
        arrival = values[names.INGESTED_AT]
        values[names.INGESTED_AT] = structs.replace(
            arrival, sql=f"COALESCE({arrival.sql}, {start})"
        )
        return end

    def _renamed(self, events: str) -> list[Stage]:
        """A row gains the new name and keeps the old, so `renamed_from` may go, or be reverted."""
        dialect, entity = self.dialect, self.entity

        def text(column: str) -> str:
            return raw_rows.raw_column(dialect, "raw", column.lower())

        def has(column: str) -> str:
            return dialect.raw_has.format(
                dialect.raw_names.format("raw"), dialect.string(column.lower())
            )

        added = {}
        for field in entity.fields.values():
            if field.former_names:
                *later, oldest = field.former_names
                choices = [(has(name), text(name)) for name in later]
                added[field.name] = case(choices, text(oldest)) if choices else text(oldest)
        for source in (reader.source for reader in self.pipeline.mappings):
            if former := source.renamed_from:
                was = f"{text(names.SOURCE)} = {dialect.string(former)}"
                was += f" OR {text(_alias(former))} = ''"
                added[_alias(source.name)] = case([(was, "''")])
        raws = []
        for column, value in added.items():
            name = dialect.string(column.lower())
            raws.append(case([(has(column), "raw")], dialect.raw_plus.format("raw", name, value)))
        fields = {name.lower() for name in entity.fields}
        redact = entity.quarantine.redact if entity.quarantine else ()
        if unread := [path for path in redact if path.column.lower() not in fields]:
            raws.append(raw_rows.redacted(dialect, "raw", unread))
        stages: list[Stage] = []
        for number, raw in enumerate(raws, 1):
            projections = [named(raw, name) if name == "raw" else name for name in archive.COLUMNS]
            comment = "Follows a rename or a redaction."
            stages.append(Stage.of(f"amended_{number}", comment, projections, events))
            events = stages[-1].name
        return stages

    def _values(
        self, rows: ArchivedRows, extraction: Extraction, wanted: Iterable[str]
    ) -> dict[str, Value]:
        types = columns.row_columns(self.pipeline)
        values = {
            name: extraction.read(name, Path(name.lower()), self._chain(name, types[name]))
            for name in wanted
            if name != names.SOURCE
        }
        own = rows.text(Path(names.SOURCE))
        sources = [reader.source.name for reader in self.pipeline.mappings]
        choices = [
            (f"{own} = {text} OR {rows.text(Path(_alias(source)))} = ''", text)
            for source in sources
            for text in [self.dialect.string(source)]
        ]
        choices.append((f"{own} IS NULL", NO_SOURCE if sources[1:] else choices[0][1]))
        return values | {names.SOURCE: Value(extraction.keep(names.SOURCE, case(choices)))}

    def _chain(self, name: str, type: Type) -> Chain:
        """With the transforms that all its mappings end in, if those may be repeated."""
        fields = (reader.fields.get(name) for reader in self.pipeline.mappings)
        endings = {_ending(field.chain) if field.chain else () for field in fields if field}
        if type != STRING or len(endings) != 1:
            return cast_chain(type)
        return Chain(endings.pop(), STRING)

    def _keep_what_was_known(
        self, values: dict[str, Value], rows: ArchivedRows, extraction: Extraction
    ) -> None:
        """A value that could not be read is NULL now, and one path may have been added since."""
        dialect = self.dialect
        for rule in self.pipeline.rules:
            subject = rule.subject
            if (
                isinstance(subject, OnField)
                and subject.rule.test == "coercible"
                and rule.on_fail == "flag"
            ):
                flags = extraction.keep(names.FLAGS, rows.text(Path(names.FLAGS)))
                listed = dialect.string(f'"{rule.name}"')
                was_flagged = f"{dialect.position(listed, flags)} > 0"
                value = values[subject.column]
                failed = any_of(filter(None, [value.failed, was_flagged]))
                values[subject.column] = structs.replace(value, failed=failed)
        for field in self.pipeline.direct:
            values[field + names.DIRECT] = values[field]


def _ending(chain: Chain) -> tuple[Call, ...]:
    last_first = takewhile(lambda call: call.name in _NORMALISERS, reversed(chain.calls))
    return tuple(last_first)[::-1]


def _alias(source: str) -> str:
    """A column that is empty in the rows of a source that now has this name."""
    return f"{names.SOURCE}:{source}".lower()
