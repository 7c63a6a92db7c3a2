"""Follows a team's query from its columns to its tables'. Imported on first use, as is sqlglot.

sqlglot's own lineage needs every table's columns, guesses where it lacks them, and leaves out joins
and filters. So only its parser is used.
"""

import logging
from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from winze_engine.model.handwritten.choosing import clauses, combined, grouping, ordering
from winze_engine.model.handwritten.misreadings import restore_columns
from winze_engine.model.handwritten.names import Reader
from winze_engine.model.handwritten.projecting import projected, with_names
from winze_engine.model.handwritten.scopes import (
    NOTHING,
    Field,
    Origins,
    Rows,
    Scope,
    joined,
    through,
)
from winze_engine.model.handwritten.traces import Given, Lacking, Origin, Rest, Trace, Unclear
from winze_engine.syntax.projects.nodes import PASTED_IN, Stored
from winze_engine.syntax.projects.sqlglot_dialects import dialect_named

Ctes = Mapping[str, Rows]

_UNCLEAR_CLAUSES = {"pivots": "PIVOT", "match": "MATCH_RECOGNIZE", "connect": "CONNECT BY"}
_FILTERS = ("where", "prewhere", "limit", "offset")
_AFTER_GROUPING = ("having", "qualify")

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def trace(sql: str, dialect: str | None, given: Sequence[Given]) -> Trace:
    query = _parsed(sql, dialect)
    restore_columns(query, dialect)
    try:
        return _traced(query, given)
    except Unclear as unclear:
        # It may still say what its columns are called.
        selected = query.selects if isinstance(query, exp.Query) else []
        names = [column.output_name for column in selected if not column.is_star]
        columns = dict.fromkeys(filter(None, names), NOTHING)
        is_listed = bool(selected) and len(columns) == len(selected) and not _is_by_name(query)
        return Trace(
            columns,
            lists_all_columns=is_listed,
            coarse=str(unclear),
            lacks=unclear.column if isinstance(unclear, Lacking) else None,
            may_read_any=not selected or any(map(_takes_unnamed_columns, query.walk())),
        )


def _takes_unnamed_columns(node: exp.Expr) -> bool:
    if isinstance(node, exp.Star):
        return not isinstance(node.parent, exp.Count)
    is_natural = isinstance(node, exp.Join) and node.method == "NATURAL"
    return is_natural or isinstance(node, exp.Columns | exp.PositionalColumn | exp.Pivot)


def _is_by_name(query: exp.Expr) -> bool:
    return any(union.args.get("by_name") for union in query.find_all(exp.Union))


def _traced(query: exp.Expr, given: Sequence[Given]) -> Trace:
    tracer = _Tracer(given)
    rows = tracer.query(query, None, {})
    if rows.anything is not None or rows.rests[1:]:
        raise Unclear("its `*` takes the unknown columns of more than one table or function")
    columns: dict[str, Origins] = {}
    spellings: dict[str, str] = {}
    for field in rows.fields:
        if not field.name:
            raise Unclear("one of its columns has no name")
        name = spellings.setdefault(field.key, field.name)
        columns[name] = columns.get(name, NOTHING) | field.origins
    rest = next(iter(rows.rests), None)
    passed = frozenset(column for field in rows.fields for column in field.copy_of)
    return Trace(
        columns,
        lists_all_columns=rest is None,
        rest=rest,
        rows=rows.deciding,
        named=frozenset(tracer.named),
        passed=passed,
        tables=frozenset(tracer.tables),
        unknown_tables=tuple(sorted(tracer.unknown)),
    )


def _parsed(sql: str, dialect: str | None) -> exp.Expr:
    try:
        statements = dialect_named(dialect).parse(sql)
    # sqlglot itself trips over some nonsense.
    except (SqlglotError, LookupError, AttributeError, TypeError, ValueError) as error:
        line = error.errors[0].get("line") if isinstance(error, ParseError) and error.errors else 0
        raise Unclear(f"its SQL does not parse{f', at line {line}' if line else ''}") from None
    queries = [found for found in statements if found and not isinstance(found, exp.Semicolon)]
    if len(queries) != 1:
        raise Unclear("its SQL is not one query")
    return queries[0]


