"""The columns of one SELECT, with each `*` written out. Imported on first use."""

import re
from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from winze_engine.model.handwritten.misreadings import function_name
from winze_engine.model.handwritten.names import Reader
from winze_engine.model.handwritten.scopes import Field, Rows, Scope, column_in
from winze_engine.model.handwritten.traces import Rest, Unclear

_MAKES_ROWS = re.compile(
    r"(pos)?explode(_outer)?|inline(_outer)?|unnest|unlist|stack|arrayjoin|regexp_matches"
    r"|exploding_generate_series|generate_subscripts|\w+_to_table"
    r"|jsonb?_(array_elements|each|object_keys|path_query|populate_recordset)(_text)?"
)


def projected(select: exp.Select, scope: Scope, reader: Reader) -> Rows:
    parts = []
    for column in select.expressions:
        if isinstance(column, exp.Star):
            parts.append(_starred(column, _all_of(scope), reader))
        elif isinstance(column, exp.Column) and isinstance(column.this, exp.Star):
            rows = scope.relation(column.table.casefold())
            if rows is None:
                raise Unclear(f"`{column.table}.*` takes the members of a struct")
            parts.append(_starred(column.this, rows, reader))
        elif column.is_star or _is_a_choice_of_columns(column):
            raise Unclear(f"only the database can tell the columns of `{column.sql()[:40]}`")
        else:
            name = column.output_name if not isinstance(column, exp.Literal) else ""
            is_one_column = len({found.sql() for found in column.find_all(exp.Column)}) == 1
            field = Field(name, reader.origins(column, is_selected=is_one_column))
            scope.aliases[field.key] = field
            parts.append(Rows((field,)))
    nodes = (n for column in select.expressions for n in column.walk(prune=_is_a_query))
    lists = (node for node in nodes if _MAKES_ROWS.fullmatch(function_name(node)))
    return replace(_side_by_side(parts), deciding=reader.origins(*lists, influence="each"))


def _is_a_query(node: exp.Expr) -> bool:
    return isinstance(node, exp.Query)


def _is_a_choice_of_columns(column: exp.Expr) -> bool:
    """Such as `* ILIKE 'a%'`."""
    has_a_pattern = isinstance(column, exp.Binary) and column.this.is_star
    return has_a_pattern or isinstance(column, exp.Aliases)


def with_names(rows: Rows, names: Sequence[str]) -> Rows:
    """An alias may rename the first columns."""
    if names and rows.is_open:
        raise Unclear("it renames columns that are not known, by their places")
    renamed = [replace(field, name=name) for field, name in zip(rows.fields, names, strict=False)]
    return replace(rows, fields=(*renamed, *rows.fields[len(renamed) :]))


def _side_by_side(parts: Sequence[Rows]) -> Rows:
    if any(part.anything is not None for part in parts):
        raise Unclear("its `*` takes the columns of a function")
    fields = tuple(field for part in parts for field in part.fields)
    return Rows(fields, tuple(rest for part in parts for rest in part.rests))


def _all_of(scope: Scope) -> Rows:
    """A column of USING stands once, where its left side has it."""
    rows, merged = _side_by_side([rows for _, rows in scope.relations]), dict(scope.merged)
    fields = [
        merged.pop(field.key) if field.key in merged else field
        for field in rows.fields
        if field.key in merged or field.key not in scope.merged
    ]
    return replace(rows, fields=(*merged.values(), *fields))


def _starred(star: exp.Star, rows: Rows, reader: Reader) -> Rows:
    def listed(key: str) -> list[exp.Expr]:
        return list(star.args.get(key) or ())

    if star.args.get("ilike") or any(
        column.text("table") and rows.known(column.name.casefold())[1:]
        for column in listed("except_")
    ):
        raise Unclear(f"only the database can tell the columns of `{star.sql()[:40]}`")
    gone = {column.name.casefold() for column in listed("except_")}
    changed = {
        new.alias.casefold(): Field(new.alias, reader.origins(new.this))
        for new in listed("replace")
    }
    for new in listed("rename"):
        key = new.this.name.casefold()
        changed[key] = Field(new.alias, reader.use(column_in(rows, key)))
    for key in {*gone, *changed}:
        reader.use(rows.known(key) or rows.possible(key))
    fields = [changed.get(field.key, field) for field in rows.fields if field.key not in gone]
    fields += [field for key, field in changed.items() if not rows.known(key)]
    rests = tuple(Rest(rest.table, rest.but.union(gone, changed)) for rest in rows.rests)
    return Rows(tuple(fields), rests, anything=rows.anything)
