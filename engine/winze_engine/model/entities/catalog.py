"""The catalog: what a field means wherever it appears, and the ways to derive it."""

from msgspec import Struct

from winze_engine.diagnostics import Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.expressions.expressions import Recipe, check_recipe
from winze_engine.model.expressions.units import Unit, unit_of
from winze_engine.model.resolving import Findings, read_type, resolver
from winze_engine.model.values.denominations import read_currency_code
from winze_engine.model.values.types import Type, parse_type
from winze_engine.syntax.specs.metrics import CanonicalFieldSpec, RecipeSpec


class Derivation(Struct, frozen=True):
    """A recipe of the catalog, before it is fitted to the type of a field."""

    expr: str | None
    requires: tuple[str, ...]
    types: dict[str, Type]

    def fitted_to(self, type: Type) -> Recipe:
        return check_recipe(self.expr, self.requires, self.types, type)


class CanonicalField(Struct, frozen=True):
    name: str
    entity: str
    type: Type | None
    description: str | None
    unit: str | None
    tax_basis: str | None
    currency: str | None
    # None for a recipe with a mistake in it.
    recipes: dict[str, Derivation | None]

    @property
    def measured_in(self) -> Unit:
        return Unit(self.unit, self.tax_basis, self.currency)


@resolver("canonical_field")
def canonical_field(
    index: Index, name: str, spec: CanonicalFieldSpec, found: Findings
) -> CanonicalField:
    here = found.here
    type = found.attempt(here.at("type"), read_type, spec.type)
    if spec.currency is not None:
        found.attempt(here.at("currency"), read_currency_code, spec.currency)
    recipes: dict[str, Derivation | None] = {}
    for i, recipe in enumerate(spec.recipes):
        place = here.at("recipes", i)
        if recipe.id in recipes:
            first = here.at("recipes", [other.id for other in spec.recipes].index(recipe.id), "id")
            message = f"`{name}` has two recipes named `{recipe.id}`"
            related = [("first declared here", first)]
            found.add("duplicate-name", message, "rename one", place.at("id"), related)
        recipes[recipe.id] = _derivation(index, recipe, type, place, found) if type else None
    return CanonicalField(
        name,
        spec.entity,
        type,
        spec.description,
        spec.unit,
        spec.tax_basis,
        spec.currency,
        dict(sorted(recipes.items())),
    )


def _derivation(
    index: Index, spec: RecipeSpec, result: Type, place: Place, found: Findings
) -> Derivation | None:
    before = len(found.problems)
    requires = tuple(sorted(set(spec.requires)))
    # Specs and not resolved fields, because two recipes may require each other's field.
    canonical = {alias: s for alias in requires if (s := index.spec("canonical_field", alias))}
    types = {alias: type for alias, s in canonical.items() if (type := parse_type(s.type))}
    for alias, text in spec.types.items():
        if alias not in requires:
            message = f"`{alias}` is not an input of this recipe"
            found.add("unknown-field", message, suggest(alias, requires), place.key("types", alias))
        elif type := found.attempt(place.at("types", alias), read_type, text):
            types[alias] = type
    if len(grains := sorted({s.entity for s in canonical.values()})) > 1:
        message = (
            f"this recipe mixes the grains {listed(grains)}: the coarser value would be counted "
            "once for each finer row"
        )
        help = "derive it from fields of one entity"
        found.add("mixed-grain", message, help, place.at("requires"))
    derivation = Derivation(spec.expr, requires, dict(sorted(types.items())))
    if len(found.problems) > before:
        return None
    if recipe := found.attempt(place.at("expr"), derivation.fitted_to, result):
        units = {alias: Unit(s.unit, s.tax_basis, s.currency) for alias, s in canonical.items()}
        found.attempt(place.at("expr"), unit_of, recipe.expression.tree, units)
    return derivation if len(found.problems) == before else None
