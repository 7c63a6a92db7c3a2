"""The SQL that shows what a model makes of its samples. Running it is left to the caller."""

from winze_engine.model.names import INGESTION_COLUMNS
from winze_engine.model.privacy import MASK
from winze_engine.model.values.paths import Members, Path
from winze_engine.preview.drafts import Seen, draft, entity_name, is_addressable
from winze_engine.preview.listings import Listing
from winze_engine.preview.questions import Question, Verdicts
from winze_engine.preview.samples import (
    Sample,
    as_declared,
    exact_document,
    exact_member,
    exact_text,
    json_address,
    nearest_path,
    quote_name,
    quote_text,
)
from winze_engine.preview.script import Probe, Script
from winze_engine.preview.versions import Version

__all__ = [
    "INGESTION_COLUMNS",
    "MASK",
    "Listing",
    "Members",
    "Path",
    "Probe",
    "Question",
    "Sample",
    "Script",
    "Seen",
    "Verdicts",
    "Version",
    "as_declared",
    "draft",
    "entity_name",
    "exact_document",
    "exact_member",
    "exact_text",
    "is_addressable",
    "json_address",
    "nearest_path",
    "quote_name",
    "quote_text",
]
