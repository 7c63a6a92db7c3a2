"""When each version of an element holds: for as long as its parent's versions have it unchanged."""

from winze_engine.model import names
from winze_engine.sql.entities.columns import ELEMENT, ELEMENT_DIGEST, ROW_NO
from winze_engine.sql.entities.history.versions import FROM, IS_REPEATED, TO, Versions
from winze_engine.sql.entities.parents import from_head
from winze_engine.sql.entities.staged import NextStage
from winze_engine.sql.query import Stage
from winze_engine.sql.text.layout import case, either, named

_PARENT_FROM = names.WORKING_PREFIX + "parent_from"
_PARENT_TO = names.WORKING_PREFIX + "parent_to"
_PARENT_IS_REPEATED = names.WORKING_PREFIX + "parent_is_repeated"
# The version before has the same fields, and held until this one began.
_CONTINUES = names.WORKING_PREFIX + "continues"


class ElementVersions(Versions):
    start = names.WORKING_PREFIX + "element_from"
    end = _PARENT_TO
    is_repeated = names.WORKING_PREFIX + "is_continued"

    def steps(self) -> list[NextStage]:
        *of_parents, last = super().steps()
        return [*of_parents, self.inherited, self.continued, self.joined, last]

    def inherited(self, previous: str) -> Stage:
        sources = {_PARENT_FROM: FROM, _PARENT_TO: TO, _PARENT_IS_REPEATED: IS_REPEATED}
        projections = [named(from_head(column), name) for name, column in sources.items()]
        comment = "An element holds while that version of its parent does."
        return Stage.of("inherited", comment, ["*", *projections], previous)

    def continued(self, previous: str) -> Stage:
        has_key = f"NOT ({self._order.parents.lacks_key})"
        conditions = [
            has_key,
            f"{ELEMENT_DIGEST} = {self._along(f'LAG({ELEMENT_DIGEST})')}",
            f"{_PARENT_FROM} = {self._along(f'LAG({_PARENT_TO})')}",
        ]
        continues = "COALESCE(" + "\n  AND ".join(conditions) + ", FALSE)"
        comment = "Which elements are as they were in the parent's version before."
        return Stage.of("continued", comment, ["*", named(continues, _CONTINUES)], previous)

    def joined(self, previous: str) -> Stage:
        own = case([(f"NOT {_CONTINUES}", _PARENT_FROM)])
        is_continued = f"COALESCE({self._along(f'LEAD({_CONTINUES})')}, FALSE)"
        projections = [
            named(self._along(f"MAX({own})", " ROWS UNBOUNDED PRECEDING"), self.start),
            named(f"{_PARENT_IS_REPEATED} OR {is_continued}", self.is_repeated),
        ]
        comment = "The last of such a run is published, with the start of the first."
        return Stage.of("joined", comment, ["*", *projections], previous)

    def _along(self, function: str, frame: str = "") -> str:
        """Over the versions of one key under one parent, the oldest first."""
        peers = [*map(self._context.id, self._pipeline.key_and_parent), names.SOURCE]
        peers.append(f"({either(self.is_no_version(_PARENT_IS_REPEATED))})")
        order = f"{_PARENT_FROM}, {self._among_equals()}"
        return f"{function} OVER (PARTITION BY {', '.join(peers)}\n  ORDER BY {order}{frame})"

    def _among_equals(self) -> str:
        return f"{super()._among_equals()}, {ROW_NO}, {ELEMENT}"
