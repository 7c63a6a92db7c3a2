"""The keys of a document of tests."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from winze_engine.syntax.specs.shared import Spec

# Data: text as it was typed, NULL, or a list or a map of those.
Data = Annotated[Any, Meta(extra={"is_data": True})]
# By source, its rows.
LoadSpec = dict[str, tuple[dict[str, Data], ...]]


class TestSpec(Spec, frozen=True):
    given: LoadSpec | tuple[LoadSpec, ...]
    expect: dict[str, Data] = {}
    stops_at: str | None = None
    description: str | None = None


class TestsDocument(Spec, frozen=True):
    tests_version: Literal[1]
    tests: dict[str, TestSpec]
