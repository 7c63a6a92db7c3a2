"""SQL over a source's own columns: those that it may lack, a row's id, and their types."""

from collections.abc import Iterable, Iterator

from winze_engine.model import names
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import reading, typed_columns
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.tables import Check, compound_check_name
from winze_engine.sql.text.layout import case, either, named, nested, select
from winze_engine.sql.text.quoting import plain_stem, shorten
from winze_selectors import Relation

# The id of a row whose table has no column for one, although it might have had.
NO_ID = "'(none)'"
# Between the parts of a row's id.
ID_SEPARATOR = "'|'"
_NO_COLUMN = "'(no such column)'"
_LONGEST_NAME = 63


class SourceRows:
    """A source as `src`. Any of `read` that the table may lack is there under a working name."""

    def __init__(
        self, source: Source, read: Iterable[Path], context: Context, former: Iterable[str] = ()
    ) -> None:
        """`former` are more columns that the table may lack, as they have been renamed."""
        self.source, self.context = source, context
        self._optional = sorted({path.column for path in read} & set(source.optional) | set(former))
        self.types = source.columns or {}

    @property
    def sql(self) -> str:
        """What follows FROM, less the alias."""
        context = self.context
        relation = Relation.source(self.source.name)
        if not self._optional:
            return context.before_alias(relation)
        dialect = context.dialect
        fallbacks = {
            column: NO_ID if column == names.ROW_ID else dialect.cast("NULL", STRING)
            for column in self._optional
        }
        if optional := dialect.optional_columns:
            found = [
                named(optional.value.format(context.id(c), dialect.string(c), sql), _working(c))
                for c, sql in fallbacks.items()
            ]
            return nested(select(["*", *found], f"FROM {context.before_alias(relation)} AS src"))
        # A name means the table's own column if it has one, and otherwise the one outside.
        outside = [named(sql, context.id(column)) for column, sql in fallbacks.items()]
        found = [named(context.id(column), _working(column)) for column in self._optional]
        return (
            f"(SELECT {', '.join(outside)}) AS if_absent,\n"
            f"  LATERAL (SELECT *, {', '.join(found)} FROM {context.ref(relation)})"
        )

    def extraction(self) -> Extraction:
        return Extraction(self.context.dialect, self.sql, self.types)

    def path(self, path: Path) -> Path:
        return Path(_working(path.column), path.steps) if path.column in self._optional else path

    def text(self, path: Path) -> str:
        path = self.path(path)
        column, type = f"src.{self.context.id(path.column)}", self.types.get(path.column, ANY)
        return typed_columns.path_text(self.context.dialect, column, type, path.steps)

    def id_text(self, path: Path) -> str:
        if path.column in (names.LOAD_ID, names.ROW_ID) and not path.steps:
            # Reject tables hold hashes of just this text.
            return self.context.dialect.cast(f"src.{self.path(path).column}", STRING)
        return self.text(path)

    @property
    def own_id(self) -> str | None:
        """None if the source has none. It is `NO_ID` if `may_lack_id` and the table does."""
        return (
            f" || {ID_SEPARATOR} || ".join(map(self.id_text, self.source.ingestion.row_id)) or None
        )


def first_lacking(source: Relation, columns: Iterable[str], name: str, context: Context) -> str:
    """Can follow FROM. Unless the table is empty, `name` is the first column that it lacks."""
    dialect, texts = context.dialect, {context.id(c): context.dialect.string(c) for c in columns}
    one_row = f"(SELECT * FROM {context.ref(source)} LIMIT 1) AS src"
    if optional := dialect.optional_columns:
        missing = case(
            [(optional.is_absent.format(column, text), text) for column, text in texts.items()]
        )
        return f"(SELECT {missing} AS {name} FROM {one_row}) AS lost"
    outside = ", ".join(named(_NO_COLUMN, column) for column in texts)
    missing = case(
        [(f"{dialect.cast(c, STRING)} = {_NO_COLUMN}", text) for c, text in texts.items()]
    )
    return (
        f"(SELECT {outside}) AS if_absent,\n"
        f"  LATERAL (SELECT {missing} AS {name} FROM {one_row}) AS lost"
    )


def _working(column: str) -> str:
    return shorten(names.WORKING_PREFIX + plain_stem(column).removeprefix("_"), _LONGEST_NAME)


def type_guards(sources: Iterable[Relation], context: Context) -> tuple[Check, ...]:
    """To run before a table that reads these sources, whose SQL takes their types on trust."""
    declared = (source_named(context.index, read.owner) for read in sources if read.is_source)
    return tuple(
        check
        for source in declared
        if not source.entity and source.typed_columns
        for check in _type_checks(source, context)
    )


def _type_checks(source: Source, context: Context) -> Iterator[Check]:
    dialect, relation = context.dialect, Relation.source(source.name)
    table = context.ref(relation)
    wrong_types, wrong_digits = [], []
    for name, type in source.typed_columns.items():
        column = f"src.{context.id(name)}"
        declared = f"{name} of {source.name} is declared as {type}, but "
        message = f"{dialect.string(declared + 'is ')} || {reading.type_of(dialect, column)}"
        wrong_types.append((either([*_other_types(dialect, column, type)]), message))
        if type.digits and dialect.other_digits:
            differs = dialect.other_digits.format(column, type.digits.precision, type.digits.scale)
            message = dialect.string(declared + "holds other digits")
            wrong_digits.append((f"{column} IS NOT NULL AND ({differs})", message))
    # One row of NULLs, which have the columns' types even if the table is empty.
    no_rows = f"(SELECT 1 AS _row) AS one LEFT JOIN (SELECT * FROM {table} LIMIT 0) AS src ON TRUE"
    for problems, rows in (
        (wrong_types, no_rows),
        (wrong_digits, f"{context.before_alias(relation)} AS src"),
    ):
        if problems:
            compared = select([named(case(problems), "mismatch")], f"FROM {rows}")
            yield Check(
                compound_check_name(source.name, suffix="_columns"),
                "Every column has the type that is declared for it.",
                f"{nested(compared)} AS compared",
                (),
                ("WHERE mismatch IS NOT NULL",),
                "mismatch",
                also_reads=(relation,),
                needs_the_warehouse=True,
            )


def _other_types(dialect: Dialect, value: str, type: ColumnType) -> Iterator[str]:
    """For the value and each member or element that is declared, whether it has another type."""
    found, family = reading.type_of(dialect, value), typed_columns.family_on(dialect, type)
    if family == "other":
        yield f"{found} <> {reading.type_of(dialect, f'CAST(NULL AS {type})')}"
    elif regex := dialect.type_names.get(family):
        if type.digits:
            regex = regex.format(type.digits.precision, type.digits.scale)
        yield f"NOT {dialect.matches_regex(found, regex)}"
    for name, member in type.members:
        yield from _other_types(dialect, f"{value}.{dialect.identifier(name)}", member)
    if type.family == "list" and type.element:
        yield from _other_types(dialect, f"{value}[1]", type.element)
