"""The SQL that shows what a model makes of its samples. Running it is left to the caller."""

from winze_engine.model.privacy import MASK
from winze_engine.model.testing.given import STEP_OUTPUT, as_text
from winze_engine.model.values.paths import Members, Path
from winze_engine.preview.listings import Listing
from winze_engine.preview.paths import (
    exact_document,
    exact_member,
    exact_text,
    json_address,
    nearest_path,
)
from winze_engine.preview.questions import Inquiry, Question
from winze_engine.preview.rehearsals import LocatedRehearsal, Query, Rehearsal
from winze_engine.preview.samples import Sample, Stored, as_stored, by_table, quote_name, quote_text
from winze_engine.preview.script import Probe, Script
from winze_engine.preview.verdicts import Verdicts
from winze_engine.preview.versions import Case, Version

__all__ = [
    "MASK",
    "STEP_OUTPUT",
    "Case",
    "Inquiry",
    "Listing",
    "LocatedRehearsal",
    "Members",
    "Path",
    "Probe",
    "Query",
    "Question",
    "Rehearsal",
    "Sample",
    "Script",
    "Stored",
    "Verdicts",
    "Version",
    "as_stored",
    "as_text",
    "by_table",
    "exact_document",
    "exact_member",
    "exact_text",
    "json_address",
    "nearest_path",
    "quote_name",
    "quote_text",
]
