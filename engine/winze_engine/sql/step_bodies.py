"""A step's body, which is DuckDB's SQL, for another database. Imported on first use.

sqlglot respells it. Where that would keep a function's name and change its meaning, the dialect's
own spelling takes its place. What is not known to mean the same is refused.
"""

import re
from collections.abc import Iterable, Mapping

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.functions import DATE_PARTS
from winze_engine.model.steps.queries import WRITTEN_IN, parse_body, tables_read
from winze_engine.model.values.literals import number_type
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.scalars import reading

# DuckDB's functions follow theirs.
_ALIKE = (WRITTEN_IN, "postgres")
_UNITS = ("YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")
_JINJA_OPENER = re.compile(r"\{[{%#]")
_ALIKE_FUNCTIONS = (
    *(exp.And, exp.Or, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Exists, exp.Cast),
    *(exp.Count, exp.Sum, exp.Min, exp.Max, exp.Avg, exp.LogicalAnd, exp.LogicalOr),
    *(exp.RowNumber, exp.Rank, exp.DenseRank, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue),
    *(exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Sqrt, exp.Pow, exp.Exp, exp.Ln, exp.Log),
    *(exp.Length, exp.Concat, exp.StartsWith, exp.Substring),
    *(exp.Extract, exp.Year, exp.Quarter, exp.Month, exp.Day, exp.DateTrunc, exp.TimestampTrunc),
)


