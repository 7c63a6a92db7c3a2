"""The checks on one entity's staged rows. All of them block."""

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline
from winze_engine.sql import columns
from winze_engine.sql.branches import bronze_rows
from winze_engine.sql.columns import OUTCOME
from winze_engine.sql.layout import where
from winze_engine.sql.rules import field_violation
from winze_engine.sql.tables import Check, Context, check_name, compound_check_name

_ASSERTION_KEYS = {"range_min": "min", "range_max": "max", "in_set": "enum", "pattern": "regex"}


def entity_audits(pipeline: Pipeline, context: Context) -> list[Check]:
    audits = _Audits(pipeline, context)
    entity = pipeline.entity
    checks = [audits.casts()] if columns.stopping_casts(pipeline) else []
    if entity.tracks_rows:
        checks += [audits.ingestion_columns(), audits.conservation()]
    if any(rule.on_fail == "fail" for rule in pipeline.rules):
        checks.append(audits.blocking_rules())
    if pipeline.is_merged:
        checks.append(audits.source_collision())
    if not entity.dedupe or entity.is_incremental:
        checks.append(audits.key_unique())
    elif not entity.quarantine:
        checks.append(audits.key_not_null())
    return checks + audits.still_unique() + audits.assertions() + audits.direct_paths()


class _Audits:
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self.pipeline, self.context = pipeline, context
        self.entity = pipeline.entity
        self.staged = context.helper(self.entity.name, names.STAGED)
        self.key = tuple(map(context.id, self.entity.key))
        self.key_text = context.text_of(self.entity.key)
        self.has_null_key = " OR ".join(f"{part} IS NULL" for part in self.key)
        self.row = f"' in ' || {names.SOURCE} || ', key (' || {self.key_text} || ')'"
        self.kept = columns.kept_only(pipeline)

    def casts(self) -> Check:
        return Check(
            check_name(self.entity.name, "_casts"),
            "Every value can be read as its field's type.",
            self.staged,
            (),
            (f"WHERE {columns.FAILED_CAST} IS NOT NULL",),
            f"'cannot read ' || {columns.FAILED_CAST} || {self.row}",
            explains=True,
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
        )

    def source_collision(self) -> Check:
        conditions = [f"{part} IS NOT NULL" for part in self.key]
        if self.entity.is_incremental and self.entity.quarantine:
            # A reject that has left bronze and still fails makes no claim to its key.
            conditions.append(
                f"({columns.ORIGIN} <> {columns.FROM_REJECTS} OR {OUTCOME} = {columns.KEPT})"
            )
        return Check(
            check_name(self.entity.name, "_source_collision"),
            "No key is in two sources, where it would be counted twice.",
            self.staged,
            (*self.key, f"COUNT(DISTINCT {names.SOURCE}) AS sources"),
            (
                "WHERE " + " AND ".join(conditions),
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

    def key_not_null(self) -> Check:
        return Check(
            check_name(self.entity.name, "_key_not_null"),
            "Every row has a whole key.",
            self.staged,
            (*self.key, names.SOURCE, names.ROW_ID),
            (f"WHERE {self.has_null_key}",),
            f"'a NULL key' || {self.row}",
        )

    def ingestion_columns(self) -> Check:
        identity = f"{names.SOURCE}, {names.ROW_ID}"
        absent = " OR ".join(f"COUNT({column}) = 0" for column in names.INGESTION_COLUMNS)
        return Check(
            check_name(self.entity.name, "_ingestion_columns"),
            "Every row has its load, its time and an id of its own within its source.",
            self.staged,
            (identity, "COUNT(*) AS row_count"),
            (
                where(*columns.arrivals_only(self.pipeline)),
                f"GROUP BY {identity}",
                f"HAVING COUNT(*) > 1 OR {absent}",
            ),
            f"'row ' || COALESCE({names.ROW_ID}, 'NULL') || ' of ' || {names.SOURCE} "
            "|| ' is repeated or lacks an ingestion column'",
        )

    def conservation(self) -> Check:
        # Bronze may have moved on since, so it is asked again only when no row says what it held.
        live = bronze_rows(self.pipeline, self.context)
        in_bronze = f"COALESCE(MAX({columns.BRONZE_ROWS}), {live})"
        outcomes = f"{columns.KEPT}, {columns.REJECTED}, {columns.DEDUPLICATED}, {columns.BLOCKED}"
        return Check(
            check_name(self.entity.name, "_conservation"),
            "Every bronze row is kept, rejected or deduplicated.",
            self.staged,
            ("COUNT(*) AS accounted_for",),
            (
                where(f"{OUTCOME} IN ({outcomes})", *columns.arrivals_only(self.pipeline)),
                f"HAVING COUNT(*) <> {in_bronze}",
            ),
            "'bronze does not hold the ' || COUNT(*) || ' rows that are accounted for'",
        )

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
                    f"HAVING COUNT(*) > 1 AND MIN({columns.ORIGIN}) = {columns.FROM_BRONZE}",
                ),
                "'a new row repeats the value of one that stays'",
            )
            for rule in self.pipeline.rules
            if self.entity.is_incremental and isinstance(rule.subject, OnField)
            if rule.is_unique and rule.on_fail == "quarantine"
        ]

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

    def direct_paths(self) -> list[Check]:
        checks = []
        for field in self.pipeline.direct:
            pair = [self.context.id(field), self.context.id(field + names.DIRECT)]
            description = f"The recipe for {field} agrees with what the source holds directly."
            violation = " IS DISTINCT FROM ".join(pair)
            if self.entity.is_incremental:
                # Rows that were published before the path was added have nothing to compare.
                violation += f" AND {columns.ORIGIN} <> {columns.FROM_ENTITY}"
            checks.append(self._on_rows(field, "direct", description, pair, violation))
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
