"""The answer to `preview`."""

from collections import Counter
from collections.abc import Iterator

from winze_daemon.sandbox import bronze
from winze_daemon.sandbox.running import failure, run
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine.preview import MASK, Listing, Question, Verdicts, quote_name
from winze_protocol.previews import BadRow, Cell, Column, Counts, Preview, PreviewParams

_MAX_CELL = 2000
# A failed cast stops the run, whatever the rules would have done with the row.
_OUTCOME = """CASE
  WHEN failed_cast IS NOT NULL THEN 'blocked'
  WHEN outcome = 'kept' AND rules <> '' THEN 'flagged'
  ELSE outcome
END"""
# The names of the rules that a row broke.
_BROKEN = """LIST_CONCAT(
  IF(failed_cast IS NULL, [], [failed_cast || '_cast']),
  IF(rules <> '', STRING_SPLIT(rules, ','), [])
)"""
_IS_BAD = f"{_OUTCOME} IN ('blocked', 'rejected', 'flagged')"


def preview(sandbox: Sandbox, question: Question, asked: PreviewParams) -> Preview:
    missing, notes = bronze.load(sandbox, question.script)
    sandbox.seal()
    audits = run(sandbox, question.script)
    stops = any(audit.blocking for audit in audits)
    listing, verdicts = question.listing, question.verdicts
    try:
        types = sandbox.columns(listing.relation)
        rows = [] if stops else _rows(sandbox, listing, _part(asked.limit, asked.offset))
        total = 0 if stops else sandbox.value(f"SELECT COUNT(*) FROM {listing.relation}")
    except QueryError as error:
        raise failure(f"`{question.name}`", error, bool(listing.private)) from None
    counts = _counts(sandbox, verdicts) if verdicts else None
    bad_rows, bad_total, rules = [], 0, {}
    if verdicts and counts and counts.flagged + counts.rejected + counts.blocked:
        bad_rows = [*_bad_rows(sandbox, verdicts, listing, _part(asked.limit, asked.bad_offset))]
        bad_total = sandbox.value(
            f"SELECT SUM(LEN({_BROKEN})) FROM ({verdicts.quick}) WHERE {_IS_BAD}"
        )
        rules = {row.rule: _meaning(row.rule, verdicts) for row in bad_rows}
    columns = [Column(name, types[name], name in listing.private) for name in listing.columns]
    return Preview(
        question.kind,
        question.name,
        stops,
        columns,
        rows,
        total,
        counts,
        bad_rows,
        bad_total,
        rules,
        audits,
        missing,
        notes,
    )


def shown(sql: str, is_private: bool) -> str:
    """SQL for a value as a cell."""
    text = f"CAST({sql} AS TEXT)"
    cut = f"LEFT({text}, {_MAX_CELL}) || IF(LENGTH({text}) > {_MAX_CELL}, '…', '')"
    return f"'{MASK}'" if is_private else cut


def _part(limit: int, offset: int) -> str:
    return f"LIMIT {limit} OFFSET {offset}"


def _rows(sandbox: Sandbox, listing: Listing, part: str) -> list[list[Cell]]:
    cells = [shown(f"t.{quote_name(name)}", name in listing.private) for name in listing.columns]
    # The cells break a tie between keys, so that no row is on two pages.
    order = [f"t.{quote_name(name)}" for name in listing.key if name not in listing.private]
    order += [str(position) for position in range(1, len(cells) + 1)]
    return sandbox.rows(
        f"SELECT {', '.join(cells)} FROM {listing.relation} AS t ORDER BY {', '.join(order)} {part}"
    )


def _counts(sandbox: Sandbox, verdicts: Verdicts) -> Counts:
    rows = sandbox.rows(f"SELECT {_OUTCOME}, COUNT(*) FROM ({verdicts.quick}) GROUP BY 1")
    counts = Counter({row[0]: row[1] for row in rows})
    counts["kept"] += counts["flagged"]
    counts["filtered"] += counts["filtered_null"]
    return Counts(*(counts[outcome] for outcome in Counts.__struct_fields__))


def _bad_rows(
    sandbox: Sandbox, verdicts: Verdicts, listing: Listing, part: str
) -> Iterator[BadRow]:
    """One for each rule that a row broke, the gravest rows first."""
    # In one query, DuckDB would move the condition into the stages, and read each value again.
    sandbox.rows(f"CREATE TABLE verdicts AS {verdicts.detailed}")
    broken = f"""SELECT {_OUTCOME} AS verdict, UNNEST({_BROKEN}) AS rule, * EXCLUDE (outcome, rules)
        FROM verdicts WHERE {_IS_BAD}"""
    order = "verdict = 'flagged', verdict, source, row_key, rule, COLUMNS(*)"
    rows = sandbox.rows(f"SELECT * FROM ({broken}) ORDER BY {order} {part}")
    hides_key = not listing.private.isdisjoint(listing.key)
    for outcome, rule, failed_cast, source, key, *texts in rows:
        raw = {
            path: MASK if field in listing.private else texts[position]
            for field in verdicts.fields.get(rule, (failed_cast,))
            for path, position in verdicts.raw.get((source, field), {}).items()
        }
        yield BadRow(outcome, source, MASK if hides_key else key, rule, raw)


def _meaning(rule: str, verdicts: Verdicts) -> str:
    """A failed cast is no rule of the entity's."""
    cast = f"`{rule.removesuffix('_cast')}` must be readable as its type"
    return verdicts.meanings.get(rule, cast)
