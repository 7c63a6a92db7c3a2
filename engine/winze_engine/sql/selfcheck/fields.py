"""The cases of a mapping's fields: paths and chains over a source's text."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.chains import check_chain
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import parse_path
from winze_engine.model.values.types import STRING, Type, parse_type
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.selfcheck.cases import documents, numbers, text, times
from winze_engine.sql.selfcheck.cases.case import Case, calls, on_dialect
from winze_engine.sql.selfcheck.groups import ROW_NO, Group, Reading, given_texts, quoted

# A planner's time grows faster than the number of columns that pass through the same stages.
_CHAINS_IN_A_GROUP = 30

_MEMBERS = [
    Case(type, transform, [(documents.DOCUMENT, value)], path)
    for path, type, transform, value in documents.MEMBERS
]
_TOPICS = {
    "texts": text.TEXT,
    "numbers": numbers.NUMBERS,
    "local_numbers": numbers.LOCAL_NUMBERS,
    "times": times.TIMES,
    "counted_times": times.COUNTED_TIMES,
    "documents": [*documents.VARIANTS, documents.STRICT_JSON],
    "members": _MEMBERS,
}


def field_groups(dialect: Dialect) -> Iterator[Group]:
    for topic, cases in _TOPICS.items():
        for number, start in enumerate(range(0, len(cases), _CHAINS_IN_A_GROUP), 1):
            yield _group(f"{topic}_{number}", cases[start : start + _CHAINS_IN_A_GROUP], dialect)


def _group(name: str, cases: Sequence[Case], dialect: Dialect) -> Group:
    # Chains with the same texts share a column, and so parse a document once.
    distinct = dict.fromkeys(map(_texts, cases))
    columns = {texts: f"v{number}" for number, texts in enumerate(distinct)}
    given = given_texts(name, {column: texts for texts, column in columns.items()}, dialect)
    types = dict.fromkeys(columns.values(), ColumnType.of_field(STRING))
    extraction = Extraction(dialect, given.name, types)
    readings = [
        reading_of(case, f"f{number}", columns[_texts(case)], extraction)
        for number, case in enumerate(cases)
    ]
    extraction.keep(ROW_NO, f"src.{ROW_NO}")
    return Group(name, [given, *extraction.stages(name)], list(filter(None, readings)))


def reading_of(
    case: Case, field: str, column: str, extraction: Extraction, source: str = ""
) -> Reading | None:
    """`source` ends each case's name. None if the dialect refuses the chain to any model."""
    path = structs.replace(parse_path(case.path), column=column)
    chain = check_chain(calls(case.transform), type_named(case.type))
    if case.currency:
        chain = chain.in_currency(case.currency)
    try:
        value = extraction.read(field, path, chain)
    except Invalid:
        return None
    cases = [
        (f"{_title(case)} of {quoted(given)}{source}", on_dialect(extraction.dialect, right))
        for given, right in case.cases
    ]
    return Reading(value, chain.type, cases)


def type_named(text: str) -> Type:
    type = parse_type(text)
    assert type, text
    return type


def _texts(case: Case) -> tuple[str | None, ...]:
    return tuple(given for given, _ in case.cases)


def _title(case: Case) -> str:
    """Such as `$.v.a as int by trim, to_int`."""
    steps = [
        f"{call.name}({', '.join(call.args)})" if call.args else call.name
        for call in calls(case.transform)
    ]
    title = f"{case.path} as {case.type}".removeprefix("$.v as ")
    return f"{title} by {', '.join(steps)}" if steps else title
