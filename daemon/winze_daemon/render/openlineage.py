"""The graph as OpenLineage events.

They are run events, although nothing has run: that is the one kind which every catalog takes.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from uuid import uuid4

from winze_engine import with_pauses
from winze_engine.lineage.datasets import Dataset, Input
from winze_protocol.messages import JsonObject

_SPEC = "https://openlineage.io/spec"
_SUBTYPES = {
    **dict.fromkeys(("filter", "deletion", "dedupe", "rule", "version", "rows"), "FILTER"),
    **dict.fromkeys(("key", "date"), "GROUP_BY"),
    "join": "JOIN",
    "window": "WINDOW",
}


class Events:
    def __init__(self, datasets: Sequence[Dataset], namespace: str, version: str) -> None:
        self._datasets = {dataset.name: dataset for dataset in datasets}
        self._namespace, self._producer = namespace, f"urn:winze:{version}"

    def all(self) -> list[JsonObject]:
        """One for each table, but that a table which is only read comes with its readers'."""
        inputs = {name: _tables_read(dataset) for name, dataset in self._datasets.items()}
        read = {table for tables in inputs.values() for table in tables}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return [
            {
                "eventType": "COMPLETE",
                "eventTime": now,
                "producer": self._producer,
                "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
                "run": {"runId": str(uuid4())},
                "job": {"namespace": "winze", "name": name},
                "inputs": [self._dataset(table) for table in tables],
                "outputs": [self._dataset(name, **self._lineage(self._datasets[name]))],
            }
            for name, tables in with_pauses(list(inputs.items()))
            if tables or name not in read
        ]

    def _dataset(self, name: str, **facets: JsonObject) -> JsonObject:
        if known := self._datasets.get(name):
            fields = [{"name": f.name} | ({"type": f.type} if f.type else {}) for f in known.fields]
            facets["schema"] = self._facet("SchemaDatasetFacet", "1-1-1", fields=fields)
        return {"namespace": self._namespace, "name": name, "facets": facets}

    def _lineage(self, dataset: Dataset) -> dict[str, JsonObject]:
        fields = {f.name: self._input_fields(f.inputs) for f in dataset.fields}
        made = {name: {"inputFields": inputs} for name, inputs in fields.items() if inputs}
        whole = self._input_fields(dataset.inputs)
        facet = self._facet("ColumnLineageDatasetFacet", "1-2-0", fields=made, dataset=whole)
        return {"columnLineage": facet} if made or whole else {}

    def _input_fields(self, inputs: Iterable[Input]) -> list[JsonObject]:
        """A whole table is each of its columns, so that a catalog hides none of them."""
        ways: dict[tuple[str, str], list[JsonObject]] = {}
        for given in inputs:
            through = given.through or (None if given.column else "table")
            for column in [given.column] if given.column else self._columns(given.table):
                ways.setdefault((given.table, column), []).append(_transformation(through))
        return [
            {"namespace": self._namespace, "name": table, "field": column, "transformations": how}
            for (table, column), how in ways.items()
        ]

    def _columns(self, table: str) -> list[str]:
        known = self._datasets.get(table)
        return [field.name for field in known.fields] if known else []

    def _facet(self, name: str, version: str, **content: object) -> JsonObject:
        schema = f"{_SPEC}/facets/{version}/{name}.json#/$defs/{name}"
        return {"_producer": self._producer, "_schemaURL": schema, **content}


def _tables_read(dataset: Dataset) -> list[str]:
    inputs = [*dataset.inputs, *(given for field in dataset.fields for given in field.inputs)]
    return sorted({given.table for given in inputs} - {dataset.name})


def _transformation(through: str | None) -> JsonObject:
    if through is None:
        return {"type": "DIRECT"}
    subtype = {"subtype": _SUBTYPES[through]} if through in _SUBTYPES else {}
    return {"type": "INDIRECT", **subtype, "description": through}
