"""The method table as an OpenRPC document."""

from typing import Any

import msgspec

from winze_protocol.messages import JsonObject
from winze_protocol.methods import METHODS, NOTIFICATIONS, Method


def openrpc_document(version: str) -> JsonObject:
    types: dict[object, Any] = {name: method.result for name, method in METHODS.items()}
    types.update(NOTIFICATIONS.items())
    for name, method in METHODS.items():
        types |= {(name, p.name): p.type for p in msgspec.structs.fields(method.params)}
    schemas, components = msgspec.json.schema_components(
        types.values(), ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(types, schemas, strict=True))
    return {
        "openrpc": "1.3.2",
        "info": {"title": "winze", "version": version},
        "methods": [_describe(method, schema_of) for method in METHODS.values()],
        "x-notifications": {name: schema_of[name] for name in NOTIFICATIONS},
        "components": {"schemas": components},
    }


def _describe(method: Method, schema_of: dict[object, JsonObject]) -> JsonObject:
    return {
        "name": method.name,
        "summary": method.summary,
        "paramStructure": "by-name",
        "params": [
            {"name": p.name, "required": p.required, "schema": schema_of[method.name, p.name]}
            for p in msgspec.structs.fields(method.params)
        ],
        "result": {"name": "result", "schema": schema_of[method.name]},
    }
