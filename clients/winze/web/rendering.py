"""The templates. Everything that they print is escaped unless it is `Markup`."""

import json
from base64 import b64encode
from functools import partial
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from winze.web import selectors
from winze_selectors import Relation

STATIC = Path(__file__).with_name("static")

# A refused visitor may fetch nothing, so that page carries its style and script inside it.
STYLE = Markup((STATIC / "winze.css").read_text("utf-8"))
DOOR_SCRIPT = Markup((STATIC / "door.js").read_text("utf-8"))
STYLE_HASH, DOOR_SCRIPT_HASH = (
    "sha256-" + b64encode(sha256(text.encode()).digest()).decode() for text in (STYLE, DOOR_SCRIPT)
)

# What `model.list` calls each kind, and its heading.
KINDS = {
    "entities": "Entities",
    "sources": "Sources",
    "tables": "Tables",
    "steps": "Steps",
    "marts": "Marts",
    "rollups": "Rollups",
    "metrics": "Metrics",
    "exposures": "Exposures",
    "relationships": "Relationships",
    "tests": "Tests",
}


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _prose(message: str) -> Markup:
    """The daemon's messages put names in backticks."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(message)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _duration(hours: int) -> str:
    return _counted(hours, "hour") if hours % 24 else _counted(hours // 24, "day")


def _spaced(name: str) -> str:
    return name.replace("_", " ")


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    prose=_prose,
    counted=_counted,
    grouped="{:,}".format,
    duration=_duration,
    spaced=_spaced,
    json=partial(json.dumps, ensure_ascii=False),
)
_TEMPLATES.globals.update(
    selectors=selectors, address=selectors.address, Relation=Relation, KINDS=KINDS
)
