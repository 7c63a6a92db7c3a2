"""A chain or a recipe as SQL with blanks, which are filled in for every field that uses it."""

import re
from collections import Counter
from functools import lru_cache

from msgspec import Struct, structs

from winze_engine.model.expressions.expressions import Recipe
from winze_engine.model.values.chains import AS_JSON, Chain
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import Members
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP, VARIANT, Type
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import casts, numbers, reading, times
from winze_engine.sql.scalars.chains import Scalar, member, misfits, text_of
from winze_engine.sql.scalars.converting import lower_at_rates
from winze_engine.sql.scalars.expressions import lower_chain, lower_expression
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.typed_columns import column_json, column_text, start_of
from winze_engine.sql.text.layout import case, either

# Control characters never appear in SQL that winze writes, so they can mark a template's blanks.
OWNER = "\0"
INPUT = "\1"
RECIPE_INPUT = re.compile(r"\x02([0-9]+)\x02")
_BINDING = re.compile(r"\0__([a-z]+[0-9]*)")


class Template(Struct, frozen=True):
    # The lines that it adds to each layer, counted from the first that can see its input.
    layers: tuple[tuple[str, ...], ...]
    sql: str
    failures: tuple[str, ...]
    given: str | None


class _LayeredScope(Scope):
    """Binds each name in the first layer after those of the names that it uses."""

    def __init__(self, dialect: Dialect, column: str | None = None) -> None:
        super().__init__(dialect)
        # Reading it costs next to nothing, so one macro may repeat it without a layer of its own.
        self._column = column
        self._layers: list[list[str]] = []
        self._depths: dict[str, int] = {}
        self._names: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def bind(self, tag: str, sql: str) -> str:
        if _BINDING.fullmatch(sql) or RECIPE_INPUT.fullmatch(sql):
            return sql
        if sql == self._column:
            tag = "text"
        if sql not in self._names:
            depth = max((self._depths[used] + 1 for used in _BINDING.findall(sql)), default=0)
            self._uses[tag] += 1
            if self._uses[tag] > 1:
                tag += str(self._uses[tag])
            self._depths[tag] = depth
            self._names[sql] = f"{OWNER}__{tag}"
            if depth == len(self._layers):
                self._layers.append([])
            self._layers[depth].append(f"{sql} AS {self._names[sql]}")
        return self._names[sql]

    def call(self, macro: Macro, first: str, *rest: object, tag: str = "text") -> str:
        if first == self._column:
            return macro(self.dialect, first, *rest)
        return super().call(macro, first, *rest, tag=tag)

    def template(self, sql: str) -> Template:
        if self._column and not self._layers:
            # Only the first layer can see the column.
            sql = self.bind("text", sql)
        given = None
        if "text" in self._depths:
            given = f"{OWNER}__text"
        elif "value" in self._depths:
            given = self.dialect.cast(f"{OWNER}__value", STRING)
        return Template(tuple(map(tuple, self._layers)), sql, tuple(self.failures), given)


def starts_as_json(chain: Chain) -> bool:
    return chain.calls[:1] == (AS_JSON,)


@lru_cache(maxsize=16384)
def column_template(
    dialect: Dialect,
    column: str,
    type: ColumnType,
    chain: Chain | None,
    key_name: str | None,
    is_number: str | None,
) -> Template:
    """Without a chain, the column's JSON as a document."""
    if chain and (typed := start_of(dialect, column, type, chain)):
        value, rest = typed
        assert not isinstance(value, numbers.Ratio)
        scope = _LayeredScope(dialect)
        value = structs.replace(value, sql=scope.bind("value", value.sql))
        if value.type in (DATE, TIMESTAMP):
            # Text could not hold infinity, or a year of other than four digits.
            fits = times.has_four_digit_year(dialect, value.sql)
            scope.failures.append(f"NOT {fits}")
            value = structs.replace(value, sql=case([(fits, value.sql)]))
        return scope.template(lower_chain(scope, rest, value))
    if chain is None or starts_as_json(chain):
        text = column_json(dialect, column, type)
    elif key_name:
        text = reading.key_text(dialect, column, key_name)
    else:
        text = column_text(dialect, column, type)
    scope = _LayeredScope(dialect, text)
    if chain is None and dialect.is_valid_json:
        is_valid = scope.bind("valid", dialect.is_valid_json.format(column))
        return scope.template(casts.strict(scope, "json", reading.parse_column, text, is_valid))
    if chain is None:
        return scope.template(casts.strict(scope, "json", reading.parse_json, text))
    start = Scalar(text, is_number=is_number and scope.bind("numeric", is_number))
    return scope.template(lower_chain(scope, chain, start))


@lru_cache(maxsize=2048)
def member_template(dialect: Dialect, chain: Chain, members: Members) -> Template:
    scope = _LayeredScope(dialect)
    start = member(scope, INPUT, members)
    misfit = either(misfits(dialect, INPUT, members))
    if starts_as_json(chain):
        scope.failures += [f"({misfit})"] if members else []
        return scope.template(lower_chain(scope, chain, start))
    shared = _over_member_text(dialect, chain, start.is_number if chain.parses_a_number else None)
    (blank, *beside), *later = shared.layers
    # A member's text needs no layer before it, so `scope` is still empty.
    first = (blank.replace(INPUT, text_of(scope, start)), *beside)
    # Only a value that is missing needs the search for a cause.
    failures = [case([(f"{OWNER}__text IS NULL", misfit)])] if members else []
    return structs.replace(shared, layers=(first, *later), failures=(*failures, *shared.failures))


@lru_cache(maxsize=2048)
def _over_member_text(dialect: Dialect, chain: Chain, is_number: str | None) -> Template:
    """Apart, since many members share a chain. Its first line has a blank for their text."""
    scope = _LayeredScope(dialect)
    start = Scalar(scope.bind("text", INPUT), is_number=is_number)
    return scope.template(lower_chain(scope, chain, start))


@lru_cache(maxsize=4096)
def recipe_template(dialect: Dialect, recipe: Recipe, zone: str | None) -> Template:
    scope = _LayeredScope(dialect)
    inputs = {alias: f"\x02{index}\x02" for index, (alias, _) in enumerate(recipe.inputs)}
    for alias, chain in recipe.inputs:
        if chain.type == VARIANT:
            # Its SQL calls a macro, so it cannot be filled into another's argument.
            inputs[alias] = scope.bind("value", dialect.cast(inputs[alias], VARIANT))
    tree = recipe.expression.tree
    return scope.template(lower_expression(scope, tree, inputs, recipe.type, zone))


@lru_cache(maxsize=4096)
def converting_template(dialect: Dialect, chain: Chain, rate_type: Type) -> Template:
    """Its inputs are marked as a recipe's are: the amount, and then each rate."""
    scope = _LayeredScope(dialect)
    count = sum(call.name == "convert" for call in chain.calls)
    amount, *rates = (f"\x02{index}\x02" for index in range(count + 1))
    exact = [numbers.Exact(rate, rate_type) for rate in rates]
    return scope.template(lower_at_rates(scope, chain, amount, exact))


@lru_cache(maxsize=4096)
def text_template(dialect: Dialect, chain: Chain) -> Template:
    """Over text that has a name."""
    scope = _LayeredScope(dialect)
    return scope.template(lower_chain(scope, chain, Scalar(INPUT)))
