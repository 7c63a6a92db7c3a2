"""`winze export --format openlineage`, read by the classes that OpenLineage generates from its schema."""

import json

from openlineage.client import event_v2 as events
from openlineage.client.facet_v2 import column_lineage_dataset as lineage
from openlineage.client.facet_v2 import schema_dataset as schema

from tests.engine.test_plan import MODEL
from tests.handwritten.manifests import SETTINGS, manifest_of
from tests.handwritten.test_projects import ORDER
from winze.cli import main


def exported(folder, capsys, *options):
    assert main(["export", str(folder), "--format", "openlineage", "--no-daemon", *options]) == 0
    found = json.loads(capsys.readouterr().out)
    for event in found:
        assert_valid(event)
    return {event["job"]["name"]: event for event in found}


def assert_valid(event):
    """Each class refuses a key that the schema lacks, and the lack of one that it requires."""

    def input_field(given):
        how = [lineage.Transformation(**one) for one in given["transformations"]]
        return lineage.InputField(**given | {"transformations": how})

    def facet(name, given):
        content = {
            key: value for key, value in given.items() if key not in ("_producer", "_schemaURL")
        }
        assert given["_producer"] == event["producer"]
        if name == "schema":
            return schema.SchemaDatasetFacet(
                [schema.SchemaDatasetFacetFields(**f) for f in content["fields"]]
            )
        assert given["_schemaURL"] == lineage.ColumnLineageDatasetFacet._get_schema()
        fields = {
            n: lineage.Fields([*map(input_field, f["inputFields"])])
            for n, f in content["fields"].items()
        }
        return lineage.ColumnLineageDatasetFacet(fields, [*map(input_field, content["dataset"])])

    def dataset(kind, given):
        return kind(
            **given | {"facets": {name: facet(name, f) for name, f in given["facets"].items()}}
        )

    built = events.RunEvent(
        eventType=events.RunState(event["eventType"]),
        eventTime=event["eventTime"],
        producer=event["producer"],
        run=events.Run(**event["run"]),
        job=events.Job(**event["job"]),
        inputs=[dataset(events.InputDataset, given) for given in event["inputs"]],
        outputs=[dataset(events.OutputDataset, given) for given in event["outputs"]],
    )
    assert built.schemaURL == event["schemaURL"]


def test_a_table_has_its_schema_and_its_columns_lineage(write, capsys):
    models = {
        "big": 'SELECT total * 2 AS twice FROM silver."order" WHERE id > 1',
        "unclear": "SELECT COLUMNS(*) FROM main.big",
    }
    files = {
        "winze.yaml": SETTINGS,
        "order.yaml": ORDER,
        "target/manifest.json": manifest_of(models),
    }
    found = exported(write(files), capsys, "--namespace", "postgres://db:5432")
    assert found.keys() == {"silver.order", "dw.main.big", "dw.main.unclear"}
    [order], [big] = found["dw.main.big"]["inputs"], found["dw.main.big"]["outputs"]
    assert {"name": "total", "type": "decimal(10,2)"} in order["facets"]["schema"]["fields"]
    of_order, columns = (
        {"namespace": "postgres://db:5432", "name": "silver.order"},
        big["facets"]["columnLineage"],
    )
    assert columns["fields"] == {
        "twice": {
            "inputFields": [of_order | {"field": "total", "transformations": [{"type": "DIRECT"}]}]
        }
    }
    filtering = {"type": "INDIRECT", "subtype": "FILTER", "description": "filter"}
    assert columns["dataset"] == [of_order | {"field": "id", "transformations": [filtering]}]
    [coarse] = found["dw.main.unclear"]["outputs"][0]["facets"]["columnLineage"]["dataset"]
    assert (coarse["field"], coarse["transformations"][0]["description"]) == ("twice", "coarse")


def test_every_field_that_is_read_is_in_the_schema_of_an_input(write, capsys):
    found = exported(write({"model.yaml": MODEL}), capsys)
    assert {"core.orders", "reports.sales", "gold.mart_daily"} <= found.keys()
    for name, event in found.items():
        datasets = [*event["inputs"], *event["outputs"]]
        known = {(d["name"], f["name"]) for d in datasets for f in d["facets"]["schema"]["fields"]}
        columns = event["outputs"][0]["facets"].get("columnLineage", {"fields": {}, "dataset": []})
        read = [
            *columns["dataset"],
            *(i for f in columns["fields"].values() for i in f["inputFields"]),
        ]
        assert {(given["name"], given["field"]) for given in read} <= known, name
