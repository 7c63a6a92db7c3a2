"""The staged table: every row of every source, typed, with what is to become of it."""

from collections.abc import Callable

from winze_engine.model.pipelines import OnField, Pipeline, Reference, Rule
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.branches import Branch, branch, bronze_rows, cast_markers
from winze_engine.sql.entities.columns import IS_DUPLICATE, OUTCOME
from winze_engine.sql.entities.dedupe import DedupeOrder
from winze_engine.sql.entities.rules import parent_key, violation
from winze_engine.sql.entities.upcoming import upcoming
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.text.layout import call, case, either, named, nested, window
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
        self.order = DedupeOrder(pipeline, context)

    def steps(self) -> list[NextStage]:
        """What happens to the rows, once each source's are read and all are merged.

        A rule that looks at one row alone is computed before the dedupe, but counts only for the
        rows that are left after it.
        """
        return [
            self.judged,
            self.order.ordered,
            self.order.placed,
            self.ranked,
            self.counted,
            self.routed,
        ]

    def query(self) -> Query:
        branches = self.branches()
        stages = [stage for arm in branches for stage in arm.stages]
        stages.append(self.merged([arm.select for arm in branches]))
        for step in self.steps():
            if stage := step(stages[-1].name):
                stages.append(stage)
        parents = (Relation.helper(parent, "staged") for parent in self.pipeline.parents)
        return Query(stages, (*self.pipeline.sources, *parents))

    def branches(self, *added: str) -> list[Branch]:
        return [branch(self.pipeline, m, self.context, *added) for m in self.pipeline.mappings]

    def merged(self, selects: list[Select]) -> Stage:
        return Stage("merged", "The rows of every source, in the entity's columns.", selects)

    def judged(self, previous: str) -> Stage | None:
        markers = set(cast_markers(self.pipeline, self.context).values())
        verdicts = [
            named(violation(rule, self.pipeline, self.context), self.fired(rule))
            for rule in self.pipeline.rules
            if not rule.is_unique and self.fired(rule) not in markers
        ]
        if not verdicts:
            return None
        subjects = (rule.subject for rule in self.pipeline.rules)
        joins = [self._parent_join(s) for s in subjects if isinstance(s, Reference)]
        projections = [f"{previous}.*" if joins else "*", *verdicts]
        return Stage.of("judged", "Which rules each row breaks.", projections, previous, *joins)

    def ranked(self, previous: str) -> Stage | None:
        if not self.entity.dedupe:
            return None
        return self.ranked_by(previous, self.order.peers, self.order.latest_first(), [])

    def counted(self, previous: str) -> Stage | None:
        verdicts = [
            named(f"{column} IS NOT NULL AND {self.is_shared(column)}", self.fired(rule))
            for rule in self.pipeline.rules
            if isinstance(rule.subject, OnField) and rule.is_unique
            for column in [self.context.id(rule.subject.column)]
        ]
        comment = "Which rows share a value that must be unique."
        return Stage.of("counted", comment, ["*", *verdicts], previous) if verdicts else None

    def routed(self, previous: str) -> Stage | None:
        if not columns.has_outcome(self.pipeline):
            return None
        comment = "What becomes of each row. Only those that are kept reach the entity."
        return Stage.of("routed", comment, self.routed_columns(), previous)

    def fired(self, rule: Rule) -> str:
        return columns.fired(rule, self.context)

    def ranked_by(
        self, previous: str, peers: list[str], order: list[str], provisos: list[str]
    ) -> Stage:
        has_key = [f"{part} IS NOT NULL" for part in self.key]
        loses = " AND ".join([f"ROW_NUMBER() OVER {window(peers, order)} > 1", *has_key, *provisos])
        comment = "Which rows lose to a later version of their key."
        return Stage.of("ranked", comment, ["*", named(loses, IS_DUPLICATE)], previous)

    def is_shared(self, column: str) -> str:
        peers = [column, IS_DUPLICATE] if self.entity.dedupe else [column]
        if self.pipeline.has_deletions:
            peers.append(columns.IS_DELETION)
        return f"COUNT(*) OVER (PARTITION BY {', '.join(peers)}) > 1"

    def routed_columns(self) -> list[str]:
        pipeline, context = self.pipeline, self.context
        values = {name: context.id(name) for name in columns.row_columns(pipeline)}
        for rule in pipeline.rules:
            if isinstance(rule.subject, Reference) and rule.subject.unknown_member:
                for ours, _ in rule.subject.relationship.references:
                    values[ours] = case([(self.is_orphan(rule), "'__unknown__'")], values[ours])
        projections = [named(sql, context.id(name)) for name, sql in values.items()]
        if columns.stopping_casts(pipeline):
            projections.append(named(self.failed_cast(), columns.FAILED_CAST))
        if self.entity.tracks_rows:
            projections.append(named(bronze_rows(pipeline, context), columns.BRONZE_ROWS))
        if pipeline.has_rules:
            projections.append(named(self.failed_rules(), columns.FAILED_RULES))
        if self.entity.dedupe and self.order.can_tie:
            markers = [*cast_markers(pipeline, context).values()] or ["FALSE"]
            projections.append(
                named(f"COALESCE({either(markers)}, FALSE)", columns.HAS_FAILED_CAST)
            )
        if columns.keeps_raw(pipeline):
            rejecting = [
                self.fired(rule) for rule in pipeline.rules if rule.on_fail == "quarantine"
            ]
            projections.append(named(case([(either(rejecting), columns.RAW)]), columns.RAW))
        return [*projections, named(self.outcome(), OUTCOME)]

    def outcome(self) -> str:
        routes = self.routes()
        if self.pipeline.has_deletions:
            routes.insert(0, (columns.IS_DELETION, columns.DELETED))
        return case(routes, columns.KEPT) if routes else columns.KEPT

    def is_orphan(self, rule: Rule) -> str:
        return self.fired(rule)

    def failed_cast(self) -> str:
        return columns.FAILED_CAST

    def failed_rules(self) -> str:
        def joined(items: list[str]) -> str:
            return call(self.dialect.concat_ws, ["','", *items])

        rules = self.pipeline.rules
        items = [case([(self.fired(rule), self.dialect.string(rule.name))]) for rule in rules]
        while len(items) > _MOST_ARGUMENTS:
            starts = range(0, len(items), _MOST_ARGUMENTS)
            items = [f"NULLIF({joined(items[i : i + _MOST_ARGUMENTS])}, '')" for i in starts]
        if items and self.pipeline.has_deletions:
            return case([(columns.IS_DELETION, "''")], joined(items))
        return joined(items) if items else "''"

    def routes(self) -> list[Route]:
        """The first that a row meets decides."""
        routes = [(IS_DUPLICATE, columns.DEDUPLICATED)] if self.entity.dedupe else []
        return routes + self.routes_by_rule(columns.BLOCKED)

    def routes_by_rule(self, blocked: str) -> list[Route]:
        routes = []
        for on_fail, outcome in (("fail", blocked), ("quarantine", columns.REJECTED)):
            if fired := [self.fired(r) for r in self.pipeline.rules if r.on_fail == on_fail]:
                routes.append((either(fired), outcome))
        return routes

    def _parent_join(self, reference: Reference) -> str:
        context = self.context
        pairs = [
            (context.id(ours), context.id(theirs), parent_key(reference, position, context))
            for position, (ours, theirs) in enumerate(reference.relationship.references)
        ]
        keys = upcoming(
            reference.relationship.parent,
            [named(theirs, alias) for _, theirs, alias in pairs],
            context,
            "GROUP BY " + ", ".join(theirs for _, theirs, _ in pairs),
        )
        name = context.working(f"{reference.relationship.name}__parents")
        on = " AND ".join(f"{ours} = {alias}" for ours, _, alias in pairs)
        return f"LEFT JOIN {nested(keys)} AS {name} ON {on}"
