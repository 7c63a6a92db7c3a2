"""The query of a `sql_model` step. Imported on first use: sqlglot is slow to load."""

import re
from collections.abc import Collection, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.lineage import lineage
from sqlglot.optimizer.scope import traverse_scope

from winze_engine.diagnostics import Invalid, listed
from winze_selectors import Relation

# Bodies are read as DuckDB's SQL, and sqlglot respells them for the other databases.
WRITTEN_IN = "duckdb"
_UNSTABLE = re.compile(
    r"(get_)?(current_?|local|transaction_|statement_|clock_)(local)?(date|time|timestamp)"
    r"|now|today|rand(om)?|(gen_random_)?uuid\w*|nextval"
)
_LONGEST_BODY = 1 << 20


def check_query(sql: str, inputs: Mapping[str, Relation], columns: Collection[str]) -> str:
    """The query in one spelling, with each input as `":name"`, which no CTE can shadow."""
    query = parse_body(sql)
    for node in query.find_all(exp.Func, exp.TableSample):
        if _is_unstable(node):
            message = f"`{node.sql(WRITTEN_IN).strip()}` gives other rows on another run"
            raise Invalid("bad-sql", message, "pass a value or a seed in as a parameter")
    wired: dict[tuple[str, str], str] = {
        (table.layer, table.name): name for name, table in inputs.items()
    }
    wired |= {("", prefix + name): name for name in inputs for prefix in ("", ":")}
    for table in tables_read(query):
        name = None if table.catalog else wired.get((table.db, table.name))
        if name is None:
            message = f"the body reads `{table.sql(WRITTEN_IN)}`, which is not one of its inputs"
            raise Invalid("bad-sql", message, "declare it under `inputs`, and read it as `:name`")
        own_name = table.name.removeprefix(":").lower()
        alias = table.args.get("alias") or exp.TableAlias(
            this=exp.to_identifier(own_name, quoted=True)
        )
        table.set("alias", alias)
        table.set("db", None)
        table.set("this", exp.to_identifier(f":{name}", quoted=True))
    selected = sorted(name.lower() for name in query.named_selects)
    if not query.is_star and selected != sorted(column.lower() for column in columns):
        message = (
            f"the body selects {listed(selected)}, and the manifest promises {listed(columns)}"
        )
        raise Invalid("bad-sql", message, "select each promised column once, by name")
    return query.sql(WRITTEN_IN, comments=False)


def _is_unstable(node: exp.Expr) -> bool:
    if isinstance(node, exp.TableSample):
        return not node.args.get("seed")
    name = (node.name if isinstance(node, exp.Anonymous) else node.key).lower()
    return bool(_UNSTABLE.fullmatch(name)) or (name == "age" and len(node.expressions) == 1)


def tables_read(query: exp.Query) -> list[exp.Table]:
    """Not its own CTEs, and not the functions that only make rows up."""
    own = {cte.alias for cte in query.find_all(exp.CTE)}
    scopes = traverse_scope(query)
    sources = (source for scope in scopes for source in scope.sources.values())
    tables = {id(source): source for source in sources if isinstance(source, exp.Table)}
    return [
        table
        for table in tables.values()
        if not isinstance(table.this, exp.GenerateSeries)
        # Scopes tell case apart, which the databases do not.
        and (table.db or table.name in own or table.name.lower() not in map(str.lower, own))
    ]


def columns_named(sql: str) -> set[str] | None:
    """In lower case. None when the query takes columns without naming them."""
    query = parse_body(sql)
    stars = (star for star in query.find_all(exp.Star) if not isinstance(star.parent, exp.Count))
    is_natural = any(join.method == "NATURAL" for join in query.find_all(exp.Join))
    if is_natural or query.find(exp.Columns) or next(stars, None):
        return None
    return {identifier.name.lower() for identifier in query.find_all(exp.Identifier)}


def columns_behind(
    sql: str, column: str, inputs: Mapping[str, Collection[str]]
) -> list[tuple[str, str]] | None:
    """Each input and column from which it makes one of its own. None if that cannot be traced."""
    known = {
        (f":{name}".lower(), one.lower()): (name, one) for name in inputs for one in inputs[name]
    }
    schema = {f'":{name}"': {f'"{one}"': "unknown" for one in inputs[name]} for name in inputs}
    try:
        root = lineage(
            exp.column(column.lower(), quoted=True), sql, schema=schema, dialect=WRITTEN_IN
        )
    except (SqlglotError, RecursionError):
        return None
    # A leaf that is a SELECT's own expression reads no column.
    leaves = [n for n in root.walk() if not (n.downstream or isinstance(n.source, exp.Query))]
    read = {(n.source.name.lower(), exp.to_column(n.name).name.lower()) for n in leaves}
    return sorted(known[one] for one in read) if read <= known.keys() else None


def parse_body(sql: str) -> exp.Query:
    try:
        statements = sqlglot.parse(sql, WRITTEN_IN) if len(sql) <= _LONGEST_BODY else []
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
