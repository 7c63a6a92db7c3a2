"""fakesnow, with the functions that it lacks or takes for others, written from Snowflake's pages.

It runs on DuckDB. So it shows that winze's SQL is right if those pages mean what they are taken to
mean here, and nothing about what Snowflake itself does.
"""

import json
import re
import sys
from contextlib import ExitStack, contextmanager
from decimal import Context, Decimal
from functools import partialmethod
from pathlib import Path
from unittest.mock import patch

from sqlglot import exp

from tests.snowflake import variants

_MACROS = Path(__file__).with_name("macros.sql").read_text()
_TAKE_LAMBDAS = {"FILTER": "list_filter", "TRANSFORM": "list_transform", "REDUCE": "list_reduce"}
_TAKE_ANY_NUMBER = (
    "ARRAY_CONSTRUCT",
    "ARRAY_CONSTRUCT_COMPACT",
    "OBJECT_CONSTRUCT_KEEP_NULL",
    "HASH",
)
# What the tools ask, in words that it knows.
_STATEMENTS = {
    r"show user functions in \S+": "show functions",
    "create temporary table": "create table",
}


def _variant_of(type, text):
    """A time is an object that names its type."""
    if type == "DATE" or type.startswith("TIMESTAMP"):
        return json.dumps({type: text})
    if type == "DOUBLE":
        return f"{float(text):.15e}"
    return json.dumps(text) if type == "VARCHAR" else re.sub(r"^(-?)\.", r"\g<1>0.", text)


def _divided(above, below):
    """Of two whole numbers, with six decimals."""
    return (
        Context(prec=50)
        .divide(Decimal(above), Decimal(below))
        .quantize(Decimal("1e-6"), context=Context(prec=38))
    )


_FUNCTIONS = variants.FUNCTIONS | {
    "variant_of": (_variant_of, ["TEXT", "TEXT"], "JSON"),
    "divided": (_divided, ["TEXT", "TEXT"], "DECIMAL(38, 6)"),
    "upper": (lambda text: text.upper(), ["TEXT"], "TEXT"),
}
_GIVE_VARIANTS = {f"sf_{name}" for name, (*_, gives) in _FUNCTIONS.items() if gives == "JSON"}
_GIVE_VARIANTS |= {"sf_to_variant", "sf_object_insert", "list_reduce"}
_SHIMMED = {
    *map(str.upper, [*_FUNCTIONS, *re.findall(r"\.sf_(\w+)", _MACROS)]),
    *_TAKE_LAMBDAS,
    *_TAKE_ANY_NUMBER,
    "GET",
    "SYSTEM$TYPEOF",
} - {"TEXT", "ARRAY"}
# Text, names and comments are matched only so that they are passed over.
_CALL = re.compile(r"""'(?:[^'\\]|\\.)*'|"[^"]*"|--[^\n]*|/\*.*?\*/|([\w$]+)\(""", re.DOTALL)


def _renamed(sql):
    """Or sqlglot would translate them."""

    def rename(found):
        name = (found[1] or "").upper()
        return f"SF_{name.replace('$', '_')}(" if name in _SHIMMED else found[0]

    return _CALL.sub(rename, sql)


def _call(name, *args):
    return exp.Anonymous(this=name, expressions=list(args))


def _variant(value):
    """The macro has its argument twice, so one within another would double the statement."""
    is_one = isinstance(value, exp.Anonymous) and value.name.lower() in _GIVE_VARIANTS
    return value if is_one else _call("sf_to_variant", value)


def _array(values):
    return _call("sf_array", _call("list_value", *(_variant(v) for v in values)))


