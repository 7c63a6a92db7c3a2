"""What comes of a test's rows. Whether that is what it expects is left to `verdicts.py`."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import blake2b
from math import ceil
from pathlib import Path

import msgspec
from msgspec import Struct

from winze_daemon.sandbox.bronze import store
from winze_daemon.sandbox.running import failure, run
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine import BadRequest
from winze_engine.diagnostics import Steps
from winze_engine.preview import Query, Rehearsal, quote_name
from winze_protocol.previews import Cell, FailedAudit

MAX_ROWS = 10_000

_MOST_SANDBOXES, _WORTH_A_SANDBOX = 4, 10
_MOST_REMEMBERED = 20_000
_ROWS = "these rows"


class Rows(Struct, frozen=True):
    # DuckDB's, by column.
    types: dict[str, str]
    cells: list[dict[str, Cell]]


class Stopped(Struct, frozen=True):
    # From 1.
    load: int
    checks: list[FailedAudit]


class Broke(Struct, frozen=True):
    reason: str
    # From the test to what is at fault.
    at: Steps


# The rows are one for each of its queries.
Outcome = list[Rows] | Stopped | Broke

# By a digest of the rehearsal.
_OUTCOMES: dict[bytes, Outcome] = {}


@contextmanager
def undone(sandbox: Sandbox) -> Iterator[None]:
    """What is done inside has all the time, and leaves nothing behind."""
    sandbox.renew()
    sandbox.rows("BEGIN")
    yield
    sandbox.rows("ROLLBACK")


def outcomes(
    root: Path, rehearsals: Sequence[Rehearsal], checkpoint: Callable[[], None]
) -> list[Outcome]:
    """Nearly all the time goes into planning queries, which DuckDB does on one core."""
    count = min(os.cpu_count() or 1, _MOST_SANDBOXES, ceil(len(rehearsals) / _WORTH_A_SANDBOX))

    def share(first: int) -> list[Outcome]:
        with Sandbox(root, checkpoint) as sandbox:
            sandbox.rows("SET threads = 1")
            sandbox.seal()
            return [_outcome(sandbox, rehearsal) for rehearsal in rehearsals[first::count]]

    with ThreadPoolExecutor(max(count, 1)) as threads:
        shares = list(threads.map(share, range(count)))
    return [shares[i % count][i // count] for i in range(len(rehearsals))]


def remembered_outcomes(
    root: Path, rehearsals: Sequence[Rehearsal], checkpoint: Callable[[], None]
) -> list[Outcome]:
    digests = [blake2b(msgspec.msgpack.encode(one, enc_hook=str)).digest() for one in rehearsals]
    known = {digest: found for digest in digests if (found := _OUTCOMES.get(digest)) is not None}
    new = {d: one for d, one in zip(digests, rehearsals, strict=True) if d not in known}
    known |= zip(new, outcomes(root, list(new.values()), checkpoint), strict=True)
    if len(_OUTCOMES) > _MOST_REMEMBERED:
        _OUTCOMES.clear()
    _OUTCOMES.update(known)
    return [known[digest] for digest in digests]


def _outcome(sandbox: Sandbox, rehearsal: Rehearsal) -> Outcome:
    if rehearsal.obstacle:
        return Broke(rehearsal.obstacle, ("stops_at" if rehearsal.test.stops_at else "expect",))
    with undone(sandbox):
        at: Steps = ()
        try:
            sandbox.rows(f"CREATE SCHEMA {rehearsal.loads[0].script.bronze_schema}")
            for number, load in enumerate(rehearsal.loads, 1):
                for table in load.tables:
                    at = table.given_at or ()
                    store(sandbox, table.table, table.rows, f"`{table.source}`")
                at = ()
                audits = run(sandbox, load.script, on=_ROWS)
                if checks := [audit for audit in audits if audit.blocking]:
                    return Stopped(number, checks)
            return [_rows(sandbox, query) for query in rehearsal.queries]
        except BadRequest as error:
            if not sandbox.is_usable:
                raise BadRequest(f"the test `{rehearsal.test.name}`: {error}") from None
            return Broke(str(error), at)


def _rows(sandbox: Sandbox, query: Query) -> Rows:
    listing = query.listing
    # Where it names no column, the key says which rows there are.
    names = query.expected.columns or listing.key or listing.columns
    cells = (f"TYPEOF({c}), {_as_text(c)}" for c in map(quote_name, names))
    order = ", ".join(map(quote_name, names))
    try:
        found = sandbox.rows(
            f"SELECT {', '.join(cells)} FROM {listing.relation} "
            f"ORDER BY {order} LIMIT {MAX_ROWS + 1}"
        )
    except QueryError as error:
        raise failure(f"`{query.expected.key}`", error, is_private=False, on=_ROWS) from None
    if len(found) > MAX_ROWS:
        raise BadRequest(f"`{query.expected.key}` has over {MAX_ROWS} rows")
    types = dict(zip(names, found[0][::2], strict=True)) if found else {}
    return Rows(types, [dict(zip(names, row[1::2], strict=True)) for row in found])


def _as_text(column: str) -> str:
    is_list = f"TYPEOF({column}) LIKE '%[]'"
    return f"IF({is_list}, CAST(TO_JSON({column}) AS TEXT), CAST({column} AS TEXT))"
