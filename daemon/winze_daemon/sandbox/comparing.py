"""What moves between two versions of a model over the same samples."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from msgspec.structs import replace

from winze_daemon.sandbox import bronze
from winze_daemon.sandbox.rehearsing import undone
from winze_daemon.sandbox.running import failure, run
from winze_daemon.sandbox.sample_folder import SAMPLES
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_daemon.sandbox.showing import shown
from winze_engine import BadRequest
from winze_engine.diagnostics import counted
from winze_engine.preview import MASK, Case, Listing, Version, quote_name
from winze_protocol.previews import (
    Cell,
    ChangedColumn,
    ChangedValue,
    MovedMetric,
    MovedRows,
    Moves,
)

_MOST_EXAMPLES = 3


def compare(sandbox: Sandbox, old: Version, new: Version) -> Moves:
    if not (old.script.sources or new.script.sources):
        return Moves(
            [f"No sample in {SAMPLES}/ reaches an entity, so nothing was compared."],
            [],
            [],
            [],
        )
    notes: list[str] = []
    # Each has its own, since the two may declare a source's columns differently.
    for version in (old, new):
        missing, remarks = bronze.load(sandbox, version.script)
        remarks += [f"no row of the sample for `{gap.source}` has `{gap.path}`" for gap in missing]
        notes += [remark for remark in remarks if remark not in notes]
    sandbox.seal()
    moves = _moves(sandbox, old, new, notes)
    return replace(moves, summary=moves.summary or ["No row or metric of the samples moves."])


def compare_cases(sandbox: Sandbox, cases: Sequence[Case]) -> Moves:
    sandbox.seal()
    which = counted(len(cases), "test")
    found = Moves([f"There are no samples, so this uses the rows of {which}."], [], [], [], True)
    for case in cases:
        for number, moves in enumerate(_moves_in(sandbox, case), 1):
            label = f"`{case.test}`" + (f", load {number}" if case.new[1:] else "")
            found.summary.extend(f"In {label}: {sentence}" for sentence in moves.summary)
            found.entities.extend(replace(moved, test=case.test) for moved in moves.entities)
            found.metrics.extend(replace(m, test=case.test) for m in moves.metrics if m.moves)
            found.notes.extend(note for note in moves.notes if note not in found.notes)
    if not found.summary[1:]:
        found.summary.append("No row or metric of theirs moves.")
    return found


def _moves_in(sandbox: Sandbox, case: Case) -> Iterator[Moves]:
    """After each load."""
    with undone(sandbox):
        try:
            for _, version in (case.old[0], case.new[0]):
                sandbox.rows(f"CREATE SCHEMA {version.script.bronze_schema}")
            for (old_tables, old), (new_tables, new) in zip(case.old, case.new, strict=True):
                for table in (*old_tables, *new_tables):
                    bronze.store(sandbox, table.table, table.rows, f"`{table.source}`")
                yield _moves(sandbox, old, new, [])
        except BadRequest as error:
            if not sandbox.is_usable:
                raise
            yield Moves([f"Nothing was compared, since {error}."], [], [], [])


def _moves(sandbox: Sandbox, old: Version, new: Version, notes: list[str]) -> Moves:
    """Over the bronze tables as they stand. The summary is empty if nothing moves."""
    stops, without_figure = [], old.without_figure | new.without_figure
    for which, version in (("The base", old), ("With this change a run", new)):
        for audit in (audit for audit in run(sandbox, version.script) if audit.blocking):
            failing = counted(audit.count, "row")
            if metric := version.script.metric_probes.get(audit.name):
                without_figure[metric] = f"it cannot be computed for {failing}"
            else:
                stops.append(
                    f"{which} would stop at the audit `{audit.name}`, which {failing} would fail."
                )
    if stops:
        # The warehouse would never hold those rows, so no figure from them is true.
        return Moves([*stops, "Nothing was compared."], [], [], notes)
    entities = [
        moved
        for name in sorted(old.entities.keys() | new.entities.keys())
        if (moved := _moved_rows(sandbox, name, old.entities.get(name), new.entities.get(name)))
    ]
    for name, listing in (*old.metrics.items(), *new.metrics.items()):
        for part in without_figure.keys() & set(listing.parts) - {name}:
            without_figure[name] = f"neither was `{part}`"
    notes += [f"`{name}` was not compared: {why}" for name, why in without_figure.items()]
    described = [
        _moved_metric(sandbox, name, old.metrics.get(name), new.metrics.get(name))
        for name in sorted((old.metrics.keys() | new.metrics.keys()) - without_figure.keys())
    ]
    metrics = [metric for metric, _ in described]
    summary = [sentence for metric, sentence in described if metric.moves]
    untold = (old.by_day.keys() & new.by_day.keys()) - {m.name for m in metrics if m.moves}
    summary += [
        f"This change moves `{name}` in some periods."
        for name in sorted(untold)
        if _differ(sandbox, name, old.by_day[name], new.by_day[name])
    ]
    summary += map(_about_rows, entities)
    return Moves(summary, entities, metrics, notes)


def _differ(sandbox: Sandbox, name: str, old: Listing, new: Listing) -> bool:
    if len(old.columns) != len(new.columns):
        return False
    before, after = (f"(SELECT * FROM {side.relation})" for side in (old, new))
    differing = f"({before} EXCEPT {after}) UNION ({after} EXCEPT {before})"
    try:
        return bool(sandbox.value(f"SELECT COUNT(*) FROM ({differing})"))
    except QueryError as error:
        raise failure(f"`{name}`", error, bool(old.private or new.private)) from None


def _moved_rows(
    sandbox: Sandbox, name: str, old: Listing | None, new: Listing | None
) -> MovedRows | None:
    before, after = (
        sandbox.value(f"SELECT COUNT(*) FROM {side.relation}") if side else 0 for side in (old, new)
    )
    matched = changed = 0
    columns: list[ChangedColumn] = []
    if old and new:
        was = {column: _earlier_name(column, old, new) for column in new.columns}
        # Under another key, no row is the row that it was.
        if {was[part] for part in new.key} == set(old.key):
            matched, changed, columns = _matched_rows(sandbox, old, new, was)
    if before == after == matched and not changed:
        return None
    return MovedRows(name, after - matched, before - matched, changed, columns)


def _earlier_name(column: str, old: Listing, new: Listing) -> str | None:
    names = (column, *new.former_names.get(column, ()))
    return next((name for name in names if name in old.columns), None)


def _matched_rows(
    sandbox: Sandbox, old: Listing, new: Listing, was: dict[str, str | None]
) -> tuple[int, int, list[ChangedColumn]]:
    old_types, new_types = sandbox.columns(old.relation), sandbox.columns(new.relation)
    pairs, compared = {}, {}
    for column, earlier in was.items():
        if earlier:
            pairs[column] = before, after = f"a.{quote_name(earlier)}", f"b.{quote_name(column)}"
            if old_types[earlier] != new_types[column]:
                before, after = (
                    _as_text(before, old_types[earlier]),
                    _as_text(after, new_types[column]),
                )
            compared[column] = before, after
    same_key = " AND ".join(" = ".join(compared.pop(part)) for part in new.key)
    differs = {column: f"({a} IS DISTINCT FROM {b})" for column, (a, b) in compared.items()}
    joined = f"FROM {old.relation} AS a JOIN {new.relation} AS b ON {same_key}"
    tests = ["TRUE", " OR ".join(differs.values()) or "FALSE", *differs.values()]
    counts = ", ".join(f"COUNT(*) FILTER ({test})" for test in tests)
    [[matched, changed, *by_column]] = sandbox.rows(f"SELECT {counts} {joined}")
    private = new.private | {column for column, earlier in was.items() if earlier in old.private}
    key = f"CONCAT_WS(', ', {', '.join(pairs[part][1] for part in new.key)})"

    def changed_columns() -> Iterator[ChangedColumn]:
        for (column, test), count in zip(differs.items(), by_column, strict=True):
            if count:
                cells = [shown(key, not private.isdisjoint(new.key))]
                cells += [shown(value, column in private) for value in pairs[column]]
                first = f"WHERE {test} ORDER BY 1 LIMIT {_MOST_EXAMPLES}"
                examples = sandbox.rows(f"SELECT {', '.join(cells)} {joined} {first}")
                yield ChangedColumn(column, count, [ChangedValue(*row) for row in examples])

    return matched, changed, list(changed_columns())


def _as_text(sql: str, type: str) -> str:
    """A number that only gained zeros has not changed."""
    text = f"CAST({sql} AS TEXT)"
    return rf"REGEXP_REPLACE({text}, '\.0*$|(\.\d*[1-9])0*$', '\1')" if "DECIMAL" in type else text


def _moved_metric(
    sandbox: Sandbox, name: str, old: Listing | None, new: Listing | None
) -> tuple[MovedMetric, str]:
    """With the sentence for when it moves."""
    is_private = any(side and side.private for side in (old, new))
    try:
        (before, was), (after, becomes) = _figure(sandbox, old), _figure(sandbox, new)
    except QueryError as error:
        raise failure(f"`{name}`", error, is_private) from None
    verb = "moves"
    if isinstance(was, Decimal) and isinstance(becomes, Decimal) and not is_private:
        verb = "raises" if becomes > was else "lowers"
    if is_private:
        before = after = MASK
    # The sentence goes into a pull request, where no row's value may.
    is_quotable = not (is_private or any(side and side.picks_a_row for side in (old, new)))
    figures = f" from {before or 'nothing'} to {after or 'nothing'}" if is_quotable else ""
    moved = MovedMetric(name, before, after, was != becomes)
    return moved, f"This change {verb} `{name}`{figures}."


def _figure(sandbox: Sandbox, metric: Listing | None) -> tuple[Cell, Decimal | Cell]:
    """As it is shown, and as it is compared: the texts `007` and `7` differ."""
    if metric is None:
        return None, None
    text = sandbox.value(f"SELECT CAST(COLUMNS(*) AS TEXT) FROM {metric.relation}")
    [type] = sandbox.columns(metric.relation).values()
    is_number = type.startswith(("DECIMAL", "BIGINT", "HUGEINT", "DOUBLE"))
    return text, Decimal(text) if text and is_number else text


def _about_rows(moved: MovedRows) -> str:
    counts = {"added": moved.added, "removed": moved.removed, "changed": moved.changed}
    parts = ", ".join(f"{counted(count, 'row')} {what}" for what, count in counts.items() if count)
    columns = ", ".join(f"`{column.name}` in {column.rows}" for column in moved.columns)
    return f"`{moved.entity}`: {parts}{f', with {columns}' if columns else ''}."
