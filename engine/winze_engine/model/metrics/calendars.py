"""The catalog's table of days."""

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.resolving import Findings, resolver
from winze_engine.syntax.specs.metrics import (
    DateDimensionSpec,
)


@resolver("date_dimension")
def date_dimension(
    index: Index, name: str, spec: DateDimensionSpec, found: Findings
) -> DateDimensionSpec:
    found.attempt(found.here.at("name"), names.check_plain_name, name)
    if spec.start_year > spec.end_year:
        message = "the calendar ends before it starts"
        found.add("bad-value", message, "swap the two years", found.here.at("end_year"))
    return spec
