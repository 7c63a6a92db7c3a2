"""What to ask once a script has run: an object's rows, and what became of an entity's sources."""

from collections.abc import Sequence

from msgspec import Struct, structs

from winze_engine.checks.questions import cautions_about
from winze_engine.diagnostics import BadRequest, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.asking.asked import Plan
from winze_engine.model.pipelines import pipeline
from winze_engine.model.steps.steps import find_entity
from winze_engine.preview.listings import (
    Listing,
    answer_listing,
    listing_of,
)
from winze_engine.preview.script import Script, ScriptWriter
from winze_engine.preview.verdicts import Verdicts, verdicts_of
from winze_engine.sql.asking.answers import order_by

_KINDS = ("entity", "mart", "rollup", "metric")


class Question(Struct, frozen=True):
    kind: str
    name: str
    script: Script
    listing: Listing
    verdicts: Verdicts | None = None


class Inquiry(Struct, frozen=True):
    """A question to metrics."""

    script: Script
    listing: Listing
    order_by: str
    cautions: list[str]


def inquiry(writer: ScriptWriter, plan: Plan) -> Inquiry:
    listing = answer_listing(writer, plan)
    order = order_by(structs.replace(plan, masked=listing.private), writer)
    return Inquiry(writer.script, listing, order, cautions_about(writer.index, plan))


def question(writer: ScriptWriter, selector: str, by: Sequence[str]) -> Question:
    kind, name = object_named(writer.index, selector, _KINDS)
    if by and kind != "metric":
        raise BadRequest(f"only a metric is shown by a dimension, and `{name}` is not one")
    listing = listing_of(writer, kind, name, by)
    built = pipeline(writer.index, name) if kind == "entity" else None
    verdicts = verdicts_of(writer, built) if built else None
    return Question(kind, name, writer.script, listing, verdicts)


def object_named(index: Index, selector: str, among: Sequence[str]) -> tuple[str, str]:
    """Its kind, which is one of those, and its name."""
    wanted, _, name = selector.replace(":", "/").rpartition("/")
    kinds = [
        kind
        for kind in among
        if wanted in ("", kind)
        and (find_entity(index, name) if kind == "entity" else index.specs(kind, name))
    ]
    if not kinds:
        known = [other for kind in among for _, other in index.linked("kind", kind)]
        noun = "entity, mart or metric" if "metric" in among else "entity or mart"
        raise BadRequest(f"there is no {noun} `{selector}`: {suggest(name, known)}")
    if len(kinds) > 1:
        choices = " or ".join(f"`{kind}/{name}`" for kind in kinds)
        raise BadRequest(f"`{name}` names more than one thing: write {choices}")
    return kinds[0], name
