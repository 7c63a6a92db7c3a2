"""The method table as an OpenRPC document."""

import msgspec

from winze_protocol.messages import JsonObject
from winze_protocol.methods import METHODS, NOTIFICATIONS, Method


def openrpc_document(version: str) -> JsonObject:
    types = [*(method.result for method in METHODS.values()), *NOTIFICATIONS.values()]
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip([*METHODS, *NOTIFICATIONS], schemas, strict=True))
    return {
        "openrpc": "1.3.2",
        "info": {"title": "winze", "version": version},
        "methods": [_describe(method, schema_of[name]) for name, method in METHODS.items()],
        "x-notifications": {name: schema_of[name] for name in NOTIFICATIONS},
        "components": {"schemas": components},
    }


def _describe(method: Method, result: JsonObject) -> JsonObject:
    return {
        "name": method.name,
        "summary": method.summary,
        "paramStructure": "by-name",
        "params": [
            {"name": p.name, "required": p.required, "schema": msgspec.json.schema(p.type)}
            for p in msgspec.structs.fields(method.params)
        ],
        "result": {"name": "result", "schema": result},
    }
