"""Canonical JSON: one value, one sequence of bytes."""

import json


def canonical_json(value: object) -> bytes:
    text = json.dumps(
        value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False
    )
    # UTF-8 cannot hold a lone surrogate, and Python's escape for one is also JSON's.
    return text.encode("utf-8", "backslashreplace")
