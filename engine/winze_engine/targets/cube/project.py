"""A Cube data model: for each mart, a cube and a view of its public members."""

import keyword
import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, assert_never

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.locations import location_of
from winze_engine.model.metrics.flattening import MartColumn
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.model.metrics.measures import Measure, RatioMeasure, SimpleMeasure, part_names
from winze_engine.model.resolving import Findings
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.measures import balance, divided, row_conditions, row_value
from winze_engine.targets.artifacts import Artifacts, sealed
from winze_engine.targets.host import Clash, Host
from winze_engine.targets.yaml_text import dump

Member = dict[str, Any]

_TYPES = {
    "string": "string",
    "variant": "string",
    "int": "number",
    "decimal": "number",
    "bool": "boolean",
    "date": "time",
    "timestamp": "time",
}
# A view names its cube in Python, which Cube then turns into JavaScript.
_RESERVED = {
    *keyword.kwlist,
    *("CUBE", "case", "catch", "const", "debugger", "default", "delete", "do", "enum", "export"),
    *("extends", "false", "function", "instanceof", "new", "null", "super", "switch", "this"),
    *("throw", "true", "typeof", "var", "void", "let", "static", "package", "interface"),
    *("public", "private", "protected", "implements", "cube", "view", "context", "TABLE"),
    *("SECURITY_CONTEXT", "SQL_UTILS", "FILTER_PARAMS", "FILTER_GROUP", "COMPILE_CONTEXT"),
}
# No model's text holds these, so they can stand for the braces of a reference until the end.
_OPEN, _CLOSE, _QUOTE = "\ud800", "\ud801", "\ud802"
# Cube moves every time into the query's zone, which would move a date to the day before. Without
# its cast, Cube's own conversion goes the other way, so the two cancel.
_AT_LOCAL_MIDNIGHT = (
    f'{_OPEN}SQL_UTILS.convertTz("@").replace("@::timestamptz", f"CAST({{}} AS TIMESTAMP)"){_CLOSE}'
)
_SPECIAL = re.compile("[\\\\{}`$\x00-\x1f\x7f\u2028\u2029]")


def _text(text: str | None) -> str | None:
    """Cube reads every string as Jinja, then as an f-string, then as a JavaScript template."""
    if not text:
        return None
    escaped = _SPECIAL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return escaped.replace(_OPEN, "{").replace(_CLOSE, "}").replace(_QUOTE, "\\u0022")


def _sql(sql: str) -> str | None:
    # Cube takes `$0$` for a parameter, even inside a literal.
    return _text(re.sub(r"\$(?=[0-9]+\$)", "$' || '", sql))


