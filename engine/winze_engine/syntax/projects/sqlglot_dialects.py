"""Imported on first use: sqlglot is slow to load."""

from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.dialects.dialect import Dialect


def dialect_named(name: str | None) -> Dialect:
    """Plain SQL for one that sqlglot does not have."""
    return Dialect.get_or_raise(name if name in DIALECT_MODULE_NAMES else None)
