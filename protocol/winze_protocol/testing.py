"""The results of a model's tests."""

from typing import Literal

from msgspec import Struct

from winze_protocol.messages import Diagnostic, ModelParams, Span
from winze_protocol.previews import Cell


class TestParams(ModelParams, frozen=True):
    """With no `names`, every test. `cached` spares those that are as they were at a run."""

    names: list[str] = []
    cached: bool = False


class RenderTestParams(TestParams, frozen=True, kw_only=True):
    format: Literal["github", "junit"]


class Failure(Diagnostic, frozen=True):
    """Of a row that differs, is missing or is one too many, each side has the columns compared."""

    expected: dict[str, Cell] | None = None
    actual: dict[str, Cell] | None = None


class TestResult(Struct, frozen=True):
    """It has passed if it has no `failures`. `span` is that of its name."""

    name: str
    span: Span
    failures: list[Failure]


class Tested(Struct, frozen=True):
    tests: list[TestResult]
    failed: bool
