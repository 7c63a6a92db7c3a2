"""Whose versions compete: a key's, or under `per` a parent's, with all its elements."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.sql.context import Context
from winze_engine.sql.entities.columns import IS_HEAD, ROW_NO
from winze_engine.sql.text.layout import case

# What the elements of one source's row share.
SIBLINGS = [names.SOURCE, ROW_NO]


def from_head(column: str) -> str:
    """For each of those, the column of the one that stands for them all."""
    return (
        f"FIRST_VALUE({column}) OVER (PARTITION BY {', '.join(SIBLINGS)} ORDER BY {IS_HEAD} DESC)"
    )


class Parents:
    """A row of a source without `each` is its own parent, and its key identifies that."""

    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self._key, self._per, self._id = pipeline.entity.key, pipeline.per, context.id
        self._listing = context.dialect.strings(m.source.name for m in pipeline.mappings if m.per)
        self._keys_may_move = pipeline.keys_may_move
        self._is_mixed = not all(reader.per for reader in pipeline.mappings)

    def is_element(self, source: str = names.SOURCE) -> str:
        """Only under `per`."""
        return f"{source} IN ({self._listing})" if self._is_mixed else "TRUE"

    @property
    def identity(self) -> list[str]:
        if not (self._per and self._is_mixed):
            return list(map(self._id, self._per or self._key))
        terms = []
        for name in dict.fromkeys((*self._key, *self._per)):
            if name not in self._key:
                terms.append(case([(self.is_element(), self._id(name))]))
            elif name not in self._per:
                terms.append(case([(f"NOT {self.is_element()}", self._id(name))]))
            else:
                terms.append(self._id(name))
        return terms

    @property
    def is_identified(self) -> str:
        if not (self._per and self._is_mixed):
            return self._has_all(self._per or self._key)
        return case([(self.is_element(), self._has_all(self._per))], self._has_all(self._key))

    @property
    def lacks_key(self) -> str:
        """An element needs its parent's too, or no later version could take it away."""
        lacks = [f"{self._id(part)} IS NULL" for part in self._key]
        if self._keys_may_move:
            lacks.append(f"NOT ({self.is_identified})")
        return " OR ".join(lacks)

    def _has_all(self, fields: tuple[str, ...]) -> str:
        return " AND ".join(f"{self._id(name)} IS NOT NULL" for name in fields)
