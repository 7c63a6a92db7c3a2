"""Runs many fields over many rows in one query, as plain SQL and as each tool expands it."""

import json
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial
from importlib.util import find_spec
from itertools import count

from winze_engine.model.values.chains import check_chain
from winze_engine.model.values.column_type_syntax import read_column_type
from winze_engine.model.values.paths import parse_path
from winze_engine.model.values.types import STRING, VARIANT, parse_type
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.macro_library import MACROS
from winze_engine.sql.selfcheck.cases.case import FAILS, calls, on_dialect
from winze_engine.targets.dbt import macros as dbt_macros
from winze_engine.targets.sqlmesh import macros as sqlmesh_macros

_table_numbers = count()

# By a name that tests share, what each database calls a type.
_TYPES = {
    "json": {"postgres": "JSONB", "spark": "VARIANT", "other": "JSON"},
    "float": {"postgres": "FLOAT8", "bigquery": "FLOAT64", "other": "DOUBLE"},
    "zoned": {
        "duckdb": "TIMESTAMPTZ",
        "postgres": "TIMESTAMPTZ",
        "trino": "TIMESTAMP(6) WITH TIME ZONE",
        "other": "TIMESTAMP",
    },
}


def type_name(database, type):
    """Of `json`, `float`, `zoned` or a field's type."""
    if names := _TYPES.get(type):
        return names.get("spark" if database.is_spark else database.name, names["other"])
    return database.dialect.type_name(parse_type(type))


def chain(type, transform=(), zone_in=None):
    return check_chain(calls(transform), parse_type(type), zone_in)


@cache
def _sqlmesh(dialect):
    from sqlmesh.core.dialect import normalize_and_quote, parse_one
    from sqlmesh.core.macros import MacroEvaluator, macro

    evaluator, registered, defined = MacroEvaluator(dialect.name), macro.get_registry(), {}
    exec(sqlmesh_macros.macro_files(dialect)["macros/winze_values.py"].content, defined)
    macro.set_registry(registered)
    evaluator.macros |= {f"@{name.upper()}": function for name, function in defined.items()}

    def expand(sql):
        tree = evaluator.transform(parse_one(sql, dialect=dialect.name))
        # Names are quoted on leaving the block.
        with normalize_and_quote(tree, dialect.name, None) as tree:
            pass
        return tree.sql(dialect.name)

    return sqlmesh_macros.with_macro_calls(dialect), expand


@cache
def _dbt(dialect):
    from dbt_common.clients.jinja import get_template

    # As in dbt, one macro finds another through the context.
    text = dbt_macros.macro_files(dialect)["macros/winze_values.sql"].content
    template, macros = get_template(text, {}), {}

    def run(name, *args):
        return getattr(template.make_module(macros), f"dbt_macro__{name}")(*args)

    macros |= {known.name: partial(run, known.name) for known in MACROS}
    return dbt_macros.with_macro_calls(dialect), lambda sql: get_template(sql, macros).render(
        macros
    )


def query(database, write):
    """The rows of what `write` makes of a dialect, which must be the same for every tool."""
    plain, results = database.dialect, []
    tools = [(plain, str)]
    # `make test-latest` has neither, since SQLMesh would hold DuckDB and sqlglot back.
    if find_spec("sqlmesh"):
        tools += [_sqlmesh(plain), _dbt(plain)]
    # Where a query is slow, it is SQLMesh's, since only that tool writes the SQL anew.
    for dialect, expand in tools if database.name in ("duckdb", "postgres") else tools[1:2]:
        sql = write(dialect)
        results.append(database.query(expand(sql)))
        assert results[-1] == results[0], f"a tool changes what the SQL means: {results}"
    return results[0]


def new_table_name():
    return f"bronze_{next(_table_numbers)}"


