"""Which keys a run judges again. A key's rows decide its fate alone, but for two kinds of rule."""

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline, Reference
from winze_engine.model.values.types import BOOL, INT, STRING, Type
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import ROW_NO
from winze_engine.sql.entities.history.columns import (
    ARCHIVED_AT,
    BATCH,
    CAME_FROM,
    HAS_MOVED,
    IS_TIED,
    IS_TWICE,
    KEY,
    LEFT_AT,
    LEFT_IN,
    NO_SOURCE,
    PATCH,
    REVISION,
    SEEN,
)
from winze_engine.sql.entities.parents import Parents
from winze_engine.sql.entities.rules import is_orphan, parent_join
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.text.layout import (
    case,
    either,
    named,
    nested,
    select,
    union_all,
    where,
    window,
)
from winze_selectors import Relation

_NOT_STAGED = "not_staged"


class Scope:
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self.pipeline, self.context = pipeline, context
        self.mapped = {m.source.name: Relation.helper(m.name, "mapped") for m in pipeline.mappings}
        self.opening = Relation.helper(pipeline.entity.name, "opening")
        self.inputs = (*self.mapped.values(), self.opening)
        self.archives = {source: Relation.helper(source, "arrivals") for source in self.mapped}
        self.previous = f"{slots.previous(_NOT_STAGED, context)} AS staged"
        self.unique = {
            rule.name: rule.subject.column
            for rule in pipeline.rules
            if rule.is_unique and isinstance(rule.subject, OnField)
        }
        # Every run judges the rows that have one of these again, since another may have left.
        self._flags = [IS_TIED]
        if columns.may_repeat_a_key(pipeline):
            self._flags.append(IS_TWICE)
        if pipeline.keys_may_move:
            self._flags.append(HAS_MOVED)

    def stages(self) -> list[Stage]:
        """The last has all the rows of those keys."""
        types = {names.SOURCE: STRING, KEY: STRING, SEEN: INT} | dict.fromkeys(self._flags, BOOL)
        types |= {name: type for name, (_, type) in self.remembered().items()}
        type_names = {name: self.context.dialect.type_name(type) for name, type in types.items()}
        stages = [slots.no_rows(_NOT_STAGED, type_names), self._departures()]
        stages.append(self._changed().shared())
        if self.pipeline.keys_may_move:
            stages.append(self._entangled().shared())
        if self.unique:
            stages.append(self._affected(stages[-1].name).shared())
        keys, bounds = stages[-1].name, []
        if self.context.skips_blocks:
            numbers = self._rows_of(keys, [f"DISTINCT {PATCH}"])
            stages.append(Stage("patches_in_scope", "Where those keys have rows.", numbers))
            bounds.append(slots.among(PATCH, stages[-1], self.context))
        rows = self._rows_of(keys, ["*"], *bounds)
        stages.append(Stage("in_scope", "Every row of those keys.", rows))
        stages += [self._still_claimed(rule) for rule in self.unique]
        # A row that never was in an archive has left a source that always holds every row.
        left = [
            named(self._source(), names.SOURCE),
            named(f"COALESCE(_winze_gone_in, {case([(f'{BATCH} < 1', '0')])})", LEFT_IN),
            named(f"COALESCE(_winze_gone_at, {ARCHIVED_AT})", LEFT_AT),
        ]
        is_its = f"_winze_gone_source = {CAME_FROM} AND _winze_gone_row = {ROW_NO}"
        joined = f"LEFT JOIN departed_rows ON {is_its}"
        comment = "With the run that found each gone, if one said so."
        return [*stages, Stage.of("merged", comment, ["in_scope.*", *left], "in_scope", joined)]

    def remembered(self) -> dict[str, tuple[str, Type]]:
        """The columns by which a later run finds the verdicts that other rows have changed."""
        context, entity, kept = self.context, self.pipeline.entity, {}
        for rule in self.pipeline.rules:
            if isinstance(rule.subject, Reference):
                kept[columns.fired(rule, context)] = (columns.fired(rule, context), BOOL)
                for alias, (ours, _) in zip(
                    self._references(rule.subject),
                    rule.subject.relationship.references,
                    strict=True,
                ):
                    kept[alias] = (context.id(ours), entity.type_of(ours))
        for rule_name, column in self.unique.items():
            claim = case([(columns.IS_CURRENT, context.id(column))])
            kept[self._claim(rule_name)] = (claim, entity.type_of(column))
        if self.pipeline.rates and context.keeps_history:
            kept[REVISION] = (REVISION, INT)
        return kept

    def claimed_elsewhere(self, rule: str) -> tuple[str, str]:
        """A join, and the condition that a key which is not in scope has the row's value."""
        stage, value = self._stage_name(rule), self._claim(rule) + "_elsewhere"
        return (
            f"LEFT JOIN {stage} ON {value} = {self.context.id(self.unique[rule])}",
            f"{value} IS NOT NULL",
        )

    def _source(self) -> str:
        if not self.pipeline.is_merged:
            return CAME_FROM
        key = [self.context.id(part) for part in self.pipeline.entity.key]
        known = f"NULLIF({CAME_FROM}, {NO_SOURCE})"
        choices = [known, f"MIN({known}) OVER {window(key)}"]
        if per := [self.context.id(part) for part in self.pipeline.per]:
            is_element = Parents(self.pipeline, self.context).is_element(CAME_FROM)
            choices.append(f"MIN({case([(is_element, known)])}) OVER {window(per)}")
        return f"COALESCE({', '.join(choices)}, {NO_SOURCE})"

    def _stage_name(self, rule: str) -> str:
        return self.context.working(f"{rule.lower()}__claimed")

    def _claim(self, rule: str) -> str:
        return f"{names.WORKING_PREFIX}claims_{list(self.unique).index(rule)}"

    def _references(self, reference: Reference) -> list[str]:
        via = reference.relationship
        return [
            self.context.working(f"{names.WORKING_PREFIX}refers_{via.name}_{position}")
            for position in range(len(via.references))
        ]

    def _table(self, relation: Relation) -> str:
        return f"{self.context.before_alias(relation)} AS mapped"

    def _rows_of(self, keys: str, projections: list[str], *conditions: str) -> list[Select | str]:
        in_scope = where(*conditions, f"{KEY} IN (SELECT {KEY} FROM {keys})")
        return [Select(projections, self._table(table), [in_scope]) for table in self.inputs]

    def _departures(self) -> Stage:
        arms = [
            Select(
                [
                    named(self.context.dialect.string(source), "_winze_gone_source"),
                    "row_no AS _winze_gone_row, batch AS _winze_gone_in",
                    "archived_at AS _winze_gone_at",
                ],
                f"{slots.archive(keeper, self.context)} AS kept",
                [f"WHERE kind = {archive.LEFT}"],
            )
            for source, keeper in self.archives.items()
        ]
        return Stage("departed_rows", "The rows that were seen to leave.", arms)

    def _changed(self) -> Stage:
        context, arms = self.context, []
        for reader in self.pipeline.mappings:
            source = context.dialect.string(reader.source.name)
            table = self._table(self.mapped[reader.source.name])
            its_rows = f"{self.previous} WHERE {names.SOURCE} = {source}"
            seen = f"(SELECT COALESCE(MAX({SEEN}), 0) FROM {its_rows})"
            arms.append(Select([KEY], table, [f"WHERE {PATCH} > {seen}"]))
            if reader.rates:
                judged = f"(SELECT COALESCE(MAX({REVISION}), 0) FROM {its_rows})"
                arms.append(Select([KEY], table, [f"WHERE {REVISION} > {judged}"]))
            if reader.source.deletes_absent:
                left = select(
                    ["_winze_gone_row"],
                    "FROM departed_rows",
                    where(f"_winze_gone_source = {source}", f"_winze_gone_in > {seen}"),
                )
                arms.append(Select([KEY], table, [f"WHERE {ROW_NO} IN {nested(left)}"]))
        arms.append(Select([KEY], self._table(self.opening), [f"WHERE {slots.since(context)} < 0"]))
        arms.append(Select([KEY], self.previous, [f"WHERE {either(self._flags)}"]))
        for rule in self.pipeline.rules:
            if isinstance(rule.subject, Reference):
                ours = self._references(rule.subject)
                differs = (
                    f"{columns.fired(rule, context)} <> ({is_orphan(rule.subject, ours, context)})"
                )
                arms.append(
                    Select(
                        [KEY],
                        self.previous,
                        [parent_join(rule.subject, ours, context), f"WHERE {differs}"],
                    )
                )
        return Stage("changed", "The keys that have something new. At a whole build, all.", arms)

    def _entangled(self) -> Stage:
        """One step is enough: a parent that shares a key with a third is already `HAS_MOVED`."""
        key = self.context.text_of(self.pipeline.entity.key, self.pipeline.entity)
        changed = nested(union_all(map(str, self._rows_of("changed", [key]))))
        has_key = [f"{self.context.id(part)} IS NOT NULL" for part in self.pipeline.entity.key]
        shares = where(*has_key, f"{key} IN {changed}")
        arms = [Select([KEY], self._table(table), [shares]) for table in self.inputs]
        comment = "Those, and the parents that have had an element of one."
        return Stage("entangled", comment, [Select([KEY], "changed"), *arms])

    def _affected(self, changed: str) -> Stage:
        arms: list[Select | str] = [Select([KEY], changed)]
        for rule, column in self.unique.items():
            claims = self._rows_of(changed, [self.context.id(column)])
            if self.pipeline.rates:
                # A row that is mapped again at a new rate no longer shows the value that it had.
                was_theirs = f"WHERE {KEY} IN (SELECT {KEY} FROM {changed})"
                claims.append(Select([self._claim(rule)], self.previous, [was_theirs]))
            values = union_all(map(str, claims))
            arms.append(
                Select([KEY], self.previous, [f"WHERE {self._claim(rule)} IN {nested(values)}"])
            )
        return Stage("affected", "Those, and the keys that share a unique value with one.", arms)

    def _still_claimed(self, rule: str) -> Stage:
        claim = self._claim(rule)
        return Stage.of(
            self._stage_name(rule),
            "Their unique values that other keys have.",
            [f"DISTINCT {claim} AS {claim}_elsewhere"],
            self.previous,
            where(
                f"{claim} IN (SELECT {self.context.id(self.unique[rule])} FROM in_scope)",
                f"NOT EXISTS (SELECT 1 FROM affected WHERE affected.{KEY} = staged.{KEY})",
            ),
        )
