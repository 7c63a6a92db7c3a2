"""What an incremental entity's staged table takes over from earlier runs.

A row that is still in bronze is judged afresh, just as on a full entity. One that has left is
carried over from the entity or, if it was rejected, judged again from its `raw`. The staged table
therefore holds all that the entity will, and every check sees old and new rows together.
"""

from functools import partial

from msgspec import structs

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline, Rule
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.audits import Audits
from winze_engine.sql.entities.branches import (
    Branch,
    field_values,
    projections_of,
)
from winze_engine.sql.entities.columns import (
    FROM_BRONZE,
    FROM_ENTITY,
    FROM_REJECTS,
    IS_DUPLICATE,
    KEPT,
    ORIGIN,
    OUTCOME,
    arrivals_only,
)
from winze_engine.sql.entities.ingestion import Deletion, deletion_of
from winze_engine.sql.entities.rejects import earlier_rejects, oldest_kept
from winze_engine.sql.entities.staged import NextStage, Route, Staging
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars import reading
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.raw_rows import raw_column
from winze_engine.sql.scalars.scope import Value, any_of
from winze_engine.sql.tables import Check, compound_check_name
from winze_engine.sql.text.layout import case, either, indent, named, nested, select, where
from winze_selectors import Relation

# No rule that looks at the row alone would keep it out.
_PASSES = names.WORKING_PREFIX + "passes"
# It will be in the entity, unless `unique` keeps it out.
_IS_CONTENDER = names.WORKING_PREFIX + "is_contender"
# It is a deletion, and the latest version of its key.
_DELETES = names.WORKING_PREFIX + "deletes"
_REPLACED = "'replaced'"

_IS_REPLAY = f"{ORIGIN} = {FROM_REJECTS}"
_WAS_PUBLISHED = f"{ORIGIN} = {FROM_ENTITY}"
_STILL_FAILS = f"({_IS_REPLAY} AND NOT {_PASSES})"


