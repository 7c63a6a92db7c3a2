"""The checks on one entity's staged rows. All of them block."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.privacy import MASK
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.branches import bronze_rows
from winze_engine.sql.entities.columns import OUTCOME
from winze_engine.sql.entities.dedupe import DedupeOrder
from winze_engine.sql.entities.ingestion import IS_HASH, has_arbitrary_id
from winze_engine.sql.entities.parents import Parents
from winze_engine.sql.entities.rules import field_violation
from winze_engine.sql.messages import quoted
from winze_engine.sql.tables import Check, check_name, compound_check_name
from winze_engine.sql.text.layout import either, where
from winze_selectors import Relation

_ASSERTION_KEYS = {"range_min": "min", "range_max": "max", "in_set": "enum", "pattern": "regex"}
_LONGEST_VALUE = 200


class Audits:
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self.pipeline, self.context = pipeline, context
        self.entity = pipeline.entity
        self.staged = Relation.helper(self.entity.name, "staged")
        self.key = tuple(map(context.id, self.entity.key))
        private = context.masked_in(self.entity.name)
        self.key_text = quoted(self.entity.key, private, context)
        self.has_null_key = " OR ".join(f"{part} IS NULL" for part in self.key)
        self.lacks_key = Parents(pipeline, context).lacks_key
        self.row = f"' in ' || {names.SOURCE} || ', key (' || {self.key_text} || ')'"
        self.row_id = f"COALESCE({names.ROW_ID}, 'NULL')"
        if names.ROW_ID in private:
            self.row_id = context.dialect.string(MASK)
        self.row_count = context.dialect.cast("COUNT(*)", STRING)
        self.kept = columns.kept_only(pipeline)
        # What holds of the rows that claim their key.
        self.claiming = [f"{part} IS NOT NULL" for part in self.key]
        self.not_deleted = [f"{OUTCOME} <> {columns.DELETED}"] if pipeline.has_deletions else []
        unjudged = [columns.DELETED] if pipeline.has_deletions else []
        if columns.has_skips(pipeline):
            unjudged += columns.SKIPS
        # Dedupe takes only rows that have a rival, unless their key's latest is one of those.
        self.judged = []
        if unjudged:
            self.judged = [f"{OUTCOME} NOT IN ({', '.join([*unjudged, columns.DEDUPLICATED])})"]
        self.claiming += self.judged
        # One row for each of the source's.
        self.heads = [columns.IS_HEAD] if pipeline.has_lists else []

    def checks(self) -> list[Check]:
        checks = [self.casts()] if columns.stopping_casts(self.pipeline) else []
        if self.entity.tracks_rows:
            if any(required_columns(m.source) for m in self.pipeline.mappings):
                checks.append(self.ingestion_columns())
            checks.append(self.conservation())
        if any(rule.on_fail == "fail" for rule in self.pipeline.rules):
            checks.append(self.blocking_rules())
        if self.pipeline.is_merged:
            checks.append(self.source_collision())
        order = DedupeOrder(self.pipeline, self.context)
        if self.entity.dedupe and order.can_tie:
            checks.append(self.dedupe_tie(order))
        return checks + self.keys() + self.assertions() + self.dependences() + self.direct_paths()

    def keys(self) -> list[Check]:
        entity, per = self.entity, self.pipeline.per
        checks = [self.key_unique()] if columns.may_repeat_a_key(self.pipeline) else []
        if (entity.dedupe or per) and not entity.quarantine:
            checks.append(self.key_not_null())
        if not entity.picks_latest and any(
            _logs_deletions(m.source) for m in self.pipeline.mappings
        ):
            checks.append(self.deletion_order())
        return checks

    def casts(self) -> Check:
        column = columns.failed_column(columns.FAILED_CAST, self.context)
        return Check(
            check_name(self.entity.name, "_casts"),
            "Every value can be read as its field's type.",
            self.staged,
            (),
            (f"WHERE {columns.FAILED_CAST} IS NOT NULL",),
            f"'cannot read ' || {column} || {self.row}",
            explains=True,
            detail=self.detail(columns.FAILED_CAST),
        )

    def blocking_rules(self) -> Check:
        return Check(
            check_name(self.entity.name, "_blocking_rules"),
            "No rule with `on_fail: fail` fires.",
            self.staged,
            (),
            (f"WHERE {OUTCOME} = {columns.BLOCKED}",),
            f"{columns.FAILED_RULES} || ' fired' || {self.row}",
            explains=True,
            detail=self.detail(columns.UNREAD if columns.blocking_casts(self.pipeline) else None),
        )

    def detail(self, cause: str | None = None) -> str:
        """The value that could not be read, if the cause has it, and how many rows fail."""
        count = self.context.dialect.cast("COUNT(*) OVER ()", STRING)
        rows = f"'; rows that fail: ' || {count}"
        if cause is None:
            return rows
        column = columns.failed_column(cause, self.context)
        value = f"SUBSTRING({cause}, LENGTH({column}) + 2, {_LONGEST_VALUE})"
        return f"COALESCE(': `' || NULLIF({value}, '') || '`', '') || {rows}"

    def source_collision(self) -> Check:
        return Check(
            check_name(self.entity.name, "_source_collision"),
            "No key is in two sources, where it would be counted twice.",
            self.staged,
            (*self.key, f"COUNT(DISTINCT {names.SOURCE}) AS sources"),
            (
                "WHERE " + " AND ".join(self.claiming),
                f"GROUP BY {', '.join(self.key)}",
                # Quicker than counting them.
                f"HAVING MIN({names.SOURCE}) <> MAX({names.SOURCE})",
            ),
            f"'key (' || {self.key_text} || ') is in more than one source'",
        )

    def key_unique(self) -> Check:
        grouping = (*self.key, names.SOURCE)
        return Check(
            check_name(self.entity.name, "_key_unique"),
            "Within a source, every row has a whole key of its own.",
            self.staged,
            (*grouping, "COUNT(*) AS row_count"),
            (
                where(*self.kept),
                f"GROUP BY {', '.join(grouping)}",
                f"HAVING COUNT(*) > 1 OR {self.has_null_key}",
            ),
            f"'a repeated or NULL key' || {self.row}",
        )

    def deletion_order(self) -> Check:
        logged = [m.source.name for m in self.pipeline.mappings if _logs_deletions(m.source)]
        grouping = (*self.key, names.SOURCE)
        return Check(
            check_name(self.entity.name, "_deletion_order"),
            "No key has both a row and a deletion, since nothing says which is the later.",
            self.staged,
            grouping,
            (
                where(
                    f"{OUTCOME} IN ({columns.KEPT}, {columns.DELETED})",
                    f"{names.SOURCE} IN ({self.context.dialect.strings(logged)})",
                ),
                f"GROUP BY {', '.join(grouping)}",
                f"HAVING MIN({OUTCOME}) <> MAX({OUTCOME})",
            ),
            f"'both a row and a deletion' || {self.row} || '; add `dedupe` to say which is later'",
            explains=True,
        )

    def dedupe_tie(self, order: DedupeOrder) -> Check:
        pipeline, context = self.pipeline, self.context
        values = [*map(context.id, columns.value_columns(pipeline)), columns.HAS_FAILED_CAST]
        versions = f"COUNT(DISTINCT {context.dialect.row.format(', '.join(values))})"
        winners = f"COUNT(CASE WHEN {OUTCOME} <> {columns.DEDUPLICATED} THEN 1 END)"
        row = self.row
        if columns.has_skips(pipeline):
            versions = f"COUNT(DISTINCT {columns.DIGEST})"
            winners = f"COUNT(CASE WHEN NOT {columns.IS_DUPLICATE} THEN 1 END)"
        if pipeline.per:
            row = f"MIN({row})"
        by_chance = columns.per_source(pipeline, context, has_arbitrary_id)
        unordered = [] if by_chance == "TRUE" else [by_chance]
        clauses = (
            where(*unordered, order.parents.is_identified, *self.not_deleted),
            f"GROUP BY {', '.join(order.tied_on())}",
            f"HAVING {winners} > 0\n  AND {versions} > 1",
        )
        return self._tie(row, clauses)

    def _tie(self, row: str, clauses: tuple[str, ...]) -> Check:
        return Check(
            check_name(self.entity.name, "_dedupe_tie"),
            "No two rows that differ are both the latest of their key.",
            self.staged,
            (),
            clauses,
            f"'rows that differ tie' || {row} || '; add a `tie_break` that tells them apart'",
            explains=True,
        )

    def key_not_null(self) -> Check:
        return Check(
            check_name(self.entity.name, "_key_not_null"),
            "Every row has a whole key.",
            self.staged,
            (*self.key, names.SOURCE, names.ROW_ID),
            (where(f"({self.lacks_key})", *self.judged),),
            f"'a NULL key' || {self.row}",
        )

    def ingestion_columns(self) -> Check:
        identity = f"{names.SOURCE}, {names.ROW_ID}"
        faults = columns.per_source(self.pipeline, self.context, _ingestion_faults)
        return Check(
            check_name(self.entity.name, "_ingestion_columns"),
            "Every row has its load, its time and an id of its own within its source.",
            self.staged,
            (identity, "COUNT(*) AS row_count"),
            (
                where(*self.heads),
                f"GROUP BY {identity}",
                f"HAVING {faults}",
            ),
            f"'row ' || {self.row_id} || ' of ' || {names.SOURCE} "
            "|| ' is repeated or lacks an ingestion column'",
        )

    def conservation(self) -> Check:
        # Bronze may have moved on since, so it is asked again only when no row says what it held.
        live = bronze_rows(self.pipeline, self.context)
        in_bronze = f"COALESCE(MAX({columns.BRONZE_ROWS}), {live})"
        outcomes = f"{columns.KEPT}, {columns.REJECTED}, {columns.DEDUPLICATED}, {columns.BLOCKED}"
        if self.pipeline.has_deletions:
            outcomes += f", {columns.DELETED}"
        if columns.has_skips(self.pipeline):
            outcomes += f", {', '.join(columns.SKIPS)}"
        return Check(
            check_name(self.entity.name, "_conservation"),
            "Every bronze row is kept, rejected, deduplicated, deleted or left out.",
            self.staged,
            ("COUNT(*) AS accounted_for",),
            (
                where(f"{OUTCOME} IN ({outcomes})", *self.heads),
                f"HAVING COUNT(*) <> {in_bronze}",
            ),
            f"'bronze does not hold the ' || {self.row_count} || ' rows that are accounted for'",
            also_reads=self.pipeline.sources,
        )

    def assertions(self) -> list[Check]:
        checks = []
        for field in self.entity.fields.values():
            for rule in field.assertions:
                column, key = self.context.id(field.name), _ASSERTION_KEYS.get(rule.test, rule.test)
                violation = field_violation(
                    rule, column, self.entity.type_of(field.name), self.context
                )
                description = f"{field.name} meets its `{key}` assertion."
                checks.append(self._on_rows(field.name, key, description, [column], violation))
        return checks

    def dependences(self) -> list[Check]:
        fields = self.entity.fields.values()
        return [self._determines(f.name, other) for f in fields for other in f.determines]

    def _determines(self, field: str, other: str) -> Check:
        context = self.context
        given, follows = context.id(field), context.id(other)
        value = quoted([field], context.masked_in(self.entity.name), context)
        return Check(
            compound_check_name(self.entity.name, field, other, suffix="__determined"),
            f"The rows that share a {field} have one {other}.",
            self.staged,
            (),
            (
                where(f"{given} IS NOT NULL", *columns.current_only(self.pipeline)),
                f"GROUP BY {given}",
                # NULL beside a value would be a group of its own.
                f"HAVING COUNT(DISTINCT {follows}) > 1 OR COUNT({follows}) NOT IN (0, COUNT(*))",
            ),
            f"{context.dialect.string(field + ' (')} || {value}\n"
            f"  || {context.dialect.string(f') has more than one {other}')}",
            explains=True,
        )

    def direct_paths(self) -> list[Check]:
        checks = []
        for field in self.pipeline.direct:
            pair = [self.context.id(field), self.context.id(field + names.DIRECT)]
            description = f"The recipe for {field} agrees with what the source holds directly."
            checks.append(
                self._on_rows(field, "direct", description, pair, " IS DISTINCT FROM ".join(pair))
            )
        return checks

    def _on_rows(
        self, field: str, test: str, description: str, shown: list[str], violation: str
    ) -> Check:
        return Check(
            compound_check_name(self.entity.name, field, suffix=f"__{test}"),
            description,
            self.staged,
            tuple(dict.fromkeys((*self.key, *shown, names.SOURCE))),
            (where(violation, *self.kept),),
            f"'broken' || {self.row}",
        )


def _logs_deletions(source: Source) -> bool:
    """A loader that marks rows in place leaves no live row beside the deletion of its key."""
    return source.has_deletions and not source.is_changed_in_place


def required_columns(source: Source) -> list[str]:
    """Only what a source is said to have must be there."""
    ingestion = source.ingestion
    has_own_columns = bool(ingestion.row_id) and source.may_lack_id
    required = [names.ROW_ID] if ingestion.row_id else []
    for column, path in (
        (names.LOAD_ID, ingestion.load_id),
        (names.INGESTED_AT, ingestion.loaded_at),
    ):
        if path and (has_own_columns or path.column not in source.optional):
            required.append(column)
    return required


def unless_plain(source: Source, faults: list[str]) -> str:
    """A table that may have winze's own columns and has no ids is a plain one, which needs none."""
    if source.ingestion.row_id and source.may_lack_id:
        return f"({either(faults)})\n  AND NOT COALESCE({IS_HASH}, FALSE)"
    return either(faults) or "FALSE"


def _ingestion_faults(source: Source) -> str:
    """Over the rows that share an id."""
    faults = ["COUNT(*) > 1"] if source.ingestion.row_id else []
    return unless_plain(source, faults + [f"COUNT({c}) = 0" for c in required_columns(source)])
