"""A step's body, which is DuckDB's SQL, for another database. Imported on first use.

sqlglot respells it. Where that would keep a function's name and change its meaning, the dialect's
own spelling takes its place, or the body is refused.
"""

from collections.abc import Mapping

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from winze_engine.diagnostics import Invalid
from winze_engine.model.steps.queries import WRITTEN_IN, parse_body, tables_read
from winze_engine.model.values.literals import number_type
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP
from winze_engine.sql.dialects import Dialect

# DuckDB's functions follow theirs.
_ALIKE = (WRITTEN_IN, "postgres")
# These count from another day, or go by the session's settings.
_UNLIKE = (exp.DayOfWeek, exp.Week, exp.TimeToUnix, exp.UnixToTime)
_UNLIKE_PARTS = ("DOW", "DAYOFWEEK", "WEEKDAY", "WEEK", "EPOCH")


def respell(sql: str, dialect: Dialect, table_sql: Mapping[str, str]) -> str:
    query = parse_body(sql)
    for table in tables_read(query):
        table.set("this", exp.Var(this=table_sql[table.name[1:]]))
    if dialect.name != WRITTEN_IN and query.find(exp.DateDiff):
        message = (
            f"`date_diff` counts whole units on {dialect.name}, and boundaries crossed in DuckDB"
        )
        raise Invalid("engine-limit", message, "subtract dates, or compare their parts")
    try:
        # The innermost first, as a node's parts are written out when it is replaced.
        for node in reversed(list(query.walk())):
            if replacement := _Respelling(dialect).of(node):
                node.replace(exp.Var(this=replacement))
        return query.sql(dialect.name, pretty=True, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        message = f"the step's body cannot be written for {dialect.name}: {error}"
        raise Invalid("engine-limit", message, "write it another way") from None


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
        if isinstance(node, exp.Interval) and not isinstance(node.this, exp.Literal):
            # Only DuckDB takes an expression between INTERVAL and its unit.
            one = exp.Interval(this=exp.Literal.string("1"), unit=node.unit)
            return f"(({self._sql(node.this)}) * {self._sql(one)})"
        if not self._differs:
            return None
        return self._number(node) or self._text(node) or self._time(node)

    @property
    def _differs(self) -> bool:
        return self._dialect.name not in _ALIKE

    def _number(self, node: exp.Expr) -> str | None:
        dialect, basics = self._dialect, self._dialect.basics
        match node:
            case exp.Literal() if "." in node.name and "e" not in node.name.lower():
                is_a_float = not basics.has_decimal_constants
                return dialect.literal(node.name, number_type(node.name)) if is_a_float else None
            case exp.Cast() if node.to.is_type("decimal") and basics.padded_decimal:
                digits = [part.name for part in node.to.expressions]
                return basics.to_scale.format(self._sql(node), digits[1] if digits[1:] else 0)
            case exp.Greatest() | exp.Least():
                values = map(self._sql, [node.this, *node.expressions])
                return dialect.extreme(node.key.upper(), *values)
            case exp.IntDiv():
                return dialect.quotient.format(
                    *(f"({self._sql(n)})" for n in (node.left, node.right))
                )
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
            case exp.RegexpExtract():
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
        is_a_part = isinstance(node, exp.Extract) and node.name.upper() in _UNLIKE_PARTS
        if is_a_part or isinstance(node, _UNLIKE):
            raise self._refusal(node)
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
        message = f"`{node.sql(WRITTEN_IN)}` would give another value on {self._dialect.name}"
        return Invalid("engine-limit", message, "work it out in a mapping, or in another way")