def respell(sql: str, dialect: Dialect, table_sql: Mapping[str, str]) -> str:
    query = parse_body(sql)
    for table in tables_read(query):
        table.set("this", exp.Var(this=table_sql[table.name[1:]]))
    if dialect.name != WRITTEN_IN and query.find(exp.DateDiff):
        message = (
            f"`date_diff` counts whole units on {dialect.name}, and boundaries crossed in DuckDB"
        )
        raise Invalid("engine-limit", message, "subtract dates, or compare their parts")
    tables = {one.alias_or_name.lower() for one in query.find_all(exp.Table, exp.Subquery)}
    for column in query.find_all(exp.Column) if dialect.prefers_tables else ():
        if not column.table and column.name.lower() in tables:
            message = f"{dialect.name} would take `{column.name}` for the whole row of that table"
            raise Invalid("engine-limit", message, "give the table another alias")
    try:
        # The innermost first, as a node's parts are written out when it is replaced.
        for node in reversed(list(query.walk())):
            if replacement := _Respelling(dialect).of(node):
                node.replace(exp.Var(this=replacement))
        written = query.sql(dialect.name, pretty=True, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        message = f"the step's body cannot be written for {dialect.name}: {error}"
        raise Invalid("engine-limit", message, "write it another way") from None
    _refuse_templates(written, table_sql.values())
    return written


def _refuse_templates(written: str, tables: Iterable[str]) -> None:
    """A plain literal is split in two. `E'..'`, a JSON path or a nested struct cannot be."""
    for table in tables:
        written = written.replace(table, "t")
    if opener := _JINJA_OPENER.search(written):
        message = f"SQLMesh or dbt would read `{opener[0]}` in the step's body as a template"
        raise Invalid("engine-limit", message, "join that text from two, as in `'{' || '{'`")


def _is_a_count(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Literal) and node.is_int and int(node.name) > 0


def _is_alike(node: exp.Expr) -> bool:
    """Whether sqlglot's own spelling keeps its meaning."""
    match node:
        case exp.IntDiv() | exp.TryCast() | exp.SimilarTo() | exp.Bracket():
            return False
        case exp.Substring():
            length = node.args.get("length")
            return _is_a_count(node.args.get("start")) and (length is None or _is_a_count(length))
        case exp.Extract():
            return node.name.lower() in DATE_PARTS
        case exp.DateTrunc() | exp.TimestampTrunc():
            return node.text("unit").lower() in DATE_PARTS
        case exp.Avg():
            return not isinstance(node.this, exp.Distinct)
    return isinstance(node, _ALIKE_FUNCTIONS) or not isinstance(node, exp.Func)


class _Respelling:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect.plain

    def of(self, node: exp.Expr) -> str | None:
        """None where sqlglot's own spelling is right."""
        dialect = self._dialect
        if isinstance(node, exp.Literal) and node.is_string:
            # Others stay literals, since sqlglot has to translate those that are formats or units.
            is_a_pattern = isinstance(node.parent, exp.RegexpReplace | exp.RegexpExtract)
            safe = dialect.string(node.name)
            return safe if safe.startswith("(") and not (is_a_pattern and self._differs) else None
        unit = node.text("unit").upper().removesuffix("S")
        if isinstance(node, exp.Interval) and dialect.zones_moved_dates and unit in _UNITS:
            # This kind of interval leaves a date a date.
            return f"MAKE_INTERVAL({'0, ' * _UNITS.index(unit)}{self._sql(node.this)})"
        if isinstance(node, exp.Interval) and not isinstance(node.this, exp.Literal):
            # Only DuckDB takes an expression between INTERVAL and its unit.
            one = exp.Interval(this=exp.Literal.string("1"), unit=node.unit)
            return f"(({self._sql(node.this)}) * {self._sql(one)})"
        if not self._differs:
            return None
        own = self._number(node) or self._text(node) or self._time(node)
        if own is None and not _is_alike(node):
            raise self._refusal(node)
        return own

    @property
    def _differs(self) -> bool:
        return self._dialect.name not in _ALIKE

    def _number(self, node: exp.Expr) -> str | None:
        dialect, basics = self._dialect, self._dialect.basics
        match node:
            case exp.TryCast():
                return None
            case exp.Literal() if "." in node.name and "e" not in node.name.lower():
                is_a_float = not basics.has_decimal_constants
                return dialect.literal(node.name, number_type(node.name)) if is_a_float else None
            case exp.Cast() if node.to.is_type("decimal") and basics.padded_decimal:
                digits = [part.name for part in node.to.expressions]
                return basics.to_scale.format(self._sql(node), digits[1] if digits[1:] else 0)
            case exp.Greatest() | exp.Least():
                values = map(self._sql, [node.this, *node.expressions])
                return dialect.extreme(node.key.upper(), *values)
            case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES) and dialect.cuts_casts:
                return f"CAST(ROUND(CAST({self._sql(node.this)} AS DECIMAL(38, 18))) AS BIGINT)"
            case exp.Log() if not node.expression:
                node.set("expression", node.this)
                node.set("this", exp.Literal.number(10))
            case exp.Div() | exp.Avg() if not isinstance(node.this, exp.Distinct | exp.Interval):
                # As in DuckDB. A decimal would be cut to a few digits after its point.
                node.set("this", exp.cast(node.this, exp.DType.DOUBLE))
        return None

    def _text(self, node: exp.Expr) -> str | None:
        dialect = self._dialect
        match node:
            case exp.Cast() if node.to.is_type(*exp.DataType.TEXT_TYPES):
                return reading.text(dialect, f"({self._sql(node.this)})")
            case exp.Upper() | exp.Lower():
                template = dialect.upper if isinstance(node, exp.Upper) else dialect.lower
                return template.format(f"({self._sql(node.this)})")
            case exp.Trim():
                characters = self._sql(node.expression) if node.expression else "' '"
                side = node.text("position").upper() or "BOTH"
                return dialect.basics.trim(side, self._sql(node.this), characters)
            case exp.Left() | exp.Right() if _is_a_count(node.expression):
                template = (
                    dialect.basics.left if isinstance(node, exp.Left) else dialect.basics.right
                )
                return template.format(self._sql(node.this), node.expression.name)
            case exp.Replace():
                parts = (node.this, node.expression, node.args["replacement"])
                return dialect.basics.replace.format(*map(self._sql, parts))
            case exp.Like() if not isinstance(node.parent, exp.Escape):
                like = dialect.basics.like.format(self._sql(node.this), self._sql(node.expression))
                return f"(NOT {like})" if node.args.get("negate") else like
            case exp.MD5():
                return dialect.basics.md5.format(self._sql(node.this))
            case exp.ConcatWs():
                separator, *texts = map(self._sql, node.expressions)
                return dialect.basics.concat_ws(separator, [dialect.cast(t, STRING) for t in texts])
            case exp.SplitPart():
                parts = (node.this, node.args["delimiter"], node.args["part_index"])
                return dialect.split_part.format(*map(self._sql, parts))
            case exp.RegexpLike() if not node.args.get("flag") and not node.args.get("full_match"):
                return dialect.regex_search.format(self._sql(node.this), self._sql(node.expression))
            case exp.RegexpExtract() if not node.args.get("parameters"):
                regex, group = self._constants(node, "expression", "group")
                regex, number = (regex, int(group)) if int(group or 0) else (f"({regex})", 1)
                text = self._sql(node.this)
                return (
                    f"COALESCE({dialect.regex_group(text, regex, number)}, {dialect.left(text, 0)})"
                )
            case exp.RegexpReplace():
                regex, new, flags = self._constants(node, "expression", "replacement", "modifiers")
                if flags not in ("", "g"):
                    raise self._refusal(node)
                return dialect.replace_matches(self._sql(node.this), regex, new, bool(flags))
        return None

    def _time(self, node: exp.Expr) -> str | None:
        dialect = self._dialect
        if type(node) is exp.Cast and node.to.is_type("timestamp", "timestampntz"):
            return dialect.cast(self._sql(node.this), TIMESTAMP)
        if (
            isinstance(node, exp.DateTrunc | exp.TimestampTrunc)
            and node.text("unit").upper() == "WEEK"
        ):
            monday = dialect.date_trunc(dialect.cast(self._sql(node.this), DATE), "week")
            return dialect.cast(monday, TIMESTAMP)
        return None

    def _constants(self, node: exp.Expr, *keys: str) -> list[str]:
        given = [node.args.get(key) for key in keys]
        if not all(one is None or isinstance(one, exp.Literal) for one in given):
            raise self._refusal(node)
        return [one.name if one else "" for one in given]

    def _sql(self, node: exp.Expr) -> str:
        return node.sql(self._dialect.name, unsupported_level=ErrorLevel.RAISE)

    def _refusal(self, node: exp.Expr) -> Invalid:
        message = f"`{node.sql(WRITTEN_IN)}` could give another value on {self._dialect.name}"
        return Invalid("engine-limit", message, "work it out in a mapping, or in another way")
