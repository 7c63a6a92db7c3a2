"""The tables that winze reads and builds, by what they are and wherever they are stored."""

from typing import Literal

from msgspec import Struct

from winze_selectors.selectors import ENDS, Named, Ref, Selector, escape

WAREHOUSE = "warehouse"

Layer = Literal["bronze", "silver", "gold", "archive"]
Helper = Literal[
    "staged", "reject", "ledger", "arrivals", "mapped", "found", "opening", "selfcheck"
]
Role = Literal["source", "entity", "mart", "calendar"] | Helper

# Those that lineage shows.
LAYERS: tuple[Layer, ...] = ("bronze", "silver", "gold")
# What a helper table adds to the name of its owner.
SUFFIXES = {role: f"__{role}" for role in ("staged", "reject", "ledger", "selfcheck")}
# Those of an archive's tables, which leave such names free for an entity.
HELPER_SUFFIXES = SUFFIXES | {
    role: f"__{role}" for role in ("arrivals", "mapped", "found", "opening")
}
# The helper tables that hold rows as they were delivered.
_RAW_HELPERS = ("ledger", "arrivals", "found")
MART_PREFIX = "mart_"


class Relation(Struct, frozen=True, order=True, cache_hash=True):
    layer: Layer
    # The source, mapping, entity, mart or calendar whose table it is.
    owner: str
    role: Role

    @staticmethod
    def source(name: str) -> "Relation":
        return Relation("bronze", name, "source")

    @staticmethod
    def entity(name: str) -> "Relation":
        return Relation("silver", name, "entity")

    @staticmethod
    def helper(owner: str, role: Helper) -> "Relation":
        return Relation("archive" if role in _RAW_HELPERS else "silver", owner, role)

    @staticmethod
    def mart(name: str) -> "Relation":
        return Relation("gold", name, "mart")

    @staticmethod
    def calendar(name: str) -> "Relation":
        return Relation("gold", name, "calendar")

    @staticmethod
    def of(ref: Ref) -> "Relation | None":
        """Going by its name alone. None for what is in no layer of this model's warehouse."""
        if not ref.is_local or ref.target != WAREHOUSE:
            return None
        match ref.schema:
            case "bronze":
                return Relation.source(ref.table)
            case "silver" if ref.table.endswith(SUFFIXES["reject"]):
                return Relation.helper(ref.table.removesuffix(SUFFIXES["reject"]), "reject")
            case "silver":
                return Relation.entity(ref.table)
            case "gold" if ref.table.startswith(MART_PREFIX):
                return Relation.mart(ref.table.removeprefix(MART_PREFIX))
            case "gold":
                return Relation.calendar(ref.table)
        return None

    def __str__(self) -> str:
        return f"{self.layer}.{self.name}"

    @property
    def name(self) -> str:
        if self.role == "mart":
            return MART_PREFIX + self.owner
        owner = self.owner.replace(".", "__") if self.role == "mapped" else self.owner
        return owner + HELPER_SUFFIXES.get(self.role, "")

    @property
    def is_helper(self) -> bool:
        return self.role in HELPER_SUFFIXES

    @property
    def is_source(self) -> bool:
        return self.role == "source"

    @property
    def ref(self) -> Ref:
        return Ref(WAREHOUSE, self.layer, self.name)

    @property
    def selector(self) -> str:
        return f"table:{WAREHOUSE}.{self.layer}.{escape(self.name)}"

    def column(self, name: str) -> str:
        """The selector of one of its columns."""
        return f"column:{WAREHOUSE}.{self.layer}.{escape(self.name)}.{escape(name)}"


def in_graph(selector: Selector) -> str | None:
    """What lineage calls the object. None if it is not in the graph."""
    match selector:
        case Ref():
            return str(selector)
        case Named(kind) if kind in ENDS:
            return selector.as_end
        case Named("source", name):
            return Relation.source(name).selector
        case Named("entity", name):
            return Relation.entity(name).selector
        case Named("mart" | "rollup", name):
            return Relation.mart(name).selector
        case Named("field", name):
            entity, _, field = name.partition(".")
            return Relation.entity(entity).column(field)
    return None
