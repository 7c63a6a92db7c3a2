"""The staged table: every row of every source, typed, with what is to become of it."""

from collections.abc import Callable

from msgspec import structs

from winze_engine.model.pipelines import OnField, Pipeline, Reference, Rule, Unreadable
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.branches import (
    Branch,
    branch,
    bronze_rows,
    cast_markers,
    selection_markers,
)
from winze_engine.sql.entities.columns import IS_DUPLICATE, OUTCOME, SKIP
from winze_engine.sql.entities.dedupe import DedupeOrder, any_row
from winze_engine.sql.entities.parents import SIBLINGS
from winze_engine.sql.entities.rules import parent_join, referring_columns, violation
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.text.layout import call, case, either, named, window
from winze_engine.syntax.specs.shared import Disposition
from winze_selectors import Relation

# PostgreSQL takes at most 100 arguments in a call.
_MOST_ARGUMENTS = 90

# From the name of the stage before it to a stage, or to None where the entity needs none.
NextStage = Callable[[str], Stage | None]
# A condition, and the outcome of the rows that meet it.
Route = tuple[str, str]


class Staging:
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self.pipeline, self.context = pipeline, context
        self.entity, self.dialect = pipeline.entity, context.dialect
        self.key = [context.id(part) for part in self.entity.key]
        self.has_key = " AND ".join(f"{part} IS NOT NULL" for part in self.key)
        self.folded_fields = {field.lower() for field in self.entity.fields}
        self.order = DedupeOrder(pipeline, context)
        self.is_identified = self.order.parents.is_identified
        self.is_deletion = [columns.IS_DELETION] if pipeline.has_deletions else []
        self.is_skipped = [f"{SKIP} IS NOT NULL"] if columns.has_skips(pipeline) else []
        self.markers = [
            *cast_markers(pipeline, context).values(),
            *selection_markers(pipeline, context).values(),
        ]

    def steps(self) -> list[NextStage]:
        """What happens to the rows, once each source's are read and all are merged.

        A rule that looks at one row alone is computed before the dedupe, but counts only for the
        rows that are left after it.
        """
        return [
            self.judged,
            *([self.digested, self.summed] if self.compares_digests else []),
            self.order.ordered,
            self.order.placed,
            self.ranked,
            self.counted,
            self.routed,
        ]

    @property
    def compares_digests(self) -> bool:
        """Whether it takes more than its own columns to tell if a row says what another does."""
        return bool(self.is_skipped and self.entity.dedupe and self.order.can_tie)

    def query(self) -> Query:
        branches = [branch(self.pipeline, m, self.context) for m in self.pipeline.mappings]
        return self.followed_by_steps(self.together(branches), self.pipeline.reads)

    def together(self, branches: list[Branch]) -> list[Stage]:
        stages = [stage for arm in branches for stage in arm.stages]
        return [*stages, self.merged([arm.select for arm in branches])]

    def followed_by_steps(self, stages: list[Stage], reads: tuple[Relation, ...]) -> Query:
        for step in self.steps():
            stages[-1] = self.apart_from_fields(stages[-1])
            if stage := step(stages[-1].name):
                stages.append(stage)
        parents = (Relation.helper(parent, "staged") for parent in self.pipeline.parents)
        return Query(stages, (*reads, *parents))

    def apart_from_fields(self, stage: Stage) -> Stage:
        """BigQuery would read the name of a field such as `ordered` as that stage's whole row."""
        name = stage.name
        while name in self.folded_fields:
            name += "_rows"
        return structs.replace(stage, name=name)

    def merged(self, selects: list[Select]) -> Stage:
        return Stage("merged", "The rows of every source, in the entity's columns.", selects)

    def judged(self, previous: str) -> Stage | None:
        markers = set(self.markers)
        verdicts = [
            named(violation(rule, self.pipeline, self.context), self.fired(rule))
            for rule in self.pipeline.rules
            if not rule.is_unique and self.fired(rule) not in markers
        ]
        if not verdicts:
            return None
        subjects = (rule.subject for rule in self.pipeline.rules)
        joins = [
            parent_join(subject, referring_columns(subject, self.context), self.context)
            for subject in subjects
            if isinstance(subject, Reference)
        ]
        projections = [f"{previous}.*" if joins else "*", *verdicts]
        return Stage.of("judged", "Which rules each row breaks.", projections, previous, *joins)

    def digested(self, previous: str) -> Stage:
        values = columns.value_columns(self.pipeline).items()
        texts = [self.dialect.text(self.context.id(name), type) for name, type in values]
        texts.append(self.dialect.cast(self.has_failed_cast(), STRING))
        content = self.dialect.digest.format(", ".join(texts))
        says_nothing = [(is_deletion, "0") for is_deletion in self.is_deletion]
        # An element that is left out adds nothing to its parent's.
        says_nothing += [
            (skipped, "0" if self.pipeline.per else "1") for skipped in self.is_skipped
        ]
        if says_nothing:
            content = case(says_nothing, content)
        digest = named(content, columns.ELEMENT_DIGEST if self.pipeline.per else columns.DIGEST)
        return Stage.of("digested", "A digest of what each row says.", ["*", digest], previous)

    def summed(self, previous: str) -> Stage | None:
        if not self.pipeline.per:
            return None
        comment = "What the elements of each source's row say together."
        return Stage.of("summed", comment, ["*", *self.of_all_elements()], previous)

    def of_all_elements(self) -> list[str]:
        digest = f"CAST({columns.ELEMENT_DIGEST} AS {self.dialect.big_integer})"
        total = f"1 + SUM({digest}) OVER {window(SIBLINGS)}"
        if self.is_deletion:
            total = case([(columns.IS_DELETION, "0")], total)
        return [named(total, columns.DIGEST)]

    def ranked(self, previous: str) -> Stage | None:
        if not self.entity.dedupe:
            return None
        loses = named(f"{self.order.place()} > 1 AND {self.is_identified}", IS_DUPLICATE)
        comment = "Which rows lose to a later version of their key."
        return Stage.of("ranked", comment, ["*", loses], previous)

    def counted(self, previous: str) -> Stage | None:
        verdicts = [
            named(f"{column} IS NOT NULL AND {self.is_shared(rule, column)}", self.fired(rule))
            for rule in self.pipeline.rules
            if isinstance(rule.subject, OnField) and rule.is_unique
            for column in [self.context.id(rule.subject.column)]
        ]
        comment = "Which rows share a value that must be unique."
        if not verdicts:
            return None
        return Stage.of("counted", comment, ["*", *verdicts], previous, *self.joins_for_unique())

    def joins_for_unique(self) -> list[str]:
        return []

    def routed(self, previous: str) -> Stage | None:
        if not columns.has_outcome(self.pipeline):
            return None
        projections = self.published_values() + self.routed_columns()
        if columns.blocking_casts(self.pipeline):
            projections.append(columns.UNREAD)
        if self.pipeline.has_lists:
            projections += [columns.ELEMENT, columns.IS_HEAD]
        if self.pipeline.has_rules:
            projections.append(named(self.failed_rules(), columns.FAILED_RULES))
        comment = "What becomes of each row. Only those that are kept reach the entity."
        return Stage.of("routed", comment, [*projections, named(self.outcome(), OUTCOME)], previous)

    def fired(self, rule: Rule) -> str:
        return columns.fired(rule, self.context)

    def is_shared(self, rule: Rule, column: str) -> str:
        peers = [column, IS_DUPLICATE] if self.entity.dedupe else [column]
        peers += self.is_deletion + self.is_skipped
        return f"COUNT(*) OVER (PARTITION BY {', '.join(peers)}) > 1"

    def routed_columns(self) -> list[str]:
        pipeline, context = self.pipeline, self.context
        projections = []
        if columns.stopping_casts(pipeline):
            projections.append(named(self.or_unordered(columns.FAILED_CAST), columns.FAILED_CAST))
        if self.entity.tracks_rows:
            projections.append(named(bronze_rows(pipeline, context), columns.BRONZE_ROWS))
        if self.compares_digests:
            projections += [columns.DIGEST, IS_DUPLICATE]
        elif self.entity.dedupe and self.order.can_tie:
            projections.append(named(self.has_failed_cast(), columns.HAS_FAILED_CAST))
        if columns.keeps_raw(pipeline):
            is_rejected = either(self.fired_with("quarantine"))
            if pipeline.has_lists:
                # Only the first element has it, since a copy for each would be quadratic.
                is_rejected = any_row(is_rejected, SIBLINGS)
                projections.append(columns.ROW_NO)
            kept = (columns.RAW, columns.RAW_NOTES)
            projections += [named(case([(is_rejected, name)]), name) for name in kept]
        return projections

    def or_unordered(self, failed_cast: str, *conditions: str) -> str:
        """The place of a row that is left out matters only if it may hide one that is not."""
        if not (self.is_skipped and self.entity.dedupe):
            return failed_cast
        is_judged = f"NOT ({' OR '.join(self.is_deletion + self.is_skipped)})"
        matters = [self.is_identified, *conditions, any_row(is_judged, self.order.peers)]
        return call("COALESCE", [failed_cast, case([(" AND ".join(matters), columns.UNORDERED)])])

    def published_values(self) -> list[str]:
        pipeline, context = self.pipeline, self.context
        values = {name: context.id(name) for name in columns.row_columns(pipeline)}
        for rule in pipeline.rules:
            if isinstance(rule.subject, Reference) and rule.subject.unknown_member:
                for ours, _ in rule.subject.relationship.references:
                    values[ours] = case([(self.fired(rule), "'__unknown__'")], values[ours])
        return [named(sql, context.id(name)) for name, sql in values.items()]

    def has_failed_cast(self) -> str:
        return f"COALESCE({either(self.markers)}, FALSE)" if self.markers else "FALSE"

    def fired_with(self, on_fail: Disposition) -> list[str]:
        return [self.fired(rule) for rule in self.pipeline.rules if rule.on_fail == on_fail]

    def outcome(self) -> str:
        """The first route that a row meets decides."""
        routes = self.routes_before_rules()
        if no_list := self.no_list():
            outcome = columns.REJECTED if no_list.on_fail == "quarantine" else columns.BLOCKED
            routes.append((self.fired(no_list), outcome))
        if blocking := self.fired_with("fail"):
            routes.append((either(blocking), columns.BLOCKED))
        if rejecting := self.fired_with("quarantine"):
            routes.append((either(rejecting), columns.REJECTED))
        return case(routes, columns.KEPT) if routes else columns.KEPT

    def no_list(self) -> Rule | None:
        """A row that it fires on has no element, so no other rule has anything to judge."""
        return next((r for r in self.pipeline.rules if r.subject == Unreadable("each")), None)

    def failed_rules(self) -> str:
        def joined(items: list[str]) -> str:
            return self.dialect.joined(",", items)

        rules = self.pipeline.rules
        items = [case([(self.fired(rule), self.dialect.string(rule.name))]) for rule in rules]
        while len(items) > _MOST_ARGUMENTS:
            starts = range(0, len(items), _MOST_ARGUMENTS)
            items = [f"NULLIF({joined(items[i : i + _MOST_ARGUMENTS])}, '')" for i in starts]
        exceptions = [(unjudged, "''") for unjudged in self.is_deletion + self.is_skipped]
        if no_list := self.no_list():
            exceptions.append((self.fired(no_list), self.dialect.string(no_list.name)))
        if not items:
            return "''"
        return case(exceptions, joined(items)) if exceptions else joined(items)

    def routes_before_rules(self) -> list[Route]:
        routes = self.routes_of_any_version()
        if self.entity.dedupe:
            routes.append((IS_DUPLICATE, columns.DEDUPLICATED))
        return routes

    def routes_of_any_version(self) -> list[Route]:
        routes = [(is_deletion, columns.DELETED) for is_deletion in self.is_deletion]
        return routes + [(is_skipped, SKIP) for is_skipped in self.is_skipped]
