"""Google's reference analyzer and evaluator for BigQuery's SQL, with tables held in memory.

It is the language and not the service: its default zone is Los Angeles, and it runs only queries.
"""

import re
from datetime import date, datetime, timedelta
from decimal import Context, Decimal
from functools import cache
from unittest.mock import patch

_TABLE = r"(`[^`]+`|[\w.]+)"
_CREATE = re.compile(rf"\s*CREATE (?:OR REPLACE )?TABLE {_TABLE} AS\s(.*)", re.DOTALL)
_DROP = re.compile(rf"\s*DROP (TABLE|SCHEMA) (?:IF EXISTS )?{_TABLE}")
_STRING_OR_NAME = re.compile(
    r"""--[^\n]*|'(?:[^'\\]|\\.)*'|((?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))+)|`[^`]+`"""
)
_EXACT = Context(prec=100)
# The widths of a DATETIME's packed parts, from its second up to its month.
_DATETIME_BITS = (6, 6, 5, 5, 4)


@cache
def _client():
    import wasmtime
    from zetasql.core import wasm_client
    from zetasql.wasi import get_wasm_path

    def cached():
        """Compiling the module takes over a minute."""
        config = wasmtime.Config()
        config.cache = True
        return config

    with patch.object(wasm_client, "Config", cached):
        return wasm_client.WasmClient(get_wasm_path())


def _call(method, request, response_type):
    return _client().call_grpc_func(f"ZetaSqlLocalService_{method}", request, response_type)


@cache
def _language():
    from zetasql.wasi._pb2.zetasql.local_service.local_service_pb2 import LanguageOptionsRequest
    from zetasql.wasi._pb2.zetasql.proto.options_pb2 import LanguageOptionsProto
    from zetasql.wasi._pb2.zetasql.public import options_pb2

    request = LanguageOptionsRequest(maximum_features=True)
    language = _call("GetLanguageOptions", request, LanguageOptionsProto)
    language.product_mode = options_pb2.PRODUCT_EXTERNAL
    features = options_pb2.LanguageFeature
    lacking = ("TIMESTAMP_NANOS", "TIMESTAMP_PICO", "INLINE_LAMBDA", "LATERAL", "GROUP_BY_JSON")
    language.enabled_language_features[:] = [
        feature
        for feature in language.enabled_language_features
        if not any(word in features.Name(feature) for word in lacking)
    ]
    return language


class BigQuery:
    def __init__(self):
        # By name in lower case, the columns and the rows as the evaluator gave them.
        self.tables = {}

    def run(self, sql):
        """A query, or a statement that makes or drops a table."""
        if created := _CREATE.match(sql):
            self.store(created[1], created[2])
        elif dropped := _DROP.match(sql):
            gone = bare(dropped[2]) + ("." if dropped[1] == "SCHEMA" else "\0")
            self.tables = {n: t for n, t in self.tables.items() if not f"{n}\0".startswith(gone)}
        elif not sql.startswith("CREATE SCHEMA"):
            return self.query(sql)[1]
        return []

    def query(self, sql):
        """The names of its columns, and its rows."""
        answer = self._evaluate(sql)
        rows = [tuple(map(_python, row.cell)) for row in answer.content.table_data.row]
        return [column.name for column in answer.prepared.columns], rows

    def store(self, table, select):
        answer = self._evaluate(select)
        self.tables[bare(table)] = answer.prepared.columns, answer.content

    def columns(self, table):
        return list(self.types(table))

    def types(self, table):
        columns = self.tables.get(bare(table), [()])[0]
        return {column.name: _type_name(column.type) for column in columns}

    def analyze(self, statement):
        """Of any kind. Raises unless it is sound."""
        from google.protobuf.empty_pb2 import Empty
        from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service

        request = service.AnalyzeRequest(sql_statement=self._with_whole_names(statement))
        self._describe_tables(request, request.sql_statement)
        request.options.language_options.ClearField("supported_statement_kinds")
        # Its answer is a tree deeper than protobuf will read.
        _call("Analyze", request, Empty)

    def _evaluate(self, sql):
        from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service

        request = service.EvaluateQueryRequest(sql=self._with_whole_names(sql))
        for name in self._describe_tables(request, request.sql):
            request.table_content[name].CopyFrom(self.tables[name][1])
        answer = _call("EvaluateQuery", request, service.EvaluateQueryResponse)
        if answer.prepared.HasField("prepared_query_id"):
            done = service.UnprepareQueryRequest(
                prepared_query_id=answer.prepared.prepared_query_id
            )
            _client().call_grpc_func("ZetaSqlLocalService_UnprepareQuery", done)
        return answer

    def _with_whole_names(self, sql):
        """The evaluator takes rows only for tables that are in no schema."""

        def in_one_piece(found):
            is_table = found[1] and bare(found[1]) in self.tables
            return f"`{bare(found[1])}`" if is_table else found[0]

        return _STRING_OR_NAME.sub(in_one_piece, sql)

    def _describe_tables(self, request, sql):
        """Gives the names of those that the SQL may read."""
        request.options.language_options.CopyFrom(_language())
        catalog = request.simple_catalog
        catalog.name = "project"
        catalog.builtin_function_options.language_options.CopyFrom(_language())
        names = [name for name in self.tables if name in sql.lower()]
        for name in names:
            catalog.table.add(name=name, column=self.tables[name][0])
        return names


def bare(name):
    return name.replace("`", "").lower().removeprefix("project.")


def _type_name(type):
    from zetasql.wasi._pb2.zetasql.public.type_pb2 import TypeKind

    name = TypeKind.Name(type.type_kind).removeprefix("TYPE_").replace("DOUBLE", "FLOAT64")
    return f"ARRAY<{_type_name(type.array_type.element_type)}>" if name == "ARRAY" else name


def _python(value):
    kind = value.WhichOneof("value")
    held = kind and getattr(value, kind)
    match kind:
        case "numeric_value" | "bignumeric_value":
            digits = int.from_bytes(held, "little", signed=True)
            number = Decimal(digits).scaleb(-9 if kind == "numeric_value" else -38, _EXACT)
            return Decimal(f"{number.normalize(_EXACT):f}")
        case "date_value":
            return date(1970, 1, 1) + timedelta(days=held)
        case "datetime_value":
            packed, parts = held.bit_field_datetime_seconds, []
            for bits in _DATETIME_BITS:
                packed, part = divmod(packed, 1 << bits)
                parts.insert(0, part)
            return datetime(packed, *parts, held.nanos // 1000)
        case "array_value":
            return list(map(_python, held.element))
    return held
