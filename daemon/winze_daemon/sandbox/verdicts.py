"""The answer to `test`: where each outcome is not what its test expects."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from winze_daemon.sandbox.differences import MOST_SHOWN, Difference, differences
from winze_daemon.sandbox.rehearsing import (
    Broke,
    Outcome,
    Rows,
    Stopped,
    outcomes,
    remembered_outcomes,
)
from winze_daemon.wire import wire_diagnostics
from winze_engine.diagnostics import Steps
from winze_engine.preview import LocatedRehearsal, Query, as_text
from winze_protocol.messages import Span
from winze_protocol.previews import Cell
from winze_protocol.testing import Failure, Tested, TestResult

_LONGEST_CELL = 200


def run_tests(
    root: Path, tests: Sequence[LocatedRehearsal], cached: bool, checkpoint: Callable[[], None]
) -> Tested:
    rehearsals = [test.rehearsal for test in tests]
    found = (remembered_outcomes if cached else outcomes)(root, rehearsals, checkpoint)
    results = [_Verdict(test).on(outcome) for test, outcome in zip(tests, found, strict=True)]
    return Tested(results, any(result.failures for result in results))


class _Verdict:
    def __init__(self, located: LocatedRehearsal) -> None:
        self._locator, self._test = located.locator, located.rehearsal.test
        self._queries, self._loads = located.rehearsal.queries, located.rehearsal.loads

    def on(self, outcome: Outcome) -> TestResult:
        span = Span(**asdict(self._locator.span((), on_key=True)))
        return TestResult(self._test.name, span, list(self._failures(outcome)))

    def _failures(self, outcome: Outcome) -> Iterator[Failure]:
        stops_at = self._test.stops_at
        if isinstance(outcome, Broke):
            yield self._failure(outcome.reason, outcome.at)
        elif isinstance(outcome, Stopped):
            yield from self._of_a_stop(outcome)
        elif stops_at is not None:
            yield self._failure(f"the run passes `{stops_at}`, and does not stop", ("stops_at",))
        else:
            for query, rows in zip(self._queries, outcome, strict=True):
                yield from self._of_rows(query, rows)

    def _of_a_stop(self, stop: Stopped) -> Iterator[Failure]:
        test = self._test
        is_last = stop.load == len(test.loads)
        if is_last and any(check.name == test.stops_at for check in stop.checks):
            return
        run = f"load {stop.load}" if test.loads[1:] else "the run"
        for check in stop.checks:
            can_be_expected = is_last and check.name not in self._loads[-1].script.metric_probes
            help = f"if it should, write `stops_at: {check.name}`" if can_be_expected else ""
            message = f"{run} stops at `{check.name}`: {check.offenders[0]}"
            yield self._failure(message, ("given", stop.load - 1), help)

    def _of_rows(self, query: Query, rows: Rows) -> Iterator[Failure]:
        expected, key = query.expected, query.listing.key
        types = {column: rows.types.get(column, "VARCHAR") for column in expected.columns}
        found = list(differences(expected.rows, rows.cells, types, key))
        yield from (self._of_a_row(query, rows, one) for one in found[:MOST_SHOWN])
        if more := len(found[MOST_SHOWN:]):
            message = f"`{expected.key}` differs in {more} more"
            yield self._failure(message, ("expect", expected.key))

    def _of_a_row(self, query: Query, rows: Rows, found: Difference) -> Failure:
        expected, at = query.expected, ("expect", query.expected.key)
        actual = None if found.actual is None else rows.cells[found.actual]
        if found.expected is None:
            message = f"`{expected.key}` has a row that is not expected: {_row(actual or {})}"
            return replace(self._failure(message, at), actual=actual)
        row = {c: as_text(expected.rows[found.expected].get(c)) for c in expected.columns}
        if actual is None:
            failure = self._failure(f"`{expected.key}` lacks {_row(row)}", (*at, found.expected))
        elif expected.is_figure:
            [name] = row
            message = f"`{expected.key}` is {_cell(actual[name])}, not {_cell(row[name])}"
            failure = self._failure(message, at)
        else:
            parts = (f"`{c}` is {_cell(actual[c])}, not {_cell(row[c])}" for c in found.columns)
            key = {part: row[part] for part in query.listing.key if part in row}
            which = f" at {_row(key)}" if key else ""
            message = f"in `{expected.key}`{which}, {'; '.join(parts)}"
            failure = self._failure(message, (*at, found.expected, found.columns[0]))
        return replace(failure, expected=row, actual=actual)

    def _failure(self, message: str, at: Steps, help: str = "") -> Failure:
        message = f"{self._test.name}: {message}"
        [found] = wire_diagnostics([self._locator.test_failure(message, help, at)])
        return Failure(**asdict(found))


def _cell(text: Cell) -> str:
    if text is None:
        return "null"
    cut = text[:_LONGEST_CELL] + "…" * (len(text) > _LONGEST_CELL)
    is_plain = cut == cut.strip() and cut not in ("", "null") and set(cut).isdisjoint(",;")
    return cut if is_plain else json.dumps(cut, ensure_ascii=False)


def _row(cells: Mapping[str, Cell]) -> str:
    return "{" + ", ".join(f"{column}: {_cell(text)}" for column, text in cells.items()) + "}"
