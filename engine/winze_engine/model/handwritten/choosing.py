"""The clauses that choose a query's rows from among its own columns. Imported on first use."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from sqlglot import exp

from winze_engine.model.handwritten.names import Reader
from winze_engine.model.handwritten.scopes import NOTHING, Field, Origins, Rows, joined, through
from winze_engine.model.handwritten.traces import Through, Unclear


def clauses(node: exp.Expr, keys: Sequence[str]) -> list[exp.Expr]:
    return [node.args[key] for key in keys if node.args.get(key)]


def combined(operation: exp.SetOperation, left: Rows, right: Rows) -> Rows:
    if left.is_open or right.is_open:
        raise Unclear("its union matches up columns that are not known")
    if operation.args.get("by_name"):
        fields = [*left.fields, *(f for f in right.fields if not left.known(f.key))]
        others = [right.known(field.key) for field in fields]
    elif len(left.fields) == len(right.fields):
        fields, others = list(left.fields), [[field] for field in right.fields]
    else:
        raise Unclear("the branches of its union seem to have different numbers of columns")
    deciding = left.deciding | right.deciding
    if not isinstance(operation, exp.Union):
        both = left.everything() | right.everything()
        return replace(left, deciding=deciding | through("filter", both))
    merged = tuple(
        Field(
            field.name,
            joined(one.origins for one in (field, *same)),
            tuple(dict.fromkeys(column for one in (field, *same) for column in one.copy_of)),
        )
        for field, same in zip(fields, others, strict=True)
    )
    rows = Rows(merged, deciding=deciding)
    if operation.args.get("distinct"):
        return replace(rows, deciding=deciding | through("key", rows.everything()))
    return rows


def grouping(node: exp.Select, rows: Rows, reader: Reader) -> Origins:
    keys, group, distinct = [], node.args.get("group"), node.args.get("distinct")
    if distinct and not distinct.args.get("on"):
        keys.append(rows.everything())
    elif distinct:
        keys.append(_terms(distinct.args["on"].iter_expressions(), rows, reader))
    if group and group.args.get("all"):
        plain = (column for column in node.expressions if not column.find(exp.AggFunc))
        keys.append(reader.origins(*plain))
    if group:
        keys.append(_terms(group.iter_expressions(), rows, reader))
    return through("key", joined(keys))


def ordering(node: exp.Expr, rows: Rows, reader: Reader) -> Origins:
    """It picks rows under a limit, and an outer query may gather them in that order."""
    order, distinct = node.args.get("order"), node.args.get("distinct")
    if not order:
        return NOTHING
    terms = [term.this for term in order.expressions]
    if [term.name.casefold() for term in terms] == ["all"]:
        origins = rows.everything()
    else:
        origins = _terms(iter(terms), rows, reader)
    picks = clauses(node, ("limit", "offset")) or (
        isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    )
    influence: Through = "filter" if picks else "window"
    return through(influence, origins) if picks or node.parent else NOTHING


def _terms(terms: Iterator[exp.Expr], rows: Rows, reader: Reader) -> Origins:
    """Of GROUP BY or ORDER BY, where a number or an alias stands for one of the columns."""
    found = []
    for term in terms:
        if isinstance(term, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple | exp.Paren):
            found.append(_terms(term.iter_expressions(), rows, reader))
        elif term.is_int:
            if not 0 < int(term.name) <= len(rows.fields) or rows.is_open:
                raise Unclear(f"its column number {term.name} is among columns that are not known")
            found.append(reader.use([rows.fields[int(term.name) - 1]]))
        else:
            found.append(reader.origins(term, prefers_aliases=True))
    return joined(found)
