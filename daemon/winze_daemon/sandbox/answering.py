"""The answer to `metric.query`, from the samples."""

from winze_daemon.sandbox import bronze
from winze_daemon.sandbox.running import failure, run
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_daemon.sandbox.showing import shown
from winze_engine import BadRequest
from winze_engine.preview import Inquiry, quote_name
from winze_protocol.metrics import Answer
from winze_protocol.previews import Column

_MOST_ROWS = 100_000


def answer(sandbox: Sandbox, inquiry: Inquiry) -> Answer:
    missing, notes = bronze.load(sandbox, inquiry.script)
    sandbox.seal()
    audits, listing = run(sandbox, inquiry.script), inquiry.listing
    stops = any(audit.blocking for audit in audits)
    cells = ", ".join(shown(quote_name(name), name in listing.private) for name in listing.columns)
    query = f"SELECT {cells} FROM {listing.relation} {inquiry.order_by} LIMIT {_MOST_ROWS + 1}"
    try:
        types = sandbox.columns(listing.relation)
        rows = [] if stops else sandbox.rows(query)
    except QueryError as error:
        raise failure("the question", error, bool(listing.private)) from None
    if len(rows) > _MOST_ROWS:
        raise BadRequest(f"the answer has more than {_MOST_ROWS:,} rows: filter it, or set `limit`")
    columns = [Column(name, types[name], name in listing.private) for name in listing.columns]
    return Answer(None, stops, columns, rows, audits, missing, [*notes, *inquiry.cautions])
