"""Which period a figure reads, where that is not simply the period of its rows."""

from collections.abc import Iterable

from winze_engine.diagnostics import BadRequest, listed
from winze_engine.incremental.index import Index
from winze_engine.model.asking.asked import Clock, Figure, columns_in
from winze_engine.model.asking.dimensions import METRIC_TIME
from winze_engine.model.expressions.expressions import spelled
from winze_engine.model.metrics.clocks import columns_that_follow
from winze_engine.model.metrics.flattening import BASE
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.periods import (
    DATE_UNITS,
    DAYS_IN,
    MONTHS_IN,
    LookBack,
    StartOf,
    is_made_of,
)
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.values.types import DATE, TIMESTAMP


def clock_of(index: Index, figure: Figure, names: Iterable[str]) -> Clock | None:
    """`names` are the dimensions as the question wrote them."""
    served, measure = figure.mart, figure.measure
    clock = None
    if figure.offsets or measure.metric.cumulative:
        clock = _of_days(index, figure)
    if measure.over:
        follow = frozenset(measure.periods)
        role = clock.role if clock else served.first_role
        is_timed = clock or not METRIC_TIME.keys().isdisjoint(names)
        if role and is_timed and served.roles[role] not in follow:
            raise BadRequest(
                f"`{measure.metric.name}` is a balance over `{measure.over}`, and the date role "
                f"`{role}` is on `{served.roles[role]}`: ask by a role of `{measure.over}`"
            )
        _check_other_dates(index, figure, follow)
        if clock:
            _check_only_periods(figure, follow, clock)
        clock = Clock(follow, clock.role if clock else _role_to_carry_by(figure, follow))
    for condition in figure.conditions if clock else ():
        assert clock
        read = columns_in(condition)
        if read & clock.columns and read - clock.columns:
            raise BadRequest(
                f"for `{measure.metric.name}` a condition chooses either periods or rows, and "
                f"`{spelled(condition)}` does both: join the two parts with AND"
            )
    return clock


def _check_other_dates(index: Index, figure: Figure, follow: frozenset[str]) -> None:
    """One may be the snapshot's time in other words, or describe what has the balance."""
    served, base = figure.mart, find_entity(index, figure.mart.base)
    assert base
    described = {*base.key, *(name for field in base.fields.values() for name in field.determines)}
    for name in sorted(_asked_columns(figure) - follow):
        column = served.columns[name]
        if (
            column.alias == BASE
            and column.type in (DATE, TIMESTAMP)
            and column.field not in described
        ):
            over = figure.measure.over
            raise BadRequest(
                f"`{figure.measure.metric.name}` is a balance over `{over}`, and nothing says "
                f"whether `{column.field}` tells that time too: add `determines: [{column.field}]` "
                f"to `{over}` if it does, or else to the field whose date it is"
            )


def _role_to_carry_by(figure: Figure, follow: frozenset[str]) -> str | None:
    """The role over whose days it is carried, if the question asks by no other time."""
    asked = _asked_columns(figure) & follow
    return (
        role_that_tells(figure.mart, asked) if asked and figure.measure.holds_on_every_day else None
    )


def _asked_columns(figure: Figure) -> set[str]:
    return {*figure.groups.values(), *columns_in(*figure.conditions)}


def periods_of(served: Mart, role: str) -> dict[str, str]:
    """Each column that can be worked out from the role's day, with its unit."""
    periods = {f"{role}_{unit}": unit for unit in DATE_UNITS}
    if served.type_of(served.roles[role]) == DATE:
        periods[served.roles[role]] = "day"
    return periods


def role_that_tells(served: Mart, columns: Iterable[str]) -> str | None:
    """The first date role from whose day all the columns can be worked out."""
    wanted = set(columns)
    return next((role for role in served.roles if wanted <= periods_of(served, role).keys()), None)


def day_column(figure: Figure) -> str | None:
    """That of the date role which the question goes by."""
    served, asked = figure.mart, _asked_columns(figure)
    named = (role for role in served.roles if not asked.isdisjoint(periods_of(served, role)))
    role = (figure.clock and figure.clock.role) or next(named, served.first_role)
    return f"{role}_day" if role else None


def finest_period(figure: Figure) -> tuple[str, str] | None:
    """The dimension of the answer that has the shortest periods of the figure's role, and which."""
    assert figure.clock and figure.clock.role
    periods = periods_of(figure.mart, figure.clock.role)
    asked = [(title, periods[c]) for title, c in figure.groups.items() if c in periods]
    return min(asked, key=lambda pair: DATE_UNITS.index(pair[1]), default=None)


def _of_days(index: Index, figure: Figure) -> Clock:
    served, role = figure.mart, _role(figure)
    clock = Clock(frozenset(periods_of(served, role)), role)
    _check_only_periods(figure, columns_that_follow(index, served, served.roles[role]), clock)
    return clock


def _role(figure: Figure) -> str:
    """The one that the question groups by, else the one that it filters on, else the first."""
    served, name = figure.mart, figure.measure.metric.name
    if served.first_role is None:
        raise BadRequest(f"`{name}` has no days to look back over: add it to a mart's `measures`")
    for columns in (set(figure.groups.values()), columns_in(*figure.conditions)):
        roles = [role for role in served.roles if not columns.isdisjoint(periods_of(served, role))]
        if served.first_role in roles:
            break
        if len(roles) > 1:
            raise BadRequest(f"`{name}` could look back by any of the date roles {listed(roles)}")
        if roles:
            return roles[0]
    return served.first_role


def _check_only_periods(figure: Figure, follow: frozenset[str], clock: Clock) -> None:
    if others := sorted(_asked_columns(figure) & follow - clock.columns):
        raise BadRequest(
            f"`{figure.measure.metric.name}` is read from earlier days here, and `{others[0]}` "
            f"would cut those off: use `{clock.role}_day` or another of that role's periods"
        )


def check_offsets(figure: Figure, metric: str) -> None:
    """A period is compared only with a period of its own kind."""
    if not figure.offsets:
        return
    finest = finest_period(figure)
    if finest is None:
        raise BadRequest(
            f"`{metric}` compares a period with an earlier one: ask for it by "
            "`metric_time_month` or another period"
        )
    for offset in figure.offsets:
        if not _fits(offset, finest[1]):
            units = [unit for unit in DATE_UNITS if _fits(offset, unit)]
            how_far = f"to {offset}" if isinstance(offset, StartOf) else offset
            raise BadRequest(
                f"`{metric}` looks back {how_far}, which from a {finest[1]} does not lead to "
                f"another {finest[1]}: ask for it by {' or '.join(units)}"
            )


def _fits(offset: LookBack, unit: str) -> bool:
    if isinstance(offset, StartOf):
        return is_made_of(offset.unit, unit)
    if offset.days:
        return unit in DAYS_IN and offset.days % DAYS_IN[unit] == 0
    return unit == "day" or (unit in MONTHS_IN and offset.months % MONTHS_IN[unit] == 0)