class HistoryStaging(Staging):
    def steps(self) -> list[NextStage]:
        apart = [_STILL_FAILS] if self.entity.quarantine else []
        return [
            self.with_departed_rows,
            self.judged,
            self.tried,
            self.order.ordered,
            partial(self.order.placed, arrived=arrivals_only(self.pipeline), apart=apart),
            self.ranked,
            self.contested,
            self.counted,
            self.routed,
            self.with_replacements,
        ]

    def branches(self, *added: str) -> list[Branch]:
        arms = super().branches(*self._origin(FROM_BRONZE))
        return arms + self._replayed_branches(arms) if self.entity.quarantine else arms

    def merged(self, selects: list[Select]) -> Stage:
        return structs.replace(super().merged(selects), name="arrived")

    def _origin(self, origin: str) -> list[str]:
        flags = [named("''", names.FLAGS)] if self.pipeline.has_rules else []
        return [named(origin, ORIGIN), *flags]

    def _replayed_branches(self, in_bronze: list[Branch]) -> list[Branch]:
        pipeline, context = self.pipeline, self.context
        read = ("source_relation", "raw", "failed_rules", *names.INGESTION_COLUMNS)
        stages = earlier_rejects(pipeline, context, (*read, "last_seen", "resolved_at"))
        # A blocked run deletes nothing, so the retention has to hold here too.
        is_open = where("resolved_at IS NULL", f"last_seen >= {oldest_kept(pipeline, context)}")
        stages.append(
            Stage.of("open_rejects", "Those that are not resolved.", ["*"], "earlier", is_open)
        )
        first, *others = (
            self._replayed(reader, present)
            for reader, present in zip(pipeline.mappings, in_bronze, strict=True)
        )
        return [structs.replace(first, stages=stages + first.stages), *others]

    def _replayed(self, reader: Mapping, present: Branch) -> Branch:
        pipeline, context, dialect, source = (
            self.pipeline,
            self.context,
            self.dialect,
            reader.source,
        )
        paths = [path for field in reader.fields.values() for path in field.paths]
        bronze = {path.column for path in paths + source.deletion_paths}
        restored = [
            named(raw_column(dialect, "rejected.raw", column), context.id(column))
            for column in sorted(bronze - names.INGESTION_COLUMNS.keys())
        ]
        ids = select([named(present.row_id or "", "id")], f"FROM {present.stages[-1].name}")
        same_row = f"WHERE src.id = rejected.{names.ROW_ID}"
        still_there = nested(select(["1"], f"FROM {nested(ids)} AS src", same_row))
        prefix = f"{source.name}__replay"
        fired = named(dialect.join_list.format("failed_rules"), columns.FAILED_RULES)
        rows = Stage.of(
            context.working(prefix),
            f"Those that have left {source.name}, in its columns again.",
            [*restored, *names.INGESTION_COLUMNS, fired],
            "open_rejects AS rejected",
            where(
                f"source_relation = {dialect.string(source.name)}",
                f"NOT EXISTS {indent(still_there).lstrip()}",
            ),
        )
        extraction = Extraction(
            dialect, rows.name, dict.fromkeys(bronze, ColumnType.of_field(STRING))
        )
        values = field_values(pipeline, reader, extraction)
        for name, field in reader.fields.items():
            values[name] = self._still_miscased(name, field.paths, values[name], extraction)
        for name in names.INGESTION_COLUMNS:
            values[name] = Value(extraction.keep(name, f"src.{name}"))
        deletion = deletion_of(source, extraction, lambda path: path)
        projections = projections_of(pipeline, values, deletion, context)
        stages = [rows, *extraction.stages(prefix)]
        replayed = Select([*projections, *self._origin(FROM_REJECTS)], stages[-1].name)
        return Branch(stages, replayed, None)

    def _still_miscased(
        self, name: str, paths: tuple[Path, ...], value: Value, extraction: Extraction
    ) -> Value:
        """`raw` does not say which columns were structs, but such a path has failed before."""
        members = [path for path in paths if path.steps]
        if not members:
            return value
        fired = extraction.keep(columns.FAILED_RULES, f"src.{columns.FAILED_RULES}")
        rule = self.dialect.string(f",{name}_coercible,")
        failed_before = f"POSITION({rule} IN ',' || {fired} || ',') > 0"
        miscased = [
            f"{failed_before} AND {extraction.is_miscased(path, reading.in_lower_case)}"
            for path in members
        ]
        return Value(value.sql, any_of(filter(None, [value.failed, *miscased])))

    def with_departed_rows(self, arrived: str) -> Stage:
        pipeline, context, entity, dialect = self.pipeline, self.context, self.entity, self.dialect
        types = {name: dialect.type_name(t) for name, t in columns.row_columns(pipeline).items()}
        values = {name: context.id(name) for name in types}
        for field in entity.fields.values():
            if former := field.renamed_from:
                types[former] = types[field.name]
                values[field.name] = f"COALESCE({values[field.name]}, {context.id(former)})"
        if not pipeline.is_merged:
            # An entity that has only now become incremental did not record its one source.
            only = dialect.string(pipeline.mappings[0].source.name)
            values[names.SOURCE] = f"COALESCE({names.SOURCE}, {only})"
        kept = {name: Value(sql) for name, sql in values.items()}
        projections = projections_of(pipeline, kept, Deletion(), context)
        projections.append(named(FROM_ENTITY, ORIGIN))
        if pipeline.has_rules:
            types[names.FLAGS] = dialect.text_list
            flags = dialect.join_list.format(names.FLAGS)
            projections.append(named(f"COALESCE({flags}, '')", names.FLAGS))
        sources = dialect.strings(mapping.source.name for mapping in pipeline.mappings)
        conditions = [f"{values[names.SOURCE]} IN ({sources})", *self._has_left(arrived)]
        published = context.published(Relation.entity(entity.name), types, resettable=True)
        departed = Select(projections, f"{published} AS published", [where(*conditions)])
        comment = "Adds the entity's rows that have left their source."
        return Stage("merged", comment, [f"SELECT * FROM {arrived}", departed])

    def _has_left(self, arrived: str) -> list[str]:
        if not self.entity.tracks_rows:
            return []
        conditions = []
        for identity, proviso in (
            (list(names.INGESTION_COLUMNS), []),
            # Rows from before the entity tracked them can be known only by their key.
            (self.key, [f"published.{names.ROW_ID} IS NULL"]),
        ):
            compared = [*identity, names.SOURCE] if self.pipeline.is_merged else identity
            # A plain table's rows have no load and no time.
            operators = dict.fromkeys((names.LOAD_ID, names.INGESTED_AT), "IS NOT DISTINCT FROM")
            same = [f"{arrived}.{c} {operators.get(c, '=')} published.{c}" for c in compared]
            still_there = nested(select(["1"], f"FROM {arrived}", where(*same, *proviso)))
            conditions.append(f"NOT EXISTS {indent(still_there).lstrip()}")
        return conditions

    def tried(self, previous: str) -> Stage | None:
        if not self.pipeline.has_rules:
            return None
        rules = self.pipeline.rules
        failures = [self.fired(r) for r in rules if r.on_fail != "flag" and not r.is_unique]
        if columns.stopping_casts(self.pipeline):
            failures.append(f"{columns.FAILED_CAST} IS NOT NULL")
        passes = f"NOT COALESCE({either(failures)}, FALSE)" if failures else "TRUE"
        if self.pipeline.has_deletions:
            passes = f"({columns.IS_DELETION} OR {passes})"
        comment = "Which rows pass every rule that looks at one row alone."
        return Stage.of("tried", comment, ["*", named(passes, _PASSES)], previous)

    def ranked(self, previous: str) -> Stage:
        # Across runs, one source's row must never hide another's from the collision audit.
        peers, provisos = [*self.key, names.SOURCE], []
        if self.entity.dedupe:
            order = self.order.latest_first(f"{ORIGIN} = {FROM_BRONZE}")
        else:
            # The latest delivery stands. Two rows in bronze are left for `key_unique` to refuse.
            order = [f"CASE WHEN {ORIGIN} = {FROM_BRONZE} THEN 0 ELSE 1 END"]
            if self.entity.tracks_rows:
                latest = map(self.order.sortable, (names.INGESTED_AT, names.ROW_ID))
                order += [f"{term} DESC NULLS LAST" for term in latest]
            provisos.append(f"{ORIGIN} <> {FROM_BRONZE}")
        if self.entity.quarantine:
            # An old reject that still fails neither outranks a good row nor is superseded by one.
            peers.append(_STILL_FAILS)
            provisos.append(f"NOT {_STILL_FAILS}")
        return self.ranked_by(previous, peers, order, provisos)

    def contested(self, previous: str) -> Stage | None:
        if not any(rule.is_unique for rule in self.pipeline.rules):
            return None
        peers, wins = ", ".join([*self.key, names.SOURCE]), f"NOT {IS_DUPLICATE}"
        successor = case([(f"NOT {_WAS_PUBLISHED} AND {wins} AND {_PASSES}", "1")])
        stays = f"COUNT({successor}) OVER (PARTITION BY {peers}) = 0"
        routes = [(_WAS_PUBLISHED, stays), (_STILL_FAILS, "FALSE")]
        if self.pipeline.has_deletions:
            routes.insert(0, (columns.IS_DELETION, "FALSE"))
        contends = case(routes, wins)
        comment = "Which rows will be in the entity, unless `unique` keeps them out."
        return Stage.of("contested", comment, ["*", named(contends, _IS_CONTENDER)], previous)

    def is_shared(self, column: str) -> str:
        def count(condition: str) -> str:
            return f"COUNT(CASE WHEN {condition} THEN 1 END) OVER (PARTITION BY {column})"

        # A replayed row gives way to any other, and never turns one away.
        others = count(f"{_IS_CONTENDER} AND NOT {_IS_REPLAY}")
        return case([(_IS_REPLAY, count(_IS_CONTENDER))], others) + " > 1"

    def routed_columns(self) -> list[str]:
        return [*super().routed_columns(), ORIGIN, *self._deletes()]

    def _deletes(self) -> list[str]:
        deletes = f"{columns.IS_DELETION} AND NOT {IS_DUPLICATE}"
        return [named(deletes, _DELETES)] if self.pipeline.has_deletions else []

    def is_orphan(self, rule: Rule) -> str:
        return f"{self.fired(rule)} AND NOT {_WAS_PUBLISHED}"

    def failed_cast(self) -> str:
        # Nobody can correct a reject that has left bronze, so it must never stop a run.
        if self.entity.quarantine:
            return case([(f"NOT {_IS_REPLAY}", columns.FAILED_CAST)])
        return columns.FAILED_CAST

    def failed_rules(self) -> str:
        return case([(_WAS_PUBLISHED, names.FLAGS)], super().failed_rules())

    def routes(self) -> list[Route]:
        routes = [(_WAS_PUBLISHED, KEPT), (IS_DUPLICATE, columns.DEDUPLICATED)]
        if not self.entity.quarantine:
            return routes + self.routes_by_rule(columns.BLOCKED)
        blocked = case([(_IS_REPLAY, columns.REJECTED)], columns.BLOCKED)
        return [*routes, (_STILL_FAILS, columns.REJECTED), *self.routes_by_rule(blocked)]

    def with_replacements(self, routed: str) -> Stage:
        pipeline, peers = self.pipeline, ", ".join([*self.key, names.SOURCE])
        succeeds = f"{ORIGIN} <> {FROM_ENTITY} AND {OUTCOME} = {KEPT}"
        if pipeline.has_deletions:
            succeeds += f" OR {_DELETES}"
        newcomers = f"COUNT(CASE WHEN {succeeds} THEN 1 END)"
        is_replaced = f"{_WAS_PUBLISHED}\n  AND {newcomers} OVER (PARTITION BY {peers}) > 0"
        projections = [self.context.id(name) for name in columns.row_columns(pipeline)]
        if columns.stopping_casts(pipeline):
            projections.append(columns.FAILED_CAST)
        if self.entity.tracks_rows:
            projections.append(columns.BRONZE_ROWS)
        if pipeline.has_rules:
            projections.append(columns.FAILED_RULES)
        if self.entity.dedupe and self.order.can_tie:
            projections.append(columns.HAS_FAILED_CAST)
        if columns.keeps_raw(pipeline):
            projections.append(columns.RAW)
        outcome = named(case([(is_replaced, _REPLACED)], OUTCOME), OUTCOME)
        comment = (
            "A published row gives way to a row that is kept or deletes it, never to a reject."
        )
        return Stage.of("replaced", comment, [*projections, outcome, ORIGIN], routed)


