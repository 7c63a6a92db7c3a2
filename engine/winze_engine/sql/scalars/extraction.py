"""Reads typed values from a bronze relation, in layers that name each part once.

Chains repeat from field to field, so each is lowered once per dialect into a `_Template`, whose
names are filled in for every field that uses it.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct, structs

from winze_engine.model.expressions.expressions import Recipe
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import Members, Path
from winze_engine.model.values.transforms import AS_JSON, Chain, cast_chain
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP, VARIANT
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars import casts, numbers, reading, times
from winze_engine.sql.scalars.chains import Scalar, member, misfits, text_of
from winze_engine.sql.scalars.expressions import lower_chain, lower_expression
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.scalars.scope import Scope, Value, any_of
from winze_engine.sql.scalars.texts import trim
from winze_engine.sql.scalars.typed_columns import column_json, column_text, start_of
from winze_engine.sql.text.layout import call, case, either
from winze_engine.sql.text.quoting import is_plain, shorten

# Control characters never appear in SQL that winze writes, so they can mark a template's blanks.
_OWNER = "\0"
_INPUT = "\1"
_RECIPE_INPUT = re.compile(r"\x02([0-9]+)\x02")
_BINDING = re.compile(r"\0__([a-z]+[0-9]*)")
_LONGEST_TAG = len("__timestamp99")


class _Template(Struct, frozen=True):
    # The lines that it adds to each layer, counted from the first that can see its input.
    layers: tuple[tuple[str, ...], ...]
    sql: str
    failures: tuple[str, ...]
    given: str | None


class _LayeredScope(Scope):
    """Binds each name in the first layer after those of the names that it uses."""

    def __init__(self, dialect: Dialect, column: str | None = None) -> None:
        super().__init__(dialect)
        # Reading it costs next to nothing, so one macro may repeat it without a layer of its own.
        self._column = column
        self._layers: list[list[str]] = []
        self._depths: dict[str, int] = {}
        self._names: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def bind(self, tag: str, sql: str) -> str:
        if _BINDING.fullmatch(sql) or _RECIPE_INPUT.fullmatch(sql):
            return sql
        if sql not in self._names:
            depth = max((self._depths[used] + 1 for used in _BINDING.findall(sql)), default=0)
            self._uses[tag] += 1
            if self._uses[tag] > 1:
                tag += str(self._uses[tag])
            self._depths[tag] = depth
            self._names[sql] = f"{_OWNER}__{tag}"
            if depth == len(self._layers):
                self._layers.append([])
            self._layers[depth].append(f"{sql} AS {self._names[sql]}")
        return self._names[sql]

    def call(self, macro: Macro, first: str, *rest: object, tag: str = "text") -> str:
        if first == self._column:
            return macro(self.dialect, first, *rest)
        return super().call(macro, first, *rest, tag=tag)

    def template(self, sql: str) -> _Template:
        if self._column and not self._layers:
            # Only the first layer can see the column.
            sql = self.bind("text", sql)
        given = None
        if "text" in self._depths:
            given = f"{_OWNER}__text"
        elif "value" in self._depths:
            given = self.dialect.cast(f"{_OWNER}__value", STRING)
        return _Template(tuple(map(tuple, self._layers)), sql, tuple(self.failures), given)


class _Bound(Struct, frozen=True):
    sql: str
    failures: list[str]
    # The number of layers that the value needs.
    depth: int
    given: str | None = None

    @property
    def value(self) -> Value:
        return Value(self.sql, any_of(self.failures), self.given)


class Extraction:
    """The values that one source gives an entity."""

    def __init__(
        self,
        dialect: Dialect,
        relation_sql: str,
        types: Mapping[str, ColumnType] | None = None,
    ) -> None:
        self.dialect = dialect
        self._relation_sql, self._types = relation_sql, types or {}
        self._layers: list[list[str]] = [[]]
        self._owners: set[str] = set()
        self._documents: dict[str, _Bound] = {}
        self._lowered: dict[str, str] = {}

    def read(self, name: str, path: Path, chain: Chain, is_key: bool = False) -> Value:
        return self._read(name, path, chain, is_key).value

    def compute(self, name: str, recipe: Recipe, inputs: Mapping[str, Path]) -> Value:
        read = [
            self._read(f"{name}__{alias}", inputs[alias], chain) for alias, chain in recipe.inputs
        ]
        owner = self._owner(name)

        def fill(sql: str) -> str:
            return _RECIPE_INPUT.sub(
                lambda input: read[int(input[1])].sql, sql.replace(_OWNER, owner)
            )

        computed = self._add(_recipe_template(self.dialect, recipe), fill, read)
        texts = [input.given for input in read if input.given]
        given = call(self.dialect.concat_ws, ["', '", *texts]) if texts else None
        return structs.replace(computed, given=given).value

    def read_first(self, name: str, paths: Sequence[Path], chain: Chain, is_key: bool) -> Value:
        """From the first of the paths that has more than blanks."""
        if len(paths) == 1:
            return self.read(name, paths[0], chain, is_key)
        values = [self.read(name, path, chain, is_key) for path in paths]
        texts = [self.read(f"{name}__given", path, cast_chain(STRING)) for path in paths]
        tests = [
            either([f"{trim(self.dialect, t.sql)} <> ''", *filter(None, [t.failed])]) for t in texts
        ]

        def chosen(parts: list[str], otherwise: str | None = None) -> str:
            return case(list(zip(tests, parts, strict=True)), otherwise)

        sql = [value.sql for value in values]
        failures = [value.failed or "FALSE" for value in values]
        return Value(
            chosen(sql, call("COALESCE", sql)),
            chosen(failures) if any(value.failed for value in values) else None,
            chosen([text.sql for text in texts]),
        )

    def keep(self, name: str, sql: str) -> str:
        """Carries an expression over the bronze row, `src`, through the layers."""
        kept = self._identifier(name)
        if (line := f"{sql} AS {kept}") not in self._layers[0]:
            self._layers[0].append(line)
        return kept

    def derive(self, name: str, kept: str, write: Callable[[str], str]) -> str:
        """Carries what `write` makes of a column that `keep` gave, from the next layer on."""
        derived = self._identifier(f"{self._owner(name)}__value")
        if len(self._layers) == 1:
            self._layers.append([])
        self._layers[1].append(f"{write(kept)} AS {derived}")
        return derived

    def stages(self, prefix: str) -> list[Stage]:
        """Every value is valid over the last."""
        first, *others = self._layers
        name, fence = self._identifier(f"{prefix}__text"), self.dialect.fence
        comment = "Takes each value that is needed from its column."
        read = first or ["1 AS _row"]
        stages = [Stage.of(name, comment, read, f"{self._relation_sql} AS src", fence)]
        for lines in others:
            name, comment = _purpose(lines, is_last=lines is others[-1])
            if any(stage.name == self._identifier(f"{prefix}__{name}") for stage in stages):
                name = lines[0].rpartition(" AS ")[2]
            name = self._identifier(f"{prefix}__{name}")
            stages.append(Stage.of(name, comment, ["*", *lines], stages[-1].name, fence))
        return stages

    def _read(self, name: str, path: Path, chain: Chain, is_key: bool = False) -> _Bound:
        if not path.steps:
            return self._from_column(name, path.column, chain, is_key)
        if path.column not in self._documents:
            self._documents[path.column] = self._from_column(path.column, path.column, None)
        document = self._documents[path.column]
        value = self._place(name, _member_template(self.dialect, chain, path.steps), document)
        if self._types.get(path.column, ANY).family in ("any", "struct", "list", "map"):
            value.failures.append(self._is_miscased(path))
        return value

    def locate(self, column: str, as_json: bool) -> tuple[str, ColumnType]:
        """The column of `src` that holds a source's, and its type."""
        return column, self._types.get(column, ANY)

    def struct_in_lower_case(self, column: str) -> str:
        """As a document. NULL for a column of any other type, in which case counts."""
        return reading.struct_in_lower_case(self.dialect, f"src.{self.dialect.identifier(column)}")

    def _is_miscased(self, path: Path) -> str:
        """Whether a path that has been read is there only in another case, which SQL ignores."""
        dialect = self.dialect
        if path.column not in self._lowered:
            sql = self.struct_in_lower_case(path.column)
            self._lowered[path.column] = self.keep(f"{self._owner(path.column)}_lowered", sql)
        steps = tuple(step.lower() if isinstance(step, str) else step for step in path.steps)
        as_written = dialect.address(self._documents[path.column].sql, path.steps)
        in_any_case = dialect.address(self._lowered[path.column], steps)
        return reading.is_miscased(dialect, *as_written, *in_any_case)

    def _from_column(
        self, name: str, column: str, chain: Chain | None, is_key: bool = False
    ) -> _Bound:
        dialect = self.dialect
        column, type = self.locate(column, as_json=chain is None or _starts_as_json(chain))
        # A quoted name may need escaping as a macro's argument, so it cannot be filled in later.
        blank = _INPUT if is_plain(column) else dialect.identifier(column)
        key_name = None
        if is_key and type.family in ("any", "float"):
            key_name = f"'{_INPUT}'" if is_plain(column) else dialect.string(column)
        template = _column_template(dialect, f"src.{blank}", type, chain, key_name)
        return self._place(name, template, _Bound(column, [], 0))

    def _place(self, name: str, template: _Template, input: _Bound) -> _Bound:
        owner = self._owner(name)
        return self._add(
            template, lambda sql: sql.replace(_OWNER, owner).replace(_INPUT, input.sql), [input]
        )

    def _add(
        self, template: _Template, fill: Callable[[str], str], inputs: Sequence[_Bound]
    ) -> _Bound:
        start = max([input.depth for input in inputs], default=0)
        for depth, lines in enumerate(template.layers, start):
            if depth == len(self._layers):
                self._layers.append([])
            self._layers[depth] += map(fill, lines)
        failures = [failure for input in inputs for failure in input.failures]
        failures += map(fill, template.failures)
        given = template.given and fill(template.given)
        return _Bound(fill(template.sql), failures, start + len(template.layers), given)

    def _owner(self, name: str) -> str:
        """The start of `<name>__<tag>`, made so that no such name needs quotes."""
        if not is_plain(name + "__"):
            name = re.sub("^(?![a-z])|[^a-z0-9]+", "_", name.lower())
        limit = self.dialect.max_name_bytes
        while (owner := shorten(name, limit and limit - _LONGEST_TAG)) in self._owners:
            name += "_"
        self._owners.add(owner)
        return owner

    def _identifier(self, name: str) -> str:
        return self.dialect.identifier(shorten(name, self.dialect.max_name_bytes))


