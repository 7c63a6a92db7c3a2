"""The answer to `preview`."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from winze_daemon.sandbox import bronze
from winze_daemon.sandbox.running import failure, run
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine.preview import MASK, Listing, Question, Verdicts, quote_name
from winze_protocol.previews import BadRow, Cell, Column, Counts, Preview

_MAX_CELL = 2000
# A failed cast stops the run, whatever the rules would have done with the row.
_OUTCOME = """CASE
  WHEN failed_cast IS NOT NULL THEN 'blocked'
  WHEN outcome = 'kept' AND rules <> '' THEN 'flagged'
  ELSE outcome
END"""


def preview(sandbox: Sandbox, question: Question, limit: int) -> Preview:
    missing, notes = bronze.load(sandbox, question.script)
    sandbox.seal()
    audits = run(sandbox, question.script)
    stops = any(audit.blocking for audit in audits)
    listing, verdicts = question.listing, question.verdicts
    try:
        types = sandbox.columns(listing.relation)
        rows = [] if stops else _rows(sandbox, listing, limit)
        total = 0 if stops else sandbox.value(f"SELECT COUNT(*) FROM {listing.relation}")
    except QueryError as error:
        raise failure(f"`{question.name}`", error, bool(listing.private)) from None
    counts = _counts(sandbox, verdicts) if verdicts else None
    bad_rows = []
    if verdicts and counts and counts.flagged + counts.rejected + counts.blocked:
        bad_rows = list(islice(_bad_rows(sandbox, verdicts, listing, limit), limit))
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
        audits,
        missing,
        notes,
    )


def shown(sql: str, is_private: bool) -> str:
    """SQL for a value as a cell."""
    text = f"CAST({sql} AS TEXT)"
    cut = f"LEFT({text}, {_MAX_CELL}) || IF(LENGTH({text}) > {_MAX_CELL}, '…', '')"
    return f"'{MASK}'" if is_private else cut


def _rows(sandbox: Sandbox, listing: Listing, limit: int) -> list[list[Cell]]:
    cells = [shown(f"t.{quote_name(name)}", name in listing.private) for name in listing.columns]
    order = ", ".join(f"t.{quote_name(name)}" for name in listing.key) or "ALL"
    return sandbox.rows(
        f"SELECT {', '.join(cells)} FROM {listing.relation} AS t ORDER BY {order} LIMIT {limit}"
    )


def _counts(sandbox: Sandbox, verdicts: Verdicts) -> Counts:
    rows = sandbox.rows(f"SELECT {_OUTCOME}, COUNT(*) FROM ({verdicts.quick}) GROUP BY 1")
    counts = Counter({row[0]: row[1] for row in rows})
    counts["kept"] += counts["flagged"]
    return Counts(*(counts[outcome] for outcome in Counts.__struct_fields__))


def _bad_rows(
    sandbox: Sandbox, verdicts: Verdicts, listing: Listing, limit: int
) -> Iterator[BadRow]:
    """The gravest first."""
    rows = sandbox.rows(
        f"""SELECT {_OUTCOME} AS verdict, * EXCLUDE (outcome) FROM ({verdicts.detailed})
        WHERE verdict IN ('blocked', 'rejected', 'flagged')
        ORDER BY verdict = 'flagged', verdict, source, row_key LIMIT {limit}"""
    )
    hides_key = not listing.private.isdisjoint(listing.key)
    for outcome, rules, failed_cast, source, key, *texts in rows:
        broken = {f"{failed_cast}_cast": (failed_cast,)} if failed_cast else {}
        broken |= {rule: verdicts.fields[rule] for rule in rules.split(",") if rule}
        for rule, fields in broken.items():
            raw = {
                path: MASK if field in listing.private else texts[position]
                for field in fields
                for path, position in verdicts.raw.get((source, field), {}).items()
            }
            yield BadRow(outcome, source, MASK if hides_key else key, rule, raw)
