"""Plans, their forms for people and bots, and merges."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from winze_protocol.messages import ModelParams, Params
from winze_protocol.previews import Moves

Class = Literal["additive", "widening", "rename", "restating", "breaking"]


class Base(Params, frozen=True):
    """Either another folder or a Git ref."""

    path: str | None = None
    ref: str | None = None


class PlanParams(ModelParams, frozen=True):
    """Without `base`, everything is deployed for the first time. `data` runs the samples."""

    base: Base | None = None
    fail_on: Class | None = None
    data: bool = False
    reveal: bool = False


class RenderPlanParams(PlanParams, frozen=True, kw_only=True):
    format: Literal["text", "markdown", "github", "sarif"]


class RenderCheckParams(ModelParams, frozen=True):
    format: Literal["github", "sarif"]


class Anchor(Struct, frozen=True):
    path: str
    line: int
    column: int


class Change(Struct, frozen=True, omit_defaults=True):
    """With `removed`, the anchor is in the base."""

    id: str
    subject: str
    detail: str
    anchor: Anchor
    class_: Class = field(name="class")
    removed: bool = False


class Impact(Struct, frozen=True):
    object: str
    reason: str


class Exposure(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: str
    owner: str | None = None
    url: str | None = None
    removed: bool = False
    # Of one in the team's own project.
    selector: str | None = None


class Handwritten(Struct, frozen=True, omit_defaults=True):
    """A model, a metric or a dashboard of the team's own project that a change reaches."""

    object: str
    kind: str
    file: str
    owner: str | None = None


class Plan(Struct, frozen=True, omit_defaults=True):
    """`failed` says that a change is of the class `fail_on`, or worse."""

    changes: list[Change]
    backfill_scope: list[str]
    replay_scope: list[str]
    downstream_impact: list[Impact]
    version: int
    exposures: list[Exposure] = []
    handwritten: list[Handwritten] = []
    # Why it may lack some of those.
    warnings: list[str] = []
    failed: bool = False
    data: Moves | None = None


class Rendered(Struct, frozen=True):
    """`failed` is a plan's, or says that a check found an error or a test failed."""

    text: str
    failed: bool


class MergeParams(Params, frozen=True):
    """Three texts of one file. Its `path` tells its language."""

    path: str
    base: str
    ours: str
    theirs: str
    marker_size: Annotated[int, Meta(ge=1, le=1000)] = 7


class Merged(Struct, frozen=True):
    """`text` has markers around each conflict. It is null if the file is for a merge of lines."""

    text: str | None
    conflicts: list[str]


class RepositoryParams(Params, frozen=True):
    path: str


class YamlFiles(Struct, frozen=True):
    """Those that Git does not ignore, by their paths from the folder that was named."""

    specs: list[str]
    others: list[str]
