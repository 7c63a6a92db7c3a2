"""YAML for other tools to read. Every text is quoted, so none turns into a boolean or a comment."""

import json
import re
from typing import Any

# JSON leaves these bare, and YAML would refuse them or read them as line ends.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def dump(value: dict[str, Any]) -> str:
    """An entry whose value is None is left out."""
    return "\n".join(_map_lines(value)) + "\n"


def _map_lines(entries: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in entries.items():
        if value is None:
            continue
        if isinstance(value, dict) and value:
            lines += [f"{key}:", *("  " + line for line in _map_lines(value))]
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            lines.append(f"{key}:")
            for item in value:
                first, *rest = _map_lines(item)
                lines += ["  - " + first, *("    " + line for line in rest)]
        else:
            lines.append(f"{key}: {_flow(value)}")
    return lines


def _flow(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def without_jinja(text: str) -> str:
    """Text that comes out of a Jinja template as it went in."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)