class HistoryAudits(Audits):
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        super().__init__(pipeline, context)
        self.arrived = arrivals_only(pipeline)
        if pipeline.has_deletions:
            self.claiming.append(f"{OUTCOME} <> {_REPLACED}")
        if self.entity.quarantine:
            # A reject that has left bronze and still fails makes no claim to its key.
            self.claiming.append(f"({ORIGIN} <> {FROM_REJECTS} OR {OUTCOME} = {KEPT})")

    def keys(self) -> list[Check]:
        return [self.key_unique(), *self.still_unique()]

    def disagree(self, derived: str, direct: str) -> str:
        # Rows that were published before the path was added have nothing to compare.
        return f"{super().disagree(derived, direct)} AND {ORIGIN} <> {FROM_ENTITY}"

    def still_unique(self) -> list[Check]:
        """An old row stays when `unique` rejects its successor, and a third may have its value."""
        return [
            Check(
                compound_check_name(self.entity.name, rule.name, suffix="__holds"),
                f"No new row repeats another's {rule.subject.column}.",
                self.staged,
                (column := self.context.id(rule.subject.column),),
                (
                    where(f"{column} IS NOT NULL", *self.kept),
                    f"GROUP BY {column}",
                    f"HAVING COUNT(*) > 1 AND MIN({ORIGIN}) = {FROM_BRONZE}",
                ),
                "'a new row repeats the value of one that stays'",
            )
            for rule in self.pipeline.rules
            if isinstance(rule.subject, OnField)
            if rule.is_unique and rule.on_fail == "quarantine"
        ]