def _purpose(lines: list[str], is_last: bool) -> tuple[str, str]:
    """The name and the comment of a stage, from the tags that end the names of its columns."""
    if is_last:
        return "typed", "Gives each value its type. One that cannot be read is NULL here."
    tags = {line.rpartition("__")[2].rstrip("0123456789") for line in lines}
    if "json" in tags:
        return "parsed", "Parses the JSON. What is malformed is NULL here."
    if tags == {"text"}:
        return "extracted", "Works out the text that is to be cast."
    if not tags.isdisjoint(("int", "decimal", "bool", "date", "timestamp")):
        return "cast", "Casts the values that later stages build on."
    return "calculated", "Works out a part of a calculation, exactly."


def reads_json(path: Path, chain: Chain) -> bool:
    """Whether the column is read as JSON, in which a string keeps its quotes, and not as text."""
    return bool(path.steps) or _starts_as_json(chain)


def _starts_as_json(chain: Chain) -> bool:
    return chain.calls[:1] == (AS_JSON,)


@lru_cache(maxsize=16384)
def _column_template(
    dialect: Dialect, column: str, type: ColumnType, chain: Chain | None, key_name: str | None
) -> _Template:
    """Without a chain, the column's JSON as a document."""
    if chain and (typed := start_of(dialect, column, type, chain)):
        value, rest = typed
        assert not isinstance(value, numbers.Ratio)
        scope = _LayeredScope(dialect)
        value = structs.replace(value, sql=scope.bind("value", value.sql))
        if value.type in (DATE, TIMESTAMP):
            # Text could not hold infinity, or a year of other than four digits.
            fits = times.has_four_digit_year(dialect, value.sql)
            scope.failures.append(f"NOT {fits}")
            value = structs.replace(value, sql=case([(fits, value.sql)]))
        return scope.template(lower_chain(scope, rest, value))
    if chain is None or _starts_as_json(chain):
        text = column_json(dialect, column, type)
    elif key_name:
        text = reading.key_text(dialect, column, key_name)
    else:
        text = column_text(dialect, column, type)
    scope = _LayeredScope(dialect, text)
    if chain is None and dialect.is_valid_json:
        is_valid = scope.bind("valid", dialect.is_valid_json.format(column))
        return scope.template(casts.strict(scope, "json", reading.parse_column, text, is_valid))
    if chain is None:
        return scope.template(casts.strict(scope, "json", reading.parse_json, text))
    return scope.template(lower_chain(scope, chain, Scalar(text)))


@lru_cache(maxsize=16384)
def _member_template(dialect: Dialect, chain: Chain, members: Members) -> _Template:
    scope = _LayeredScope(dialect)
    start = member(scope, _INPUT, members)
    misfit = either(misfits(dialect, _INPUT, members))
    if not _starts_as_json(chain):
        start = Scalar(scope.bind("text", text_of(scope, start)))
        # Only a value that is missing needs the search for a cause.
        misfit = case([(f"{start.sql} IS NULL", misfit)])
    scope.failures.append(f"({misfit})" if _starts_as_json(chain) else misfit)
    return scope.template(lower_chain(scope, chain, start))


@lru_cache(maxsize=4096)
def _recipe_template(dialect: Dialect, recipe: Recipe) -> _Template:
    scope = _LayeredScope(dialect)
    inputs = {alias: f"\x02{index}\x02" for index, (alias, _) in enumerate(recipe.inputs)}
    for alias, chain in recipe.inputs:
        if chain.type == VARIANT:
            # Its SQL calls a macro, so it cannot be filled into another's argument.
            inputs[alias] = scope.bind("value", dialect.cast(inputs[alias], VARIANT))
    return scope.template(lower_expression(scope, recipe.expression.tree, inputs, recipe.type))
