import json
import re
from pathlib import Path

import jsonschema

from winze_protocol import codes
from winze_protocol.methods import METHODS, NOTIFICATIONS
from winze_protocol.openrpc import openrpc_document

MANUAL = Path(__file__).parents[2] / "docs/rpc.md"


def test_the_manual_has_every_method_with_its_parameters():
    rows = dict(re.findall(r"^\| `([^`]+)` \|(.*?)\|", MANUAL.read_text(), re.MULTILINE))
    assert {*METHODS, *NOTIFICATIONS} <= rows.keys()
    for name, method in METHODS.items():
        named = set(re.findall(r"`(\w+)`", rows[name]))
        assert named == set(method.params.__struct_fields__) - {"model"}, name


def test_the_manual_has_every_error_code():
    documented = re.findall(r"^\| (-\d+) \|", MANUAL.read_text(), re.MULTILINE)
    assert set(map(int, documented)) == {v for k, v in vars(codes).items() if k.isupper()}


def test_the_openrpc_document_is_whole():
    document = openrpc_document("1.2.3")
    schemas = document["components"]["schemas"]
    assert [method["name"] for method in document["methods"]] == list(METHODS)
    references = re.findall(r'"\$ref": "([^"]+)"', json.dumps(document))
    assert set(references) == {f"#/components/schemas/{name}" for name in schemas}
    for schema in schemas.values():
        jsonschema.Draft7Validator.check_schema(schema)
