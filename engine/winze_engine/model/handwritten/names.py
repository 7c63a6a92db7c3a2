"""What an expression in a team's SQL reads. Imported on first use: sqlglot is slow to load."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from sqlglot import exp

from winze_engine.model.handwritten.misreadings import MAY_BE_A_SCHEMA
from winze_engine.model.handwritten.scopes import (
    NOTHING,
    Field,
    Origins,
    Rows,
    Scope,
    column_in,
    joined,
    through,
)
from winze_engine.model.handwritten.traces import Lacking, Through, Unclear

# Each chooses columns in a way that only the database can follow.
_UNCLEAR = (exp.Columns, exp.PositionalColumn, exp.Comprehension, exp.Parameter, exp.Placeholder)


class Reader:
    """For one SELECT. `named` gathers the tables' columns that any expression names."""

    def __init__(
        self,
        scope: Scope,
        windows: Iterable[exp.Window],
        subquery: Callable[[exp.Expr, Scope], Rows],
        named: set[tuple[str, str]],
    ) -> None:
        self._scope, self._subquery, self._named = scope, subquery, named
        self._windows = {window.name.casefold(): window for window in windows}

    def origins(
        self,
        *roots: exp.Expr,
        influence: Through | None = None,
        is_selected: bool = False,
        prefers_aliases: bool = False,
    ) -> Origins:
        found, waiting = [], [(root, influence) for root in roots]
        # By mistake, a named window may refer to itself.
        seen: set[tuple[int, Through | None]] = set()
        while waiting:
            node, how = waiting.pop()
            if (id(node), how) in seen:
                continue
            seen.add((id(node), how))
            if isinstance(node, _UNCLEAR):
                raise Unclear(f"only the database can tell what `{node.sql()[:40]}` reads")
            if isinstance(node, exp.Column):
                try:
                    found.append(through(how, self._column(node, is_selected, prefers_aliases)))
                except Lacking:
                    if not node.meta.get(MAY_BE_A_SCHEMA):
                        raise
            elif isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count):
                found += (through(how, rows.everything()) for _, rows in self._scope.relations)
            elif isinstance(node, exp.Query):
                rows = self._subquery(node, self._scope)
                values = NOTHING if isinstance(node.parent, exp.Exists) else rows.everything()
                found += [through(how, values), through(how or "filter", rows.deciding)]
            else:
                waiting += [(child, how or own) for child, own in self._children(node)]
        return joined(found)

    def use(self, fields: Iterable[Field]) -> Origins:
        fields = list(fields)
        self._named.update(column for field in fields for column in field.copy_of)
        return joined(field.origins for field in fields)

    def _children(self, node: exp.Expr) -> list[tuple[exp.Expr, Through | None]]:
        children = list(node.iter_expressions())
        if isinstance(node, exp.Window):
            base = self._windows.get(node.text("alias").casefold())
            children += [base] if base else []
            return [(child, None if child is node.this else "window") for child in children]
        if isinstance(node, exp.Filter):
            return [(child, None if child is node.this else "filter") for child in children]
        return [(child, None) for child in children]

    def _column(self, node: exp.Column, is_selected: bool, prefers_aliases: bool) -> Origins:
        """Its parts may start with a schema, and end with the members of a struct."""
        parts = [part.name.casefold() for part in node.parts]
        for place, (alias, name) in enumerate(pairwise(parts)):
            is_a_struct = place > 0 and self._scope.known(parts[0])
            if (rows := self._scope.relation(alias)) is not None and not is_a_struct:
                return (
                    rows.everything() if name == "*" else self._found(column_in(rows, name), name)
                )
        return self._bare(parts[0], is_selected, prefers_aliases)

    def _bare(self, key: str, is_selected: bool, prefers_aliases: bool) -> Origins:
        scope = self._scope
        alias, whole = scope.aliases.get(key), scope.relation(key)
        if known := scope.known(key):
            return self.use([*known, alias] if alias and prefers_aliases else known)
        if alias:
            # A column of that name would come first. It is not named, as there may be none.
            return joined(field.origins for field in (alias, *scope.possible(key)))
        if whole is not None:
            return whole.everything()
        return self._found(scope.column(key, is_selected), key)

    def _found(self, fields: list[Field], key: str) -> Origins:
        if not fields:
            raise Lacking(key)
        return self.use(fields)
