"""A mart's columns: its base entity's, those of each entity joined to it, and its date roles."""

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.metrics.classifications import classification_of
from winze_engine.model.metrics.periods import DATE_UNITS
from winze_engine.model.pipelines import pipeline
from winze_engine.model.relationships import Relationship, relationship
from winze_engine.model.resolving import Findings
from winze_engine.model.settings import week_start_of, zone_of
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.time_formats import parse_zone
from winze_engine.model.values.types import BOOL, DATE, STRING, Type
from winze_engine.model.zones import unzoned
from winze_engine.syntax.specs.metrics import FlattenSpec

BASE = "base"


class MartColumn(Struct, frozen=True, gc=False):
    name: str
    type: Type | None
    # Which of the joined tables it is read from, and that table's entity and column.
    alias: str
    entity: str
    field: str
    # For a date role, the period whose first day it holds.
    unit: str | None = None
    description: str | None = None
    classification: str | None = None
    # Where a timestamp's days begin, and on which day a week does.
    zone: str = "UTC"
    week_start: str = "monday"


class Join(Struct, frozen=True):
    alias: str
    relationship: str
    entity: str
    from_alias: str
    from_entity: str
    # Columns of the table before it, each with the column that it names here.
    pairs: tuple[tuple[str, str], ...]
    # The joined entity's.
    key: tuple[str, ...]
    # Of an entity that keeps versions, it reads the current one or that of this column's time.
    reads_current: bool = False
    as_of: MartColumn | None = None
    role_of: str | None = None

    @property
    def is_on_key(self) -> bool:
        return set(self.key) <= {theirs for _, theirs in self.pairs}


@query
def _added_columns(index: Index, name: str) -> tuple[bool, bool]:
    built = pipeline(index, name)
    return (built.is_merged, built.has_rules) if built else (False, False)


def _version_key(step: FlattenSpec) -> str | None:
    return "as_of" if step.as_of else "reading" if step.reading else None


def _refuse(step: FlattenSpec, keys: tuple[str, ...], owner: str, this: str, beside: str) -> None:
    if key := next((key for key in keys if getattr(step, key) is not None), None):
        message = f"`{key}` goes with {owner}, and this is {this}"
        raise Invalid("misplaced-key", message, f"move it beside a {beside}", (key,))


def _check_one_version(joined: Entity, step: FlattenSpec) -> None:
    key = _version_key(step)
    if joined.keeps_versions and key is None:
        message = (
            f"`{joined.name}` keeps versions, so a row would match each of them and every sum be "
            "too large"
        )
        help = "add `as_of: <date column>` for the version of that time, or `reading: current`"
        raise Invalid("fan-out", message, help, ("via",))
    if key and not joined.keeps_versions:
        message = f"`{joined.name}` has no versions for `{key}` to choose from"
        help = "remove it, or give the entity `scd: type2`"
        raise Invalid("misplaced-key", message, help, (key,))
    if step.as_of and step.reading:
        message = "a join reads either the current version or that of a time"
        raise Invalid("misplaced-key", message, "remove one of the two", ("reading",))


