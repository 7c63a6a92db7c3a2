"""Reads typed values from a bronze relation, in layers that name each part once.

Chains repeat from field to field, so each is lowered once per dialect into a `_Template`, whose
names are filled in for every field that uses it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from winze_engine.model.expressions import Recipe
from winze_engine.model.paths import Members, Path
from winze_engine.model.transforms import AS_JSON, Chain
from winze_engine.model.types import STRING
from winze_engine.sql import casts
from winze_engine.sql.chains import Scalar, member
from winze_engine.sql.expressions import lower_chain, lower_expression
from winze_engine.sql.quoting import is_plain, shorten
from winze_engine.sql.scope import Scope, Value, any_of
from winze_engine.sql.spellings import Dialect

__all__ = ["Extraction", "Value"]

# Control characters never appear in SQL that winze writes, so they can mark a template's blanks.
_OWNER = "\0"
_INPUT = "\1"
_RECIPE_INPUT = re.compile(r"\x02([0-9]+)\x02")
_BINDING = re.compile(r"\0__([a-z]+[0-9]*)")
_LONGEST_TAG = len("__timestamp99")
# After these casts a zoned timestamp has failed, however it was written.
_BLIND_TO_ZONES = ("to_int", "to_decimal", "to_bool", "json_path")


class _Template(Struct, frozen=True):
    # The lines that it adds to each layer, counted from the first that can see its input.
    layers: tuple[tuple[str, ...], ...]
    sql: str
    failures: tuple[str, ...]
    needs_prelude: bool


class _LayeredScope(Scope):
    """Binds each name in the first layer after those of the names that it uses."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self._layers: list[list[str]] = []
        self._depths: dict[str, int] = {}
        self._names: dict[str, str] = {}

    def bind(self, tag: str, sql: str) -> str:
        if _BINDING.fullmatch(sql) or _RECIPE_INPUT.fullmatch(sql):
            return sql
        if sql not in self._names:
            depth = max((self._depths[used] + 1 for used in _BINDING.findall(sql)), default=0)
            if tag in self._depths:
                tag += str(sum(other.rstrip("0123456789") == tag for other in self._depths) + 1)
            self._depths[tag] = depth
            self._names[sql] = f"{_OWNER}__{tag}"
            if depth == len(self._layers):
                self._layers.append([])
            self._layers[depth].append(f"{sql} AS {self._names[sql]}")
        return self._names[sql]

    def template(self, sql: str) -> _Template:
        needs_prelude = any(map(self.dialect.needs_prelude, (sql, *self._names)))
        return _Template(tuple(map(tuple, self._layers)), sql, tuple(self.failures), needs_prelude)


class _Bound(Struct, frozen=True):
    sql: str
    failures: list[str]
    # The number of layers that the value needs.
    depth: int

    @property
    def value(self) -> Value:
        return Value(self.sql, any_of(self.failures))


