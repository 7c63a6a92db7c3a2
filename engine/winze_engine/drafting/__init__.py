"""First drafts of sources, entities and mappings, from what is known of a team's tables."""

from winze_engine.drafting.catalogs import Catalog, database_table, sqlmesh_catalog
from winze_engine.drafting.dbt_sources import dbt_catalog
from winze_engine.drafting.drafter import Drafter
from winze_engine.drafting.names import entity_name
from winze_engine.drafting.tables import ELEMENT, Draft, Seen, Table, is_addressable

__all__ = [
    "ELEMENT",
    "Catalog",
    "Draft",
    "Drafter",
    "Seen",
    "Table",
    "database_table",
    "dbt_catalog",
    "entity_name",
    "is_addressable",
    "sqlmesh_catalog",
]
