"""Where winze's tests do not run the real database, no table is built until the check has passed.

One table holds the cases that differ. Every other has a guard that reads it, since a run may
select that table alone, and `dbt run` runs no test.
"""

from functools import lru_cache
from hashlib import sha256

from msgspec import structs

from winze_engine.model.entities.storage import Storage
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.selfcheck.statement import ALL_RAN, COLUMNS, DIFFERS, selfcheck
from winze_engine.sql.tables import Check, Column, Table
from winze_engine.sql.text.layout import case, named, nested, select, where
from winze_selectors import Relation

RESULTS = Relation.helper("winze", "selfcheck")

_CASES_NAMED = 5


def results_table(context: Context) -> Table | None:
    """It always has the row that counts the cases, by which a guard knows what has run."""
    dialect = context.dialect
    if dialect.is_proven:
        return None
    stages = selfcheck(dialect).stages
    kept = Stage.of(
        "",
        "The cases that differ, and the count of all.",
        [*COLUMNS, named(dialect.string(_fingerprint(dialect.plain)), "fingerprint")],
        stages[-1].name,
        f"WHERE case_name = {ALL_RAN} OR {DIFFERS}",
    )
    return Table(
        RESULTS,
        f"The values that {dialect.name} does not work out as winze expects, if there are any.",
        Query([*stages, kept], reads=()),
        tuple(Column(name, dialect.type_name(STRING)) for name in (*COLUMNS, "fingerprint")),
        audits=(_has_passed(context),),
        # It takes a while to plan, and a change to its SQL runs it at once anyway.
        storage=Storage(config={"sqlmesh": {"cron": "@daily"}}),
    )


def gated(table: Table, context: Context) -> Table:
    # A Python step's staged table has no SQL of winze's, and what publishes its rows is gated.
    if context.dialect.is_proven or table.relation == RESULTS or table.query is None:
        return table
    guards = (_has_passed(context), *table.guards)
    return structs.replace(table, guards=guards, after=(*table.after, RESULTS))


@lru_cache(maxsize=32)
def _fingerprint(dialect: Dialect) -> str:
    return sha256(selfcheck(dialect).sql.encode()).hexdigest()[:16]


def _has_passed(context: Context) -> Check:
    dialect = context.dialect
    text = "case_name || ' gave ' || COALESCE(got, 'no row') || ', not ' || expected"
    place = f"ROW_NUMBER() OVER (PARTITION BY {DIFFERS} ORDER BY case_name)"
    cases = select(
        [named(case([(DIFFERS, text)]), "difference"), named(place, "place")],
        f"FROM {context.before_alias(RESULTS)} AS results",
        where(f"fingerprint = {dialect.string(_fingerprint(dialect.plain))}"),
    )
    firsts = [
        f"COALESCE(MAX({case([(f'place = {place}', 'difference')])}) || '; ', '')"
        for place in range(1, _CASES_NAMED + 1)
    ]
    totals = ["COUNT(*) AS results", "COUNT(difference) AS differences"]
    summary = select(
        [*totals, named("\n  || ".join(firsts), "firsts")], f"FROM {nested(cases)} AS cases"
    )
    is_stale = f"build {RESULTS.name} first: it has not run since the SQL of winze changed"
    differs = [
        dialect.string(f"{dialect.name} differs from what winze expects in "),
        dialect.cast("differences", STRING),
        "' of the cases: '",
        "firsts",
        dialect.string(f"all are in {RESULTS.name}"),
    ]
    return Check(
        "winze_selfcheck",
        "The database has worked out every case as winze expects, with the SQL of today.",
        f"{nested(summary)} AS summary",
        (),
        ("WHERE results = 0 OR differences > 0",),
        case([("results = 0", dialect.string(is_stale))], "\n  || ".join(differs)),
        explains=True,
        also_reads=(RESULTS,),
    )
