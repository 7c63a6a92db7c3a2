"""A Cube data model: for each mart, its cubes and a view of each one's public members."""

import keyword
import re
from collections.abc import Iterable, Iterator
from typing import ClassVar

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.locations import location_of
from winze_engine.model.metrics.flattening import MartColumn
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.model.metrics.measures import RatioMeasure, part_names
from winze_engine.model.resolving import Findings
from winze_engine.model.values.types import VARIANT
from winze_engine.sql.dialects import DIALECTS, Dialect
from winze_engine.targets.artifacts import Artifacts, sealed
from winze_engine.targets.cube.cubes import MartCube, cubes_of, why_left_out
from winze_engine.targets.cube.measures import Measures, Member
from winze_engine.targets.cube.rows import rows_sql
from winze_engine.targets.cube.text import QUERY_ZONE, escaped, escaped_sql, own_column
from winze_engine.targets.host import Clash, Host
from winze_engine.targets.semantic.spellings import spellings_of
from winze_engine.targets.semantic.warnings import left_out, other_weeks
from winze_engine.targets.yaml_text import dump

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


class Cube:
    # Cube reaches Spark only as Databricks.
    dialects: ClassVar[tuple[str, ...]] = tuple(name for name in DIALECTS if name != "spark")

    def __init__(self, index: Index, dialect: Dialect) -> None:
        self.dialect = dialect

    def files(self, index: Index, key: Key) -> Artifacts | None:
        served = mart(index, key[1]) if key[0] == "mart" else None
        if served is None:
            return None
        files = Artifacts()
        for cube in cubes_of(index, served, self.dialect):
            files |= self._cube_files(index, cube)
        return files

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        kind, name = key
        found = Findings(Place(kind, name))
        if kind == "metric" and (why := why_left_out(index, name, self.dialect)):
            return [left_out("Cube", f"`{name}`", why, found.here)]
        served = mart(index, name) if kind == "mart" else None
        if served is None:
            return None
        for cube in cubes_of(index, served, self.dialect):
            for code, message, help in self._objections(index, cube):
                found.add(code, message, help, found.here)
        weeks = other_weeks("Cube", served, "group by `{}` with no granularity, or by `day`")
        return [*dict.fromkeys(found.problems), *weeks] or None

    def clashes(self, host: Host, files: Artifacts) -> Iterable[Clash]:
        return ()

    def _cube_files(self, index: Index, cube: MartCube) -> Artifacts:
        served = cube.mart
        table = location_of(index, served.table).spelled(self.dialect.identifier)
        rows = {"sql_table": escaped(table)}
        if cube.timelines:
            rows = {"sql": escaped_sql(rows_sql(index, cube, table, self.dialect))}
        dimensions = [self._dimension(served, served.columns[name]) for name in cube.dimensions]
        measures = Measures(index, cube, self.dialect).members()
        described = {
            "name": cube.name,
            **rows,
            "description": escaped(served.description),
            "meta": served.owner and {"owner": escaped(served.owner)},
            "dimensions": dimensions,
            "measures": measures or None,
        }
        public = [member["name"] for member in dimensions + measures if member["public"] is None]
        view = {
            "name": f"{cube.name}_view",
            "description": escaped(served.description),
            "cubes": [{"join_path": cube.name, "includes": public}],
        }
        files = sealed(f"model/cubes/{cube.name}.yml", dump({"cubes": [described]}))
        return files | sealed(f"model/views/{cube.name}_view.yml", dump({"views": [view]}))

    def _objections(self, index: Index, cube: MartCube) -> Iterator[tuple[str, str, str]]:
        served = cube.mart
        if cube.name in _RESERVED:
            yield "reserved-name", f"Cube cannot name a cube `{cube.name}`", "rename the mart"
        if index.specs("mart", f"{cube.name}_view"):
            message = f"this mart's view would have the name of the mart `{cube.name}_view`"
            yield "name-clash", message, "rename one of them"
        members = [_dimension_name(served, column) for column in cube.dimensions]
        for name in cube.readings:
            is_ratio = isinstance(served.measures.get(name), RatioMeasure)
            members += [name, *(part_names(name) if is_ratio else ())]
        seen: set[str] = set()
        limit = self.dialect.max_name_bytes
        for member in members:
            # Cube names a result's column in snake case.
            folded = _snake_case(member)
            if not member.isascii():
                yield "bad-name", f"Cube cannot name a member `{member}`", "use ASCII letters"
            elif folded in seen:
                yield "name-clash", f"Cube would have two members named `{member}`", "rename one"
            elif limit and len(alias := f"{_snake_case(cube.name)}_view__{folded}") > limit:
                message = f"{self.dialect.name} would cut short Cube's alias `{alias}`"
                yield "name-too-long", message, "use a shorter name for the mart or the member"
            seen.add(folded)

    def _dimension(self, served: Mart, column: MartColumn) -> Member:
        sql, kind = own_column(self.dialect, column.name), served.type_of(column.name).kind
        if kind in ("date", "timestamp"):
            # Cube moves every time into the query's zone, which must leave a date as it is.
            zone = QUERY_ZONE if kind == "date" else "'UTC'"
            sql = spellings_of(self.dialect).instant.format(sql, zone)
        elif kind == "variant":
            sql = self.dialect.text(sql, VARIANT)
        return {
            "name": _dimension_name(served, column.name),
            "sql": escaped(sql),
            "type": _TYPES[kind],
            "description": escaped(column.description),
            "public": False if column.classification in PRIVATE else None,
        }


def _dimension_name(served: Mart, column: str) -> str:
    """Measures and dimensions share one set of names, and the metric has the better claim."""
    return f"{column}_value" if served.serves(column) else column


def _snake_case(name: str) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", name).lower()