def _shimmed(node):
    """What takes its place, where a macro of DuckDB's cannot."""
    if isinstance(node, exp.Alias) and isinstance(create := node.parent.parent, exp.Create):
        # Where a table lists its columns, fakesnow would leave the alias inside a cast.
        return node.this if isinstance(create.this, exp.Schema) else None
    cast_to = node.parent.to.sql() if isinstance(node.parent, exp.Cast) else None
    if isinstance(node, exp.Div) and cast_to in ("BIGINT", "DECIMAL(38, 0)"):
        return _call("sf_divided", _call("sf_text", node.this), _call("sf_text", node.expression))
    if (
        type(node) is exp.Cast
        and node.to.is_type("varchar")
        and not isinstance(node.this, exp.Null)
    ):
        return _call("sf_text", node.this)
    if isinstance(node, exp.Array):
        return _array(node.expressions)
    if not isinstance(node, exp.Anonymous):
        return None
    name, args = node.name.upper().removeprefix("SF_"), node.expressions
    match name:
        case "ARRAY_CONSTRUCT":
            return _array(args)
        case "ARRAY_CONSTRUCT_COMPACT":
            return _call("sf_array_compact", _array(args))
        case "OBJECT_CONSTRUCT_KEEP_NULL":
            return _call("sf_arrays_to_object", _array(args[::2]), _array(args[1::2]))
        case "HASH":
            return exp.cast(
                exp.IntDiv(this=_call("hash", _array(args)), expression=exp.convert(2)), "BIGINT"
            )
        case "TO_VARIANT":
            return _variant(args[0])
        case "GET":
            is_a_place = args[1].is_int or args[1].name == "SF_ARRAY_POSITION"
            return _call("sf_element" if is_a_place else "sf_member", *args)
        case "FLATTEN":
            return _call("sf_flatten", *(arg.expression for arg in args))
        case "DATEADD" | "DATE_TRUNC":
            return _call(node.name, exp.Literal.string(args[0].name), *args[1:])
        case "FILTER" | "TRANSFORM" | "REDUCE":
            elements, *start, function = args
            if name == "TRANSFORM":
                function.set("this", _variant(function.this))
            made = _call(_TAKE_LAMBDAS[name], _call("sf_elements", elements), function, *start)
            return made if start else _call("sf_array", made)
    return None


def _refuse_unfolded_names(tree):
    """DuckDB would find `ID` by the name `"id"`. No test has a column of such a name."""
    for name in tree.find_all(exp.Identifier):
        if name.quoted and re.fullmatch("[a-z_][a-z0-9_]*", name.name) and name.name != "_":
            assert isinstance(name.parent, exp.Alias | exp.TableAlias), f"{name} is not folded"


def _register(connection):
    import duckdb

    def null_for_null(function):
        return lambda *args: None if None in args else function(*args)

    for name, (function, takes, gives) in _FUNCTIONS.items():
        called = function if name == "inserted" else null_for_null(function)
        types = list(map(duckdb.sqltype, takes))
        connection.create_function(
            f"sf_{name}",
            _with_arity(called, len(takes)),
            types,
            duckdb.sqltype(gives),
            null_handling="special",
        )


def _with_arity(function, count):
    """DuckDB counts a function's parameters."""
    return [
        lambda a: function(a),
        lambda a, b: function(a, b),
        lambda a, b, c: function(a, b, c),
        lambda a, b, c, d: function(a, b, c, d),
    ][count - 1]


@contextmanager
def shimmed():
    """Every fakesnow instance that is made within has the functions."""
    from fakesnow import cursor, instance, macros, transforms
    from snowflake.connector import ProgrammingError

    own = cursor.FakeSnowflakeCursor
    execute, transform, start = own.execute, own._transform, instance.FakeSnow.__init__
    in_place = partialmethod(exp.Expression.transform, copy=False)
    their_macros, describe = macros.creation_sql, own._describe_last_sql

    def started(self, *args, **options):
        start(self, *args, **options)
        _register(self.duck_conn)

    def executed(self, command, *args, **options):
        for statement, instead in _STATEMENTS.items():
            command = re.sub(statement, instead, command, flags=re.IGNORECASE)
        try:
            return execute(self, _renamed(command), *args, **options)
        except ProgrammingError as error:
            # In the words that dbt looks for.
            error.msg = error.msg.replace("does not exist!", "does not exist or not authorized.")
            raise

    def described(self):
        """It parses the statement again, which the shims have made deeper."""
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit * 4)
        try:
            return describe(self)
        finally:
            sys.setrecursionlimit(limit)

    def transformed(self, tree, params):
        _refuse_unfolded_names(tree)
        for node in reversed(list(tree.walk())):
            if (other := _shimmed(node)) is not None:
                node.replace(other)
        # Each of its eighty passes would copy the tree.
        with patch.object(exp.Expression, "transform", in_place):
            tree = transform(self, tree, params)
        # It would store a table's comment unescaped, under the first name in the statement.
        tree.args.pop("table_comment", None)
        return tree

    patches = [
        patch.object(instance.FakeSnow, "__init__", started),
        patch.object(own, "execute", executed),
        patch.object(own, "_transform", transformed),
        patch.object(own, "_describe_last_sql", described),
        # It takes `$1` in a string for a variable, and DECIMAL(38, 0) for 64 bits.
        patch.object(own, "_inline_variables", lambda self, sql: sql),
        patch.object(transforms, "integer_precision", lambda node: node),
        # It forgets which characters to trim.
        patch.object(transforms, "trim_cast_varchar", lambda node: node),
        patch.object(
            macros,
            "creation_sql",
            lambda catalog: their_macros(catalog) + _MACROS.replace("{catalog}", catalog),
        ),
    ]
    with ExitStack() as stack:
        for one in patches:
            stack.enter_context(one)
        yield
