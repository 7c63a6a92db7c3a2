"""The keys of a step's manifest, and of the document that wires steps into a model."""

from typing import Annotated, Literal

from msgspec import Meta

from winze_engine.syntax.specs.entities import ExpressionRuleSpec
from winze_engine.syntax.specs.shared import Classification, Constant, Spec

StepKind = Literal["python_model", "sql_model", "sql_macro"]


class InputSpec(Spec, frozen=True):
    grain: str | None = None
    requires: tuple[str, ...] = ()


class ProducedSpec(Spec, frozen=True):
    type: str
    required: bool = False
    description: str | None = None
    classification: Classification | None = None
    zone_in: Literal["UTC"] | None = None


class OutputSpec(Spec, frozen=True):
    key: tuple[str, ...]
    produces: dict[str, ProducedSpec]
    grain: str | None = None
    references: dict[str, str] = {}


class ParameterSpec(Spec, frozen=True):
    type: str
    default: str | None = None
    min: str | None = None
    max: str | None = None


class ManifestDocument(Spec, frozen=True):
    manifest_version: Literal[1]
    ref: str
    version: Annotated[int, Meta(ge=1)]
    kind: StepKind
    determinism: Literal["pure", "seeded"]
    runtime_lock: str
    lineage: str | None = None
    entrypoint: str | None = None
    body: str | None = None
    accepts: dict[str, str] = {}
    inputs: dict[str, InputSpec] = {}
    outputs: dict[str, OutputSpec] = {}
    parameters: dict[str, ParameterSpec] = {}


class StepSpec(Spec, frozen=True):
    use: str
    outputs: dict[str, str]
    id: str | None = None
    inputs: dict[str, str] = {}
    parameters: dict[str, Constant] = {}
    seed: int | None = None
    canonical: dict[str, dict[str, str]] = {}
    quality: tuple[ExpressionRuleSpec, ...] = ()
    applies_to: dict[str, str] = {}


class StepsDocument(Spec, frozen=True):
    steps_version: Literal[1]
    steps: tuple[StepSpec, ...] = ()