class _Tracer:
    def __init__(self, given: Sequence[Given]) -> None:
        self.named: set[tuple[str, str]] = set()
        self.tables: set[str] = set()
        self.unknown: set[str] = set()
        self._given = given

    def query(self, node: exp.Expr, outer: Scope | None, ctes: Ctes) -> Rows:
        _refuse_unclear(node)
        ctes = self._with(node, outer, ctes)
        if isinstance(node, exp.Select):
            return self._select(node, outer, ctes)
        if isinstance(node, exp.Values):
            return self._values(node, self._reader(Scope(outer), ctes))
        if isinstance(node, exp.SetOperation):
            rows = self._set_operation(node, outer, ctes)
        elif isinstance(node, exp.Subquery):
            rows = self.query(node.this, outer, ctes)
        else:
            raise Unclear("its SQL is no SELECT")
        scope = Scope(outer)
        scope.relations.append(("", rows))
        ordered_by = ordering(node, rows, self._reader(scope, ctes))
        return replace(rows, deciding=rows.deciding | ordered_by)

    def _reader(self, scope: Scope, ctes: Ctes, windows: Sequence[exp.Window] = ()) -> Reader:
        return Reader(scope, windows, lambda node, outer: self.query(node, outer, ctes), self.named)

    def _with(self, node: exp.Expr, outer: Scope | None, ctes: Ctes) -> Ctes:
        known = dict(ctes)
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            name = cte.alias.casefold()
            # An ephemeral model is a table of the graph, although dbt pastes it in, with its own.
            if not (name.startswith(PASTED_IN) and any(table.cte for table in self._given)):
                known[name] = self._cte(cte, outer, known)
        return known

    def _cte(self, cte: exp.CTE, outer: Scope | None, ctes: Ctes) -> Rows:
        name, body = cte.alias.casefold(), cte.this
        is_own = (not t.db and t.name.casefold() == name for t in body.find_all(exp.Table))
        if not (isinstance(body, exp.SetOperation) and name not in ctes and any(is_own)):
            return with_names(self.query(body, outer, ctes), cte.alias_column_names)
        rows, before = with_names(self.query(body.this, outer, ctes), cte.alias_column_names), None
        while rows != before:
            again = self.query(body, outer, {**ctes, name: rows})
            before, rows = rows, with_names(again, cte.alias_column_names)
        return rows

    def _set_operation(self, node: exp.SetOperation, outer: Scope | None, ctes: Ctes) -> Rows:
        """Without recursion, since a union may have hundreds of branches."""
        operations = [node]
        while isinstance(inner := operations[-1].this, exp.SetOperation):
            if _has_clauses(inner):
                break
            operations.append(inner)
        rows = self.query(operations[-1].this, outer, ctes)
        for operation in reversed(operations):
            rows = combined(operation, rows, self.query(operation.expression, outer, ctes))
        return rows

    def _values(self, node: exp.Values, reader: Reader) -> Rows:
        rows = [
            row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions
        ]
        return Rows(tuple(Field("", reader.origins(*cells)) for cells in zip(*rows, strict=False)))

    def _select(self, node: exp.Select, outer: Scope | None, ctes: Ctes) -> Rows:
        scope = Scope(outer)
        reader = self._reader(scope, ctes, node.args.get("windows") or ())
        first = node.args.get("from_")
        deciding = [self._from(first.this, scope, ctes)] if first else []
        deciding.append(self._joins(node, scope, ctes))
        rows = projected(node, scope, reader)
        deciding += [rows.deciding, reader.origins(*clauses(node, _FILTERS), influence="filter")]
        after_grouping = clauses(node, _AFTER_GROUPING)
        deciding.append(reader.origins(*after_grouping, influence="filter", prefers_aliases=True))
        deciding += [grouping(node, rows, reader), ordering(node, rows, reader)]
        return replace(rows, deciding=joined(deciding))

    def _joins(self, node: exp.Expr, scope: Scope, ctes: Ctes) -> Origins:
        reader, deciding = self._reader(scope, ctes), []
        for join in node.args.get("joins") or ():
            _refuse_unclear(join)
            left = Scope(None)
            left.relations, left.merged = list(scope.relations), dict(scope.merged)
            deciding.append(self._from(join.this, scope, ctes))
            right = Scope(None)
            right.relations = scope.relations[len(left.relations) :]
            for key in _shared_columns(join, left, right):
                sides = [side.column(key, is_selected=False) for side in (left, right)]
                if not all(sides):
                    raise Unclear(f"it joins on `{key}`, which one side is not known to have")
                scope.merged[key] = Field(sides[0][0].name, reader.use([*sides[0], *sides[1]]))
                deciding.append(through("join", scope.merged[key].origins))
            conditions = clauses(join, ("on", "match_condition"))
            deciding.append(reader.origins(*conditions, influence="join"))
            if join.kind in ("SEMI", "ANTI"):
                scope.relations = left.relations
        deciding += (
            self._from(lateral, scope, ctes) for lateral in node.args.get("laterals") or ()
        )
        return joined(deciding)

    def _from(self, node: exp.Expr, scope: Scope, ctes: Ctes) -> Origins:
        """Adds it to the scope, and gives what decides its rows."""
        _refuse_unclear(node)
        inner = node.this if isinstance(node, exp.Subquery | exp.Lateral | exp.Table) else node
        if isinstance(node, exp.Subquery) and isinstance(inner, exp.Table):
            if node.alias:
                raise Unclear("it gives one name to several joined tables")
            return self._from(inner, scope, ctes)
        alias, columns = node.alias or (inner.alias if inner else ""), node.alias_column_names
        if isinstance(inner, exp.Query | exp.Values):
            rows = with_names(self.query(inner, scope, ctes), columns or inner.alias_column_names)
        elif isinstance(node, exp.Table) and isinstance(inner, exp.Identifier):
            rows, alias = with_names(self._table(node, ctes), columns), alias or node.name
        else:
            rows = self._function(node, inner, self._reader(scope, ctes))
        scope.relations.append((alias.casefold(), rows))
        return rows.deciding | (
            self._joins(node, scope, ctes) if isinstance(node, exp.Table) else NOTHING
        )

    def _function(self, node: exp.Expr, call: exp.Expr | None, reader: Reader) -> Rows:
        if call is None:
            raise Unclear("it reads a kind of table that winze does not know")
        made_from = reader.origins(call)
        offset = call.args.get("offset")
        names = node.alias_column_names or call.alias_column_names
        names = [*names, offset.name] if isinstance(offset, exp.Identifier) else names
        fields = tuple(Field(name, made_from) for name in names)
        return Rows(fields, (), through("each", made_from), None if fields else made_from)

    def _table(self, node: exp.Table, ctes: Ctes) -> Rows:
        place = Stored.of(node.catalog, node.db, node.name)
        if not node.db and place.table in ctes:
            return ctes[place.table]
        found = [table for table in self._given if _is_at(table, place)]
        if found[1:]:
            raise Unclear(f"`{node.name}` could be more than one of its parents")
        if not found:
            name = ".".join(part.name for part in node.parts)
            self.unknown.add(name)
            return Rows(rests=(Rest(name),))
        [table] = found
        self.tables.add(table.selector)
        fields = []
        for name in table.columns:
            column = table.selector, name.casefold()
            fields.append(Field(name, frozenset([Origin(*column)]), (column,)))
        return Rows(tuple(fields), () if table.has_all_columns else (Rest(table.selector),))


def _is_at(table: Given, place: Stored) -> bool:
    if not place.schema:
        return table.cte == place.table or any(p.table == place.table for p in table.places)
    return any(place.may_be(stored) for stored in table.places)


def _refuse_unclear(node: exp.Expr) -> None:
    for key, words in _UNCLEAR_CLAUSES.items():
        if node.args.get(key) or isinstance(node.this, exp.Pivot):
            raise Unclear(f"only the database can tell the columns of its {words}")


def _has_clauses(node: exp.Expr) -> bool:
    return bool(clauses(node, ("with_", "order", "limit", "offset")))


def _shared_columns(join: exp.Join, left: Scope, right: Scope) -> list[str]:
    if join.method != "NATURAL":
        return [column.name.casefold() for column in join.args.get("using") or ()]
    if any(rows.is_open for _, rows in (*left.relations, *right.relations)):
        raise Unclear("its NATURAL JOIN is of tables whose columns are not known")
    return [
        field.key for _, rows in right.relations for field in rows.fields if left.known(field.key)
    ]
