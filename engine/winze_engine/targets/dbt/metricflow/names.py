"""Which names MetricFlow takes. One that it refuses would stop dbt from parsing the project."""

import re

from winze_engine.incremental.index import Index
from winze_engine.sql.dialects import Dialect
from winze_engine.targets.dbt.host import semantic_names
from winze_engine.targets.semantic.readings import HELPER_PREFIX, LeftOut

_NAME = re.compile(r"[a-z](?:(?!__)[a-z0-9_])*[a-z0-9]")
_RESERVED = {
    *("nanosecond", "microsecond", "millisecond", "second", "minute", "hour", "day", "week"),
    *("month", "quarter", "year", "metric_time", "mf_internal_uuid"),
    *("and", "as", "create", "distinct", "for", "from", "full", "having", "in", "inner", "into"),
    *("is", "join", "left", "like", "natural", "not", "null", "on", "or", "right", "select"),
    *("union", "using", "where", "with"),
}
# What MetricFlow may add to a name, in the columns of its own SQL.
_ROOM = len("__extract_quarter")


def check_name(name: str, dialect: Dialect, prefix: str = "") -> None:
    """`prefix` is what a question writes before it."""
    if not _NAME.fullmatch(name):
        reason = (
            f"`{name}` is not two or more lower-case letters and digits, with single `_` between"
        )
        raise LeftOut(reason, "rename it")
    if name in _RESERVED or name.startswith(HELPER_PREFIX):
        raise LeftOut(f"the name `{name}` is reserved there", "rename it")
    if dialect.max_name_bytes and len(prefix + name) + _ROOM > dialect.max_name_bytes:
        raise LeftOut(f"{dialect.name} would cut `{prefix}{name}` short", "use a shorter name")


def check_is_free(index: Index, name: str, *kinds: str) -> None:
    for kind in kinds:
        if (kind, name) in semantic_names(index):
            reason = f"your dbt project has the name `{name}` already, for a {kind}"
            raise LeftOut(reason, "rename one of the two")