def create_table(database, columns, rows, types=None):
    """A table of `n`, the row's number, and the columns, which are text unless `types` says."""
    dialect, name = database.dialect, new_table_name()

    def cell(text):
        if text is None:
            return dialect.cast("NULL", STRING)
        # Not the quoting under test.
        return {
            "duckdb": "DECODE(UNHEX('{}'))",
            "postgres": "CONVERT_FROM(DECODE('{}', 'hex'), 'UTF8')",
            "trino": "FROM_UTF8(X'{}')",
            "bigquery": "CAST(FROM_HEX('{}') AS STRING)",
        }.get(database.name, "CAST(X'{}' AS STRING)").format(text.encode().hex())

    def typed(cell, type):
        if type == "json" and database.name not in ("duckdb", "postgres"):
            return f"{'JSON_PARSE' if database.name == 'trino' else 'PARSE_JSON'}({cell})"
        return f"CAST({cell} AS {type_name(database, type)})" if type else cell

    names = [f"c{index}" for index in range(len(columns))]
    cells = dialect.basics.rows(
        ["n", *names], [[str(n), *map(cell, r)] for n, r in enumerate(rows)]
    )
    selected = ", ".join(
        f"{typed(cell, (types or {}).get(column))} AS {dialect.identifier(column)}"
        for cell, column in zip(names, columns, strict=True)
    )
    body = f"SELECT n, {selected} FROM ({cells}) AS t"
    if database.name == "trino":
        # Iceberg stores no JSON.
        database.query(f"CREATE VIEW {name} AS {body}")
    else:
        database.create(name, body)
    return name


def select(database, relation, extract, types, declared=None):
    """For each bronze row in order, each value that `extract` takes from it, or FAILS."""

    column_types = {name: read_column_type(text) for name, text in (declared or {}).items()}

    def write(dialect):
        extraction = Extraction(dialect, relation, column_types)
        values, number = extract(extraction), extraction.keep("n", "src.n")
        stages = extraction.stages("source")
        columns = ", ".join(
            f"{dialect.text(value.sql, type) if type == VARIANT else value.sql} AS v{i}, "
            f"{value.failed or 'FALSE'} AS f{i}"
            for i, (value, type) in enumerate(zip(values, types, strict=True))
        )
        last = Stage.of("", "In order.", [number, columns], stages[-1].name, "ORDER BY 1")
        return Query([*stages, last], reads=()).sql

    rows = query(database, write)
    return [
        [
            FAILS if f else shown(database, v, t)
            for v, f, t in zip(row[1::2], row[2::2], types, strict=True)
        ]
        for row in rows
    ]


def read(database, relation, fields, declared=None):
    """`fields` are pairs of path and chain, and `declared` has some columns' types."""

    def extract(extraction):
        return [extraction.read(f"f{i}", parse_path(p), c) for i, (p, c) in enumerate(fields)]

    return select(database, relation, extract, [chain.type for _, chain in fields], declared)


def shown(database, value, type):
    """A value as cases write it. It must have exactly the field's type, scale included."""
    if value is None:
        return None
    classes = {"int": int, "bool": bool, "decimal": Decimal, "date": date, "timestamp": datetime}
    assert value.__class__ is classes.get(type.kind, str), f"{value!r} is not of type {type}"
    if type == VARIANT:
        return json.loads(value, parse_float=Decimal)
    if type.kind == "decimal":
        # PySpark sends tiny numbers in engineering notation, which can add zeros.
        # BigQuery's decimals have no scale of their own.
        is_loose = abs(value) < 1e-6 or database.name == "bigquery"
        if is_loose and value == Decimal(f"{value:.{type.scale}f}"):
            return f"{value:.{type.scale}f}"
        return f"{value:f}"
    return str(value) if isinstance(value, date) else value


def _chain_of(case):
    read = chain(case.type, case.transform)
    return read.in_currency(case.currency) if case.currency else read


def mismatches(database, cases, column_type=None, batch=25):
    """Gives each case a column of its own, and returns what did not come out as it says."""
    wrong = []
    for start in range(0, len(cases), batch):
        group = cases[start : start + batch]
        columns = [f"v{i}" for i in range(len(group))]
        rows = [
            [case.cases[n][0] if n < len(case.cases) else None for case in group]
            for n in range(max(len(case.cases) for case in group))
        ]
        table = create_table(database, columns, rows, dict.fromkeys(columns, column_type))
        fields = [
            (case.path.replace("$.v", f"$.{column}", 1), _chain_of(case))
            for case, column in zip(group, columns, strict=True)
        ]
        results = read(database, table, fields)
        wrong += [
            f"{case.path} {case.transform} of {text!r}: {row[i]!r}, not {expected!r}"
            for i, case in enumerate(group)
            for (text, expected), row in zip(case.cases, results, strict=False)
            if row[i] != on_dialect(database.dialect, expected)
        ]
    return wrong