class Flattening:
    def __init__(self, index: Index, base: Entity, found: Findings) -> None:
        self.columns: dict[str, MartColumn] = {}
        self.joins: list[Join] = []
        # Each role's column, in the order in which they are written.
        self.roles: dict[str, str] = {}
        # After a step that failed, a column that seems unknown may be one that it would have added.
        self.is_complete = True
        self.key = base.key
        self._index, self._found = index, found
        self._aliases = {base.name: [BASE]}
        self._folded: set[str] = set()
        self._steps: tuple[FlattenSpec, ...] = ()
        self._add_fields(base, BASE, "")
        is_merged, has_rules = _added_columns(index, base.name)
        if is_merged:
            self._add(MartColumn(names.SOURCE, STRING, BASE, base.name, names.SOURCE))
        if has_rules:
            self._add(MartColumn(names.HAS_FLAGS, BOOL, BASE, base.name, names.QUALITY_OK))

    def apply(self, steps: tuple[FlattenSpec, ...], place: Place) -> None:
        self._steps = steps
        # Joins first, so that a date role may stand before the join that brings its column.
        for i, step in sorted(enumerate(steps), key=lambda entry: entry[1].via is None):
            if self.is_complete or step.via is not None:
                done = self._found.attempt(place.at(i), self._step, step, place.at(i))
                self.is_complete &= bool(done)

    def column(self, name: str) -> MartColumn:
        if name not in self.columns:
            help = suggest(name, self.columns, "flatten the entity that has it")
            raise Invalid("unknown-field", f"the mart has no column `{name}`", help)
        return self.columns[name]

    def _step(self, step: FlattenSpec, place: Place) -> bool:
        match step:
            case FlattenSpec(via=str(via), prefix=str(prefix), date=None, role=None):
                _refuse(step, ("zone", "week_start"), "a date role", "a join", "`date`")
                if step.role_of is not None:
                    self._found.attempt(place.at("role_of"), names.check_field_name, step.role_of)
                over = relationship.required(self._index, via, place.at("via"), self._found)
                return bool(over and over.is_sound and self._join(over, prefix, step))
            case FlattenSpec(via=None, prefix=None, date=str(date), role=str(role)):
                _refuse(step, ("as_of", "reading", "role_of"), "a join", "a date role", "`via`")
                return self._date_role(date, role, step, place)
        help = "write `{via: <relationship>, prefix: ...}` or `{date: <column>, role: ...}`"
        raise Invalid("missing-key", "this is neither a join nor a date role", help)

    def _join(self, over: Relationship, prefix: str, step: FlattenSpec) -> bool:
        start, end, pairs = over.child, over.parent, over.references
        if over.cardinality == "one_to_one" and start not in self._aliases:
            start, end, pairs = end, start, [(theirs, ours) for ours, theirs in pairs]
        if start not in self._aliases:
            if end in self._aliases:
                message = (
                    f"`{over.name}` leads from one `{end}` to many `{start}`, so each row would be "
                    "repeated and every sum too large"
                )
                raise Invalid("fan-out", message, f"base a mart on `{start}` instead", ("via",))
            if not self.is_complete:
                return False
            message = f"`{over.name}` starts from `{start}`, which the mart has not joined"
            raise Invalid("bad-join", message, "flatten the relationship that leads there first")
        aliases = self._aliases[start]
        if len(aliases) > 1 and aliases[0] != BASE:
            message = f"`{start}` is joined twice, and `{over.name}` could start from either"
            raise Invalid("bad-join", message, "flatten it before the second one", ("via",))
        joined = find_entity(self._index, end)
        assert joined
        alias = f"{end}_{len(self.joins) + 1}"
        join = Join(alias, over.name, end, aliases[0], start, tuple(pairs), joined.key)
        if not join.is_on_key and over.cardinality != "one_to_one":
            message = (
                f"`{over.name}` does not join on the whole key of `{end}`, {listed(joined.key)}, "
                "so a row could match several and every sum be too large"
            )
            raise Invalid("fan-out", message, "join on the whole key", ("via",))
        _check_one_version(joined, step)
        if step.as_of and not self.is_complete and step.as_of not in self.columns:
            return False
        as_of = self._moment(step.as_of) if step.as_of else None
        self._add_fields(joined, alias, prefix)
        self.joins.append(
            structs.replace(
                join, reads_current=bool(step.reading), as_of=as_of, role_of=step.role_of
            )
        )
        self._aliases.setdefault(end, []).append(alias)
        return True

    def _moment(self, name: str) -> MartColumn:
        """A date role's columns are added after the joins, so here they come from their date."""
        role, _, unit = name.rpartition("_")
        for step in self._steps if name not in self.columns and unit in DATE_UNITS else ():
            if step.role == role and (date := self.columns.get(step.date or "")):
                return self._period(date, step, unit)
        if name not in self.columns:
            message = f"the mart has no column `{name}` before this join"
            help = suggest(name, self.columns, "flatten the entity that has it first")
            raise Invalid("unknown-field", message, help, ("as_of",))
        column = self.columns[name]
        if column.type and column.type.kind not in ("date", "timestamp"):
            message = f"`{name}` is not a date or timestamp field"
            raise Invalid("type-mismatch", message, "name one that is", ("as_of",))
        return column

    def _date_role(self, name: str, role: str, step: FlattenSpec, place: Place) -> bool:
        date = self.column(name)
        if date.unit or (date.type and date.type.kind not in ("date", "timestamp")):
            message = f"`{name}` is not a date or timestamp field"
            raise Invalid("type-mismatch", message, "name one that is", ("date",))
        if lacking := unzoned(self._index, date.entity, date.field):
            message = f"{lacking.cause}, so rows near midnight could fall on the wrong day"
            self._found.add("unzoned-time", message, lacking.help, place.at("date"))
        if step.zone is not None and date.type == DATE:
            message = f"`{name}` is a date, which is the same day in every zone"
            raise Invalid("misplaced-key", message, "remove `zone`, or name a timestamp", ("zone",))
        if step.zone is not None and not self._found.attempt(
            place.at("zone"), parse_zone, step.zone
        ):
            return False
        for unit in DATE_UNITS:
            names.check_field_name(f"{role}_{unit}")
            self._add(self._period(date, step, unit))
        self.roles[role] = name
        return True

    def _period(self, date: MartColumn, step: FlattenSpec, unit: str) -> MartColumn:
        """It holds a setting only if that can move it, so that no other change restates it."""
        period = structs.replace(
            date, name=f"{step.role}_{unit}", type=DATE, unit=unit, description=None
        )
        if date.type != DATE:
            period = structs.replace(period, zone=zone_of(self._index, step.zone))
        if unit == "week":
            week_start = step.week_start or week_start_of(self._index)
            period = structs.replace(period, week_start=week_start)
        return period

    def _add_fields(self, entity: Entity, alias: str, prefix: str) -> None:
        for field in entity.fields.values():
            name = prefix + field.name
            if prefix:
                names.check_field_name(name)
            about = field.description, classification_of(self._index, entity, field)
            self._add(MartColumn(name, field.type, alias, entity.name, field.name, None, *about))

    def _add(self, column: MartColumn) -> None:
        folded = column.name.casefold()
        # The base entity's own clashes are its own errors.
        if folded in self._folded and (column.alias != BASE or column.unit):
            message = f"two columns would be named `{column.name}`, and one would hide the other"
            raise Invalid("name-clash", message, "choose another prefix or role")
        self._folded.add(folded)
        self.columns[column.name] = column
