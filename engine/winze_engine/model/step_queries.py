"""The query of a `sql_model` step. Imported on first use: sqlglot is slow to load."""

from collections.abc import Callable, Collection, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from winze_engine.diagnostics import Invalid, listed
from winze_engine.model.names import TableName

# Bodies are read as DuckDB's SQL, and sqlglot respells them for the other engines.
_WRITTEN_IN = "duckdb"
_UNSTABLE = (exp.Rand, exp.Uuid, exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp)
_UNSTABLE_NAMES = ("now", "today", "get_current_timestamp", "uuidv4", "uuidv7", "nextval")
_LONGEST_BODY = 1 << 20


def check_query(sql: str, inputs: Mapping[str, TableName], columns: Collection[str]) -> str:
    """The query in one spelling, with each input called by its name in the manifest."""
    query = _parse(sql)
    for function in query.find_all(exp.Func):
        if isinstance(function, _UNSTABLE) or (
            isinstance(function, exp.Anonymous) and function.name.lower() in _UNSTABLE_NAMES
        ):
            message = (
                f"`{function.sql(_WRITTEN_IN)}` in the body gives another value on another run"
            )
            raise Invalid("bad-sql", message, "pass the value in as a parameter")
    wired = {(table.schema, table.name): name for name, table in inputs.items()}
    wired |= {("", name): name for name in inputs}
    for table in tables_read(query):
        name = None if table.catalog else wired.get((table.db, table.name))
        if name is None:
            message = f"the body reads `{table.sql(_WRITTEN_IN)}`, which is not one of its inputs"
            raise Invalid("bad-sql", message, "declare it under `inputs`, and read it as `:name`")
        alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
        table.set("alias", alias)
        table.set("db", None)
        table.set("this", exp.to_identifier(name, quoted=True))
    selected = sorted(name.lower() for name in query.named_selects)
    if not query.is_star and selected != sorted(column.lower() for column in columns):
        message = (
            f"the body selects {listed(selected)}, and the manifest promises {listed(columns)}"
        )
        raise Invalid("bad-sql", message, "select each promised column once, by name")
    return query.sql(_WRITTEN_IN, comments=False)


def tables_read(query: exp.Query) -> list[exp.Table]:
    """Not its own CTEs, and not the functions that only make rows up."""
    sources = (source for scope in traverse_scope(query) for source in scope.sources.values())
    tables = {id(source): source for source in sources if isinstance(source, exp.Table)}
    return [table for table in tables.values() if not isinstance(table.this, exp.GenerateSeries)]


def respell(
    sql: str, engine: str, table_sql: Mapping[str, str], string_sql: Callable[[str], str]
) -> str:
    query = _parse(sql)
    for table in tables_read(query):
        table.set("this", exp.Var(this=table_sql[table.name]))
    for literal in list(query.find_all(exp.Literal)):
        # Others stay literals, since sqlglot has to translate those that are formats or units.
        if literal.is_string and (safe := string_sql(literal.name)).startswith("("):
            literal.replace(exp.Var(this=safe))
    try:
        return query.sql(engine, pretty=True, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        message = f"the step's body cannot be written for {engine}: {error}"
        raise Invalid("engine-limit", message, "write it another way") from None


def _parse(sql: str) -> exp.Query:
    try:
        statements = sqlglot.parse(sql, _WRITTEN_IN) if len(sql) <= _LONGEST_BODY else []
    except (SqlglotError, RecursionError) as error:
        details = error.errors if isinstance(error, ParseError) else []
        near = f" at `{details[0].get('highlight')}`" if details else ""
        raise Invalid("bad-sql", f"cannot read the body{near}", "write one SELECT") from None
    queries = [part for part in statements if part and not isinstance(part, exp.Semicolon)]
    query = queries[0] if len(queries) == 1 else None
    if not isinstance(query, exp.Query) or query.find(exp.DML, exp.Into, exp.Placeholder):
        raise Invalid("bad-sql", "the body is not one query of at most 1 MB", "write one SELECT")
    for identifier in query.find_all(exp.Identifier):
        if "{" in identifier.name or "@" in identifier.name:
            message = f"SQLMesh or dbt would read `{identifier.name}` as a template"
            raise Invalid("bad-sql", message, "give the column a plain name in a mapping")
    return query
