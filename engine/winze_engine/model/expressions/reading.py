"""Reads a user's SQL with sqlglot into `Node`s. Imported on first use: sqlglot is slow to load."""

import re
from collections.abc import Collection
from itertools import accumulate
from typing import NoReturn

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parser import Parser
from sqlglot.tokenizer_core import Token, TokenType

from winze_engine.diagnostics import Invalid, suggest
from winze_engine.model.expressions.functions import DATE_PARTS, NAMED_FUNCTIONS, SYNONYMS
from winze_engine.model.values.literals import INT_RANGE, number_type, parse_literal, plain_number
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import BOOL, INT, PLAIN_TYPES, STRING, Type, parse_type

MAX_TOKENS = 5000
MAX_DEPTH = 60
# sqlglot tries some words as a type and then as a function, which doubles with each level.
_MOST_NODES_FOR_A_TOKEN = 10

# sqlglot reshapes the functions that it knows; under this prefix it leaves them as written.
_PREFIX = "function:"
_OWN_SYNTAX = ("substring", "trim")
_OPERAND_ENDS = {
    *(TokenType.IDENTIFIER, TokenType.VAR, TokenType.NUMBER, TokenType.STRING, TokenType.R_PAREN),
    *(TokenType.NULL, TokenType.TRUE, TokenType.FALSE, TokenType.END),
    # What follows these is a type or a keyword.
    *(TokenType.ALIAS, TokenType.DCOLON, TokenType.IS),
}
_BRACKETS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_NEVER_COLUMNS = {TokenType.NULL, TokenType.TRUE, TokenType.FALSE, TokenType.NOT, TokenType.STRING}
_BINARY: dict[type[exp.Expr], str] = {
    **{exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="},
    **{exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.DPipe: "||"},
    exp.IntDiv: "%",
    exp.NullSafeNEQ: "is distinct from",
}
_TYPE_NAMES = {
    **PLAIN_TYPES,
    **dict.fromkeys(("text", "varchar"), STRING),
    **dict.fromkeys(("bigint", "smallint"), INT),
    "boolean": BOOL,
}
_UNSTABLE = re.compile(
    r"(current_?|local|session_?|utc_?)\w+|now|today|getdate|sysdate|rand\w*|(gen_random_)?uuid"
)
# The most of each unit that keeps every database's calendar from overflowing.
_INTERVAL_LIMITS = {
    **{"year": 4000, "month": 48_000, "week": 200_000},
    **dict.fromkeys(("day", "hour", "minute", "second"), 999_999),
}


def read_expression(text: str, columns: Collection[str]) -> Node:
    dialect = Dialect()
    try:
        tokens = dialect.tokenize(text)
        if len(tokens) > MAX_TOKENS:
            _refuse(f"the expression has more than {MAX_TOKENS} words", "split it up")
        brackets = (_BRACKETS.get(token.token_type, 0) for token in tokens)
        if max(accumulate(brackets), default=0) > MAX_DEPTH:
            _refuse("the expression is nested too deeply", "split it up")
        if any(
            token.token_type in (TokenType.SELECT, TokenType.WITH)
            for token in _retag(tokens, columns)
        ):
            _refuse("an expression cannot hold a query", "read other rows in a SQL step")
        parser = dialect.parser(max_nodes=_MOST_NODES_FOR_A_TOKEN * len(tokens))
        statements = parser.parse_into(exp.Condition, tokens, text)
        if len(statements) != 1 or statements[0] is None:
            _refuse("this is not one expression", "write one, such as `total / quantity`")
        return _Reader(columns).node(statements[0], 0)
    # sqlglot itself trips over some nonsense, such as `XOR(a)`.
    except (SqlglotError, LookupError, AttributeError) as error:
        details = error.errors if isinstance(error, ParseError) else []
        near = details[0].get("highlight") if details else None
        message = f"cannot read the SQL at `{near}`" if near else "cannot read the SQL"
        _refuse(message, "write one SQL expression")
    except RecursionError:
        _refuse("the expression is nested too deeply", "split it up")


def _refuse(message: str, help: str) -> NoReturn:
    raise Invalid("bad-sql", message, help)


def _retag(tokens: list[Token], columns: Collection[str]) -> list[Token]:
    """Marks as a name each keyword that names a column and stands where a value is due."""
    names = {column.lower() for column in columns}
    for index, token in enumerate(tokens):
        word = token.text.lower()
        before = tokens[index - 1] if index else None
        after = tokens[index + 1].token_type if index + 1 < len(tokens) else None
        if token.token_type in _NEVER_COLUMNS or token.token_type == TokenType.IDENTIFIER:
            continue
        if token.token_type in (TokenType.MOD, TokenType.DIV) and word not in names:
            # sqlglot gives `%` the precedence of `+`. DIV, which is not allowed, has that of `*`.
            token.token_type = TokenType.DIV if word == "%" else TokenType.VAR
        elif after == TokenType.L_PAREN:
            if word not in _OWN_SYNTAX and (word in NAMED_FUNCTIONS or word in SYNONYMS):
                token.token_type, token.text = TokenType.VAR, _PREFIX + word
            elif token.token_type in Parser.STRUCT_TYPE_TOKENS:
                # As a type it would be tried in two ways at each level, with no node to count.
                token.token_type = TokenType.VAR
        elif word in names and not _is_syntax(token, before, after):
            token.token_type = TokenType.IDENTIFIER
    return tokens


def _is_syntax(token: Token, before: Token | None, after: TokenType | None) -> bool:
    if before and before.token_type in _OPERAND_ENDS:
        return True
    if before and before.token_type == TokenType.CASE:
        return token.token_type == TokenType.WHEN
    # `CASE WHEN`, `CASE x`, `DATE '...'`, `INTERVAL 1` and `NOT IN`, but not `case = 1`.
    return after in (TokenType.STRING, TokenType.NUMBER) or (
        token.token_type == TokenType.CASE and after in (TokenType.WHEN, TokenType.VAR)
    )


class _Reader:
    def __init__(self, columns: Collection[str]) -> None:
        self.columns = columns
        self.in_any_case: dict[str, list[str]] = {}
        for column in columns:
            self.in_any_case.setdefault(column.lower(), []).append(column)

    def node(self, tree: exp.Expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            _refuse("the expression is nested too deeply", "split it up")

        def call(op: str, *args: exp.Expr | Node | None) -> Node:
            given = (arg for arg in args if arg is not None)
            return Node(
                op, tuple(a if isinstance(a, Node) else self.node(a, depth + 1) for a in given)
            )

        left, right = tree.args.get("this"), tree.args.get("expression")
        if tree.args.get("negate"):
            tree.set("negate", None)
            return call("not", tree)
        match tree:
            case exp.Paren():
                return self.node(tree.this, depth + 1)
            case exp.Column() | exp.Dot():
                return self.column(tree)
            case exp.Null():
                return Node("null")
            case exp.Boolean():
                return Node("constant", text=str(tree.this).lower(), type=BOOL)
            case exp.Literal():
                return _constant(tree.name, tree.is_string)
            case exp.Neg(this=exp.Literal(is_string=False)):
                return _constant(f"-{tree.this.name}", is_string=False)
            case exp.Neg() | exp.Not():
                return call("not" if isinstance(tree, exp.Not) else "negative", left)
            case exp.And() | exp.Or():
                return call(tree.key, *tree.flatten(unnest=False))
            case exp.EQ(expression=exp.Is() | exp.Not()) | exp.NEQ(expression=exp.Is() | exp.Not()):
                _refuse("engines group `a = b IS NULL` differently", "add brackets")
            case _ if type(tree) in _BINARY:
                return call(_BINARY[type(tree)], left, right)
            case exp.Is(expression=exp.Null()):
                return call("is null", left)
            case exp.NullSafeEQ() | exp.Is(expression=exp.Boolean()):
                return call("not", call("is distinct from", left, right))
            case exp.Between() if not tree.args.get("symmetric"):
                return call("between", left, tree.args["low"], tree.args["high"])
            case exp.In() if tree.expressions:
                return call("in", left, *tree.expressions)
            case exp.Like():
                return call("like", left, right)
            case exp.ILike():
                return call("like", call("lower", left), call("lower", right))
            case exp.If():
                return call("case", left, tree.args["true"], tree.args.get("false") or exp.Null())
            case exp.Case():
                pairs = [
                    part for when in tree.args["ifs"] for part in (when.this, when.args["true"])
                ]
                default = tree.args.get("default") or exp.Null()
                return call("case of" if left else "case", left, *pairs, default)
            case exp.Cast() if not isinstance(tree, exp.TryCast) and not tree.args.get("format"):
                return Node("cast", call("cast", left).args, type=_type(tree.to))
            case exp.Interval():
                return _interval(tree)
            case exp.Extract() if tree.name.lower() in DATE_PARTS:
                return call(tree.name.lower(), right)
            case exp.Substring():
                return call("substring", left, tree.args.get("start"), tree.args.get("length"))
            case exp.Trim() if not tree.args.get("collation"):
                side = {"LEADING": "l", "TRAILING": "r"}.get(tree.args.get("position") or "", "")
                return call(f"{side}trim", left, right)
            case exp.StrPosition() if not tree.args.get("position"):
                return call("strpos", left, tree.args["substr"])
            case exp.Anonymous() if tree.name.startswith(_PREFIX):
                name = tree.name.removeprefix(_PREFIX)
                return call(SYNONYMS.get(name, name), *tree.expressions)
        raise _unknown(tree)

    def column(self, tree: exp.Column | exp.Dot) -> Node:
        name = tree.name
        if isinstance(tree, exp.Dot) or tree.table:
            _refuse(f"`{tree.sql()}` is a qualified name", f"write `{name}` alone")
        folded = self.in_any_case.get(name.lower(), [])
        if name not in self.columns and len(folded) != 1:
            help = suggest(name, self.columns) if self.columns else "it has no columns to read"
            raise Invalid("unknown-column", f"there is no column `{name}`", help)
        return Node("column", text=name if name in self.columns else folded[0])


def _constant(text: str, is_string: bool) -> Node:
    if is_string:
        return Node("constant", text=parse_literal(text, STRING), type=STRING)
    number = plain_number(text)
    if number is None:
        _refuse(f"`{text}` is not a number of at most 38 digits", "write it shorter")
    is_int = "." not in number and int(number) in INT_RANGE
    return Node("constant", text=number, type=INT if is_int else number_type(number))


def _type(tree: exp.DataType) -> Type:
    name = tree.sql().lower()
    type = _TYPE_NAMES.get(name) or parse_type(re.sub(r"(\([0-9]+)\)", r"\1,0)", name))
    if type is None or type.kind == "variant":
        _refuse(
            f"a cast to {name.upper()} is not exact, or not the same on every engine",
            "use TEXT, BIGINT, DECIMAL(p, s), BOOLEAN, DATE or TIMESTAMP",
        )
    return type


def _interval(tree: exp.Interval) -> Node:
    unit = tree.text("unit").lower().removesuffix("s")
    amount = tree.this.sql().strip("'") if tree.this else ""
    most = _INTERVAL_LIMITS.get(unit, -1)
    if not re.fullmatch("-?[0-9]{1,9}", amount) or abs(int(amount)) > most:
        _refuse(
            f"`{tree.sql()}` is not an interval that every engine can add",
            "write a whole number of one unit, as in `INTERVAL '30' DAY`",
        )
    return Node("interval", (_constant(amount, is_string=False),), unit)


def _unknown(tree: exp.Expr) -> Invalid:
    if isinstance(tree, exp.Window | exp.AggFunc | exp.Filter):
        return Invalid(
            "bad-sql",
            "an aggregate or a window reads other rows, and this expression sees only one",
            "move it to a metric or a SQL step",
        )
    shown = re.sub(_PREFIX, "", tree.sql(), flags=re.IGNORECASE)
    name = shown.partition("(")[0].lower()
    if isinstance(tree, exp.Func) and _UNSTABLE.fullmatch(name):
        return Invalid(
            "bad-sql",
            f"`{name}` gives another value on another run",
            "compare with a column or a constant, so that a rebuild gives the same rows",
        )
    help = "use the operators and functions that the manual lists under Values"
    if isinstance(tree, exp.Anonymous):
        help = suggest(name, NAMED_FUNCTIONS, help)
    return Invalid("bad-sql", f"`{shown}` is not known to mean the same on every engine", help)