class Extraction:
    """The values that one source gives an entity."""

    def __init__(self, dialect: Dialect, relation_sql: str) -> None:
        self.dialect = dialect
        self.needs_prelude = False
        self._relation_sql = relation_sql
        self._layers: list[list[str]] = [[]]
        self._owners: set[str] = set()
        self._documents: dict[str, _Bound] = {}

    def read(self, name: str, path: Path, chain: Chain) -> Value:
        return self._read(name, path, chain).value

    def compute(self, name: str, recipe: Recipe, inputs: Mapping[str, Path]) -> Value:
        read = [
            self._read(f"{name}__{alias}", inputs[alias], chain) for alias, chain in recipe.inputs
        ]
        named = self._namer(name)

        def fill(sql: str) -> str:
            return _RECIPE_INPUT.sub(lambda input: read[int(input[1])].sql, named(sql))

        return self._add(_recipe_template(self.dialect, recipe), fill, read).value

    def keep(self, name: str, sql: str) -> str:
        """Carries an expression over the bronze row, `src`, through the layers."""
        kept = self._identifier(name)
        if (line := f"{sql} AS {kept}") not in self._layers[0]:
            self._layers[0].append(line)
        self.needs_prelude |= self.dialect.needs_prelude(sql)
        return kept

    def ctes(self, prefix: str) -> list[tuple[str, str]]:
        """Names, unquoted, and bodies. Every value is valid over the last."""
        steps = [f"step{number}" for number in range(2, len(self._layers))]
        tags = ["text", *steps, "typed"]
        fence = f"\n  {self.dialect.fence}" if self.dialect.fence else ""
        ctes: list[tuple[str, str]] = []
        source = f"{self._relation_sql} AS src"
        for tag, lines in zip(tags, self._layers, strict=False):
            columns = ",\n    ".join(["*", *lines] if ctes else lines or ["1 AS _row"])
            name = shorten(f"{prefix}__{tag}", self.dialect.max_name_bytes)
            ctes.append((name, f"  SELECT\n    {columns}\n  FROM {source}{fence}"))
            source = self.dialect.identifier(name)
        return ctes

    def _read(self, name: str, path: Path, chain: Chain) -> _Bound:
        if not path.steps:
            return self._place(name, _column_template(self.dialect, chain), self._column(path))
        template = _member_template(self.dialect, chain, path.steps)
        return self._place(name, template, self._document(path))

    def _column(self, path: Path) -> _Bound:
        return _Bound(f"src.{self.dialect.identifier(path.column)}", [], 0)

    def _document(self, path: Path) -> _Bound:
        if path.column not in self._documents:
            name = re.sub("[^a-z0-9]+", "_", path.column.lower()).strip("_") or "column"
            template = _document_template(self.dialect)
            self._documents[path.column] = self._place(name, template, self._column(path))
        return self._documents[path.column]

    def _place(self, name: str, template: _Template, input: _Bound) -> _Bound:
        named = self._namer(name)
        return self._add(template, lambda sql: named(sql).replace(_INPUT, input.sql), [input])

    def _add(
        self, template: _Template, fill: Callable[[str], str], inputs: Sequence[_Bound]
    ) -> _Bound:
        self.needs_prelude |= template.needs_prelude
        start = max([input.depth for input in inputs], default=0)
        for depth, lines in enumerate(template.layers, start):
            if depth == len(self._layers):
                self._layers.append([])
            self._layers[depth] += map(fill, lines)
        failures = [failure for input in inputs for failure in input.failures]
        failures += map(fill, template.failures)
        return _Bound(fill(template.sql), failures, start + len(template.layers))

    def _namer(self, name: str) -> Callable[[str], str]:
        """Fills a template's names in, as `<name>__<tag>`."""
        while name.lower() in self._owners:
            name += "_"
        self._owners.add(name.lower())
        limit = self.dialect.max_name_bytes
        if is_plain(name + "__") and (limit is None or len(name) + _LONGEST_TAG <= limit):
            return lambda sql: sql.replace(_OWNER, name)
        return lambda sql: _BINDING.sub(lambda tag: self._identifier(f"{name}__{tag[1]}"), sql)

    def _identifier(self, name: str) -> str:
        return self.dialect.identifier(shorten(name, self.dialect.max_name_bytes))


@lru_cache(maxsize=16384)
def _column_template(dialect: Dialect, chain: Chain) -> _Template:
    scope = _LayeredScope(dialect)
    if chain.calls and chain.calls[0].name in _BLIND_TO_ZONES:
        text = dialect.cast(_INPUT, STRING)
    else:
        text = scope.bind("text", dialect.column_text.format(_INPUT))
    return scope.template(lower_chain(scope, chain, Scalar(text)))


@lru_cache(maxsize=16384)
def _member_template(dialect: Dialect, chain: Chain, members: Members) -> _Template:
    scope = _LayeredScope(dialect)
    if chain.calls[:1] == (AS_JSON,):
        start = member(scope, _INPUT, members)
    else:
        start = Scalar(scope.bind("text", dialect.json_text(_INPUT, members)))
    return scope.template(lower_chain(scope, chain, start))


@lru_cache
def _document_template(dialect: Dialect) -> _Template:
    scope = _LayeredScope(dialect)
    return scope.template(casts.read_json(scope, dialect.cast(_INPUT, STRING)))


@lru_cache(maxsize=4096)
def _recipe_template(dialect: Dialect, recipe: Recipe) -> _Template:
    scope = _LayeredScope(dialect)
    inputs = {alias: f"\x02{index}\x02" for index, (alias, _) in enumerate(recipe.inputs)}
    return scope.template(lower_expression(scope, recipe.expression.tree, inputs, recipe.type))
