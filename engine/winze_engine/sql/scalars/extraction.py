"""Reads typed values from a source, in layers that name each part once."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct, structs

from winze_engine.model.expressions.expressions import Recipe
from winze_engine.model.values.chains import WITHOUT_OFFSET, Chain, cast_chain
from winze_engine.model.values.column_types import ANY, ColumnType
from winze_engine.model.values.paths import EVERY, Members, Path
from winze_engine.model.values.types import INT, STRING, TIMESTAMP
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars import reading
from winze_engine.sql.scalars.chains import misfits
from winze_engine.sql.scalars.layers import LAST, LEVEL, Layers
from winze_engine.sql.scalars.scope import Value, any_of
from winze_engine.sql.scalars.templates import (
    INPUT,
    OWNER,
    RECIPE_INPUT,
    Template,
    column_template,
    member_template,
    recipe_template,
    starts_as_json,
    text_template,
)
from winze_engine.sql.scalars.texts import trim
from winze_engine.sql.text.layout import call, case, either
from winze_engine.sql.text.quoting import is_plain


class _Bound(Struct, frozen=True):
    sql: str
    failures: list[str]
    # The number of layers that the value needs.
    depth: int
    given: str | None = None

    @property
    def value(self) -> Value:
        return Value(self.sql, any_of(self.failures), self.given)


class Unnested(Struct, frozen=True):
    """A list whose elements have become rows."""

    # From 1. NULL in the one row that stands for a list with no elements.
    position: str
    # True in that row if there was something other than a list, else false or NULL.
    failed: str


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
        self._layers = Layers(dialect)
        # Both by the path of a column, or of an element.
        self._documents: dict[Path, _Bound] = {}
        self._lowered: dict[Path, _Bound] = {}
        self._positions: dict[Path, _Bound] = {}
        self._carried: dict[str, _Bound] = {}

    def unnest(self, element: Path) -> Unnested:
        """Makes a row of each element. It comes before any value is read, the outermost first."""
        dialect, held = self.dialect, Path(element.column, element.steps[:-1])
        root, members = _root_of(held)
        document = self._document(root)
        owner = self._layers.owner(
            next(s for s in (held.column, *held.steps)[::-1] if isinstance(s, str))
        )
        elements, one, position = (f"{owner}__{tag}" for tag in ("list", "element", "position"))
        listed = reading.elements(dialect, *dialect.address(document.sql, members))
        self._layers.at(document.depth).append(f"{listed} AS {elements}")
        failures = [*document.failures, *misfits(dialect, document.sql, (*members, EVERY))]
        depth = document.depth
        if members and self._may_hold_a_struct(held):
            failures.append(self._is_miscased(held))
            depth = max(depth, self._lowered[root].depth)
        failed = self._name(f"{owner}__failed", any_of(failures) or "FALSE", depth)
        depth = (len(self._positions) + 1) * LEVEL
        self._layers.spread(depth, dialect.unnest.format(elements, one, position))
        if not dialect.first_position:
            position = f"({position} + 1)"
        self._positions[element] = _Bound(dialect.cast(position, INT), [], depth + 1)
        as_document = dialect.element_document.format(one)
        self._documents[element] = self._name(f"{owner}__json", as_document, depth + 1)
        return Unnested(position, failed.sql)

    def read(self, name: str, path: Path, chain: Chain, is_key: bool = False) -> Value:
        return self._read(name, path, chain, is_key).value

    def compute(
        self,
        name: str,
        recipe: Recipe,
        inputs: Mapping[str, Path],
        then: Chain | None = None,
        is_key: bool = False,
        zone: str | None = None,
    ) -> Value:
        """`then` is what the recipe's text goes through. `zone` is that of its wall clocks."""
        chains = {alias: _as_wall_clock(chain) if zone else chain for alias, chain in recipe.inputs}
        read = [
            self._read(f"{name}__{alias}", inputs[alias], chain, is_key)
            for alias, chain in chains.items()
        ]
        owner = self._layers.owner(name)

        def fill(sql: str) -> str:
            return RECIPE_INPUT.sub(
                lambda input: read[int(input[1])].sql, sql.replace(OWNER, owner)
            )

        start = max((input.depth for input in read), default=0)
        failures = [failure for input in read for failure in input.failures]
        computed = self._add(recipe_template(self.dialect, recipe, zone), fill, start, failures)
        if then:
            text = self._name(f"{owner}__expr", computed.sql, computed.depth)
            text = structs.replace(text, failures=computed.failures)
            transformed = self._place(name, text_template(self.dialect, then), text)
            return structs.replace(transformed, given=text.sql).value
        texts = [input.given for input in read if input.given]
        given = self.dialect.joined(", ", texts) if texts else None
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
        kept = self._layers.identifier(name)
        if (line := f"{sql} AS {kept}") not in self._layers.at(0):
            self._layers.at(0).append(line)
        self._carried[kept] = _Bound(kept, [], 1)
        return kept

    def derive(self, name: str, kept: str, write: Callable[[str], str]) -> str:
        """Carries what `write` makes of a column that `keep` or `derive` gave."""
        name = f"{self._layers.owner(name)}__value"
        self._carried[name] = self._name(name, write(kept), self._carried[kept].depth)
        return name

    def conclude(self, name: str, sql: str) -> str:
        """Names an expression over any of the values."""
        return self._name(name, sql, LAST).sql

    def stages(self, prefix: str) -> list[Stage]:
        """Every value is valid over the last."""
        return self._layers.stages(prefix, self._relation_sql)

    def locate(self, column: str, as_json: bool) -> tuple[str, ColumnType]:
        """The column of `src` that holds a source's, and its type."""
        return column, self._types.get(column, ANY)

    def struct_in_lower_case(self, column: str) -> str:
        """As a document. NULL for a column of any other type, in which case counts."""
        return reading.struct_in_lower_case(self.dialect, f"src.{self.dialect.identifier(column)}")

    def is_number(self, column: str) -> str:
        """Whether its text is a number's, with a point whatever the source's habits are."""
        return reading.is_number(self.dialect, f"src.{self.dialect.identifier(column)}")

    def may_be_a_number(self, column: str) -> str | None:
        """The condition for a text like `1.234` of unknown type. None where types are known."""
        return None

    def _read(self, name: str, path: Path, chain: Chain, is_key: bool = False) -> _Bound:
        if not path.steps:
            value = self._from_column(name, path.column, chain, is_key)
            if chain.expects_decimal_comma and (is_unclear := self.may_be_a_number(path.column)):
                return self._failing(name, value, is_unclear)
            return value
        root, members = _root_of(path)
        if path.is_position:
            return self._positions[root]
        document = self._document(root)
        value = self._place(name, member_template(self.dialect, chain, members), document)
        if members and self._may_hold_a_struct(path):
            value.failures.append(self._is_miscased(path))
            value = structs.replace(value, depth=max(value.depth, self._lowered[root].depth))
        if value.depth < len(self._positions) * LEVEL:
            return self._settled(name, value)
        return value

    def _failing(self, name: str, value: _Bound, condition: str) -> _Bound:
        """Where the condition, which is over `src`, holds."""
        fails = self._name(f"{self._layers.owner(name)}__unclear", condition, 0).sql
        sql = case([(f"NOT {fails}", value.sql)])
        return structs.replace(value, sql=sql, failures=[*value.failures, fails])

    def _settled(self, name: str, value: _Bound) -> _Bound:
        """Or its document would be searched again for each element of a list."""
        owner, depth = self._layers.owner(name), value.depth
        named = self._name(f"{owner}__value", value.sql, depth)
        failed = self._name(f"{owner}__failed", any_of(value.failures) or "FALSE", depth)
        return _Bound(named.sql, [failed.sql], named.depth, value.given)

    def _document(self, root: Path) -> _Bound:
        if root not in self._documents:
            self._documents[root] = self._from_column(root.column, root.column, None)
        return self._documents[root]

    def _may_hold_a_struct(self, path: Path) -> bool:
        return self._types.get(path.column, ANY).family in ("any", "struct", "list", "map")

    def _is_miscased(self, path: Path) -> str:
        """Whether a path is there only in another case, which SQL ignores."""
        dialect, (root, members) = self.dialect, _root_of(path)
        steps = tuple(step.lower() if isinstance(step, str) else step for step in members)
        as_written = dialect.address(self._document(root).sql, members)
        in_any_case = dialect.address(self._in_lower_case(root).sql, steps)
        return reading.is_miscased(dialect, *as_written, *in_any_case)

    def _in_lower_case(self, root: Path) -> _Bound:
        if root in self._lowered:
            return self._lowered[root]
        dialect, owner = self.dialect, self._layers.owner(root.column)
        if root.steps:
            column, element = self._in_lower_case(Path(root.column)), self._documents[root]
            is_struct = self._name(f"{owner}__struct", f"{column.sql} IS NOT NULL", column.depth)
            json = reading.member_json(dialect, *dialect.address(element.sql, ()))
            text = self._name(f"{owner}__text", case([(is_struct.sql, json)]), element.depth)
            sql, depth = reading.in_lower_case(dialect, text.sql), text.depth
        else:
            sql, depth = self.struct_in_lower_case(root.column), 0
        self._lowered[root] = self._name(f"{owner}_lowered", sql, depth)
        return self._lowered[root]

    def _from_column(
        self, name: str, column: str, chain: Chain | None, is_key: bool = False
    ) -> _Bound:
        dialect = self.dialect
        is_number = self.is_number(column) if chain and chain.parses_a_number else None
        column, type = self.locate(column, as_json=chain is None or starts_as_json(chain))
        # A quoted name may need escaping as a macro's argument, so it cannot be filled in later.
        blank = INPUT if is_plain(column) else dialect.identifier(column)
        key_name = None
        if is_key and type.family in ("any", "float"):
            key_name = f"'{INPUT}'" if is_plain(column) else dialect.string(column)
        template = column_template(dialect, f"src.{blank}", type, chain, key_name, is_number)
        return self._place(name, template, _Bound(column, [], 0))

    def _name(self, name: str, sql: str, depth: int) -> _Bound:
        self._layers.at(depth).append(f"{sql} AS {name}")
        return _Bound(name, [], depth + 1)

    def _place(self, name: str, template: Template, input: _Bound) -> _Bound:
        owner = self._layers.owner(name)

        def fill(sql: str) -> str:
            return sql.replace(OWNER, owner).replace(INPUT, input.sql)

        return self._add(template, fill, input.depth, input.failures)

    def _add(
        self, template: Template, fill: Callable[[str], str], depth: int, failures: list[str]
    ) -> _Bound:
        """`depth` and `failures` are those of its inputs."""
        for lines in template.layers:
            layer = self._layers.at(depth)
            for line in lines:
                layer.append(fill(line))
            depth += 1
        failures = [*failures, *map(fill, template.failures)]
        return _Bound(fill(template.sql), failures, depth, template.given and fill(template.given))


def _as_wall_clock(chain: Chain) -> Chain:
    if chain.type != TIMESTAMP:
        return chain
    return structs.replace(chain, calls=(*chain.calls, WITHOUT_OFFSET))


def _root_of(path: Path) -> tuple[Path, Members]:
    """The column or the element that it starts from, and the way on from there."""
    root = path.element or Path(path.column)
    return root, path.steps[len(root.steps) :]
