"""Runs some of a query's stages ahead of the rest, for a database that needs that."""

from contextlib import ExitStack, contextmanager

from sqlglot import exp

# Stands for the slot `among` until the stages before it can run.
AMONG = "_WINZE_AMONG"


@contextmanager
def stages_run(db, query, stored, table):
    """Changes the query to read each of the `stored` from a table beside `table`, for a while."""
    with ExitStack() as at_the_end:
        for stage in query.ctes:
            for marker in list(stage.find_all(exp.Anonymous)):
                if marker.name.upper() == AMONG:
                    marker.replace(among(db, query, *marker.expressions))
            if (name := stage.alias.lower()) in stored:
                rows = db.with_suffix(table, f"__s{stored.index(name)}")
                at_the_end.callback(db.adapter.drop_table, rows)
                # A run that was killed may have left it.
                db.adapter.drop_table(rows)
                db.adapter.ctas(rows, rows_of(query, name), exists=False)
                stage.set("this", exp.select("*").from_(rows))
        yield


def rows_of(query, name):
    """With the stages that it reads, and no others."""
    wanted, stages = {name}, []
    for stage in reversed(query.ctes):
        if stage.alias.lower() in wanted:
            stages.insert(0, stage.copy())
            wanted |= {table.name.lower() for table in stage.find_all(exp.Table) if not table.db}
    rows = exp.select("*").from_(exp.table_(stages[-1].alias, quoted=True))
    rows.set("with_", exp.With(expressions=stages))
    return rows


def among(db, query, column, stage):
    numbers = (number for (number,) in db.adapter.fetchall(rows_of(query, stage.name)))
    dialect = db.adapter.dialect
    return exp.maybe_parse(is_among(column.sql(dialect), numbers), dialect=dialect)


def is_among(column, numbers):
    listed = ", ".join(map(str, sorted(set(map(int, numbers)))))
    return f"{column} IN ({listed})" if listed else "FALSE"
