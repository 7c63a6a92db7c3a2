"""The cases of users' SQL: rules and metrics over typed columns, recipes, and patterns."""

from collections.abc import Iterator
from contextlib import suppress

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import check_recipe, parse_expression
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.model.values.patterns import parse_pattern
from winze_engine.model.values.types import BOOL, STRING
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.selfcheck.cases.expressions import (
    EXPRESSIONS,
    MATCHES,
    RECIPE_INPUTS,
    RECIPES,
    ROW,
)
from winze_engine.sql.selfcheck.fields import type_named
from winze_engine.sql.selfcheck.groups import ROW_NO, Group, Reading, given_texts, quoted
from winze_engine.sql.text.layout import named


def formula_groups(dialect: Dialect) -> Iterator[Group]:
    yield _expressions(dialect)
    yield _recipes(dialect)
    yield _patterns(dialect)


def _expressions(dialect: Dialect) -> Group:
    types = {name: type_named(type) for name, (type, _) in ROW.items()}
    columns = {name: dialect.identifier(name) for name in ROW}
    given = given_texts("expressions", {name: [text] for name, (_, text) in ROW.items()}, dialect)
    casts = [named(dialect.cast(sql, types[name]), sql) for name, sql in columns.items()]
    comment = "A row of an entity."
    row = Stage.of("expressions__row", comment, [ROW_NO, *casts], given.name, dialect.fence)
    readings = []
    for text, right in EXPRESSIONS.items():
        expression = parse_expression(text, types)
        with suppress(Invalid):
            value = render_expression(expression, dialect, columns)
            readings.append(Reading(value, expression.type or STRING, [(text, right)]))
    return Group("expressions", [given, row], readings)


def _recipes(dialect: Dialect) -> Group:
    aliases = ("a", "b")
    columns = dict(zip(aliases, zip(*RECIPE_INPUTS, strict=True), strict=True))
    given = given_texts("recipes", columns, dialect)
    as_text = dict.fromkeys(aliases, ColumnType.of_field(STRING))
    extraction, readings = Extraction(dialect, given.name, as_text), []
    for number, (sql, declared, type, values) in enumerate(RECIPES):
        types = {alias: type_named(text) for alias, text in declared.items()}
        recipe = check_recipe(sql, aliases, types, type_named(type))
        names = [f"{sql} as {type} of {quoted(a)} and {quoted(b)}" for a, b in RECIPE_INPUTS]
        with suppress(Invalid):
            value = extraction.compute(f"f{number}", recipe, {a: Path(a) for a in aliases})
            readings.append(Reading(value, recipe.type, list(zip(names, values, strict=True))))
    extraction.keep(ROW_NO, f"src.{ROW_NO}")
    return Group("recipes", [given, *extraction.stages("recipes")], readings)


def _patterns(dialect: Dialect) -> Group:
    columns, readings = {}, []
    for number, (pattern, answers) in enumerate(MATCHES.items()):
        columns[f"v{number}"] = list(answers)
        cases = [(f"{pattern} matches {quoted(text)}", right) for text, right in answers.items()]
        with suppress(Invalid):
            matches = dialect.matches(f"v{number}", parse_pattern(pattern))
            readings.append(Reading(Value(matches), BOOL, cases))
    if dialect.is_not_nfc:
        columns["accented"] = ["\u00e9", "e\u0301"]
        cases = [("a letter with its accent is not NFC", False), ("the two apart are not", True)]
        readings.append(Reading(Value(f"({dialect.is_not_nfc.format('accented')})"), BOOL, cases))
    return Group("patterns", [given_texts("patterns", columns, dialect)], readings)
