"""The names by which the engine, the daemon and the clients refer to a model's objects."""

from winze_selectors.relations import (
    HELPER_SUFFIXES,
    LAYERS,
    MART_PREFIX,
    SUFFIXES,
    WAREHOUSE,
    Helper,
    Layer,
    Relation,
    in_graph,
)
from winze_selectors.selectors import (
    ENDS,
    IMPLYING,
    BadSelector,
    Named,
    Ref,
    Selector,
    escape,
    parse,
    parse_ref,
    table_of,
)

__all__ = [
    "ENDS",
    "HELPER_SUFFIXES",
    "IMPLYING",
    "LAYERS",
    "MART_PREFIX",
    "SUFFIXES",
    "WAREHOUSE",
    "BadSelector",
    "Helper",
    "Layer",
    "Named",
    "Ref",
    "Relation",
    "Selector",
    "escape",
    "in_graph",
    "parse",
    "parse_ref",
    "table_of",
]