class Cube:
    dialects: ClassVar[tuple[str, ...]] = ("duckdb", "postgres")

    def __init__(self, index: Index, dialect: Dialect) -> None:
        self.dialect = dialect

    def files(self, index: Index, key: Key) -> Artifacts | None:
        served = mart(index, key[1]) if key[0] == "mart" else None
        if served is None:
            return None
        dimensions = [self._dimension(served, column) for column in served.columns.values()]
        measures = [
            m for name, of in served.measures.items() for m in self._measures(served, name, of)
        ]
        cube = {
            "name": served.name,
            "sql_table": _text(location_of(index, served.table).spelled(self.dialect.identifier)),
            "description": _text(served.description),
            "meta": served.owner and {"owner": _text(served.owner)},
            "dimensions": dimensions,
            "measures": measures or None,
        }
        public = [member["name"] for member in dimensions + measures if member["public"] is None]
        view = {
            "name": f"{served.name}_view",
            "description": _text(served.description),
            "cubes": [{"join_path": served.name, "includes": public}],
        }
        files = sealed(f"model/cubes/{served.name}.yml", dump({"cubes": [cube]}))
        return files | sealed(f"model/views/{served.name}_view.yml", dump({"views": [view]}))

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        served = mart(index, key[1]) if key[0] == "mart" else None
        if served is None:
            return None
        found = Findings(Place(*key))
        for code, message, help in self._objections(index, served):
            found.add(code, message, help, found.here)
        return found.problems or None

    def clashes(self, host: Host, files: Artifacts) -> Iterable[Clash]:
        return ()

    def _objections(self, index: Index, served: Mart) -> Iterator[tuple[str, str, str]]:
        if served.name in _RESERVED:
            yield "reserved-name", f"Cube cannot name a cube `{served.name}`", "rename the mart"
        if index.specs("mart", f"{served.name}_view"):
            message = f"this mart's view would have the name of the mart `{served.name}_view`"
            yield "name-clash", message, "rename one of them"
        members = [_dimension_name(served, column) for column in served.columns]
        for name, measure in served.measures.items():
            members += [name, *(part_names(name) if isinstance(measure, RatioMeasure) else ())]
        seen: set[str] = set()
        limit = self.dialect.max_name_bytes
        for member in members:
            # Cube names a result's column in snake case.
            folded = _snake_case(member)
            if not member.isascii():
                yield "bad-name", f"Cube cannot name a member `{member}`", "use ASCII letters"
            elif folded in seen:
                yield "name-clash", f"Cube would have two members named `{member}`", "rename one"
            elif limit and len(alias := f"{_snake_case(served.name)}_view__{folded}") > limit:
                message = f"{self.dialect.name} would cut short Cube's alias `{alias}`"
                yield "name-too-long", message, "use a shorter name for the mart or the member"
            seen.add(folded)

    def _column(self, name: str) -> str:
        return f"{_OPEN}CUBE{_CLOSE}.{self.dialect.identifier(name)}"

    def _dimension(self, served: Mart, column: MartColumn) -> Member:
        sql, kind = self._column(column.name), served.type_of(column.name).kind
        if kind == "date":
            sql = _AT_LOCAL_MIDNIGHT.format(sql.replace('"', _QUOTE))
        elif kind == "timestamp":
            # Cube would take a bare timestamp to be in the session's zone.
            sql = f"(CAST({sql} AS TIMESTAMP) AT TIME ZONE 'UTC')"
        elif kind == "variant":
            sql = f"CAST({sql} AS TEXT)"
        return {
            "name": _dimension_name(served, column.name),
            "sql": _text(sql),
            "type": _TYPES[kind],
            "description": _text(column.description),
            "public": False if column.classification in PRIVATE else None,
        }

    def _measures(self, served: Mart, name: str, measure: Measure) -> list[Member]:
        metric = measure.metric
        member: Member = {"name": name}
        parts: list[Member] = []
        match measure:
            case SimpleMeasure():
                member |= self._aggregate(served, measure)
            case RatioMeasure():
                parts = [
                    {"name": part_name} | self._aggregate(served, part) | {"public": False}
                    for part_name, part in zip(part_names(name), measure.aggregates(), strict=True)
                ]
                above, below = (f"{_OPEN}CUBE.{part['name']}{_CLOSE}" for part in parts)
                member |= {"type": "number", "sql": _text(divided(self.dialect, above, below))}
            case _:
                assert_never(measure)
        # Grouped by the key, any figure but a count gives a private column's values away.
        shows_a_value = any(
            served.columns[field].classification in PRIVATE
            for part in measure.aggregates()
            for field in part.metric.fields.values()
            if not part.metric.counts
        )
        member |= {"description": _text(metric.description)}
        member |= {"meta": metric.owner and {"owner": _text(metric.owner)}}
        return [member | {"public": False if shows_a_value else None}, *parts]

    def _aggregate(self, served: Mart, measure: SimpleMeasure) -> Member:
        if measure.over:
            sql = balance(served, measure, self.dialect, self._column)
            return {"type": "number", "sql": _sql(sql)}
        value = row_value(measure, self.dialect, self._column)
        conditions = row_conditions(served, measure, self.dialect, self._column)
        return {
            "type": measure.metric.agg,
            "sql": _sql(value.sql) if value else None,
            "filters": [{"sql": _sql(condition)} for condition in conditions] or None,
        }


def _dimension_name(served: Mart, column: str) -> str:
    """Measures and dimensions share one set of names, and the metric has the better claim."""
    return f"{column}_value" if column in served.measures else column


def _snake_case(name: str) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", name).lower()
