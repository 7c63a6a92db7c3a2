"""Each engine's spelling of what whole tables need: lists, JSON objects and stopping a run."""

from msgspec import Struct


class Idioms(Struct, frozen=True):
    """Templates for `str.format`."""

    # A boolean expression that stops the statement, showing a message.
    stop: str
    text_list: str
    # Between a list and its comma-separated text.
    split: str
    join: str
    # From names and values in turn.
    json_object: str
    # None where the engine cannot tell.
    is_not_nfc: str | None
    has_grants: bool = False
    has_partitions: bool = False


IDIOMS = {
    "duckdb": Idioms(
        stop="CAST(ERROR({0}) AS BOOLEAN)",
        text_list="TEXT[]",
        split="CASE WHEN {0} = '' THEN CAST([] AS TEXT[]) ELSE STRING_SPLIT({0}, ',') END",
        join="ARRAY_TO_STRING({0}, ',')",
        json_object="JSON_OBJECT({0})",
        is_not_nfc="NFC_NORMALIZE({0}) <> {0}",
    ),
    "postgres": Idioms(
        # Plain SQL has no way to raise here, but a failed cast quotes its input.
        stop="CAST({0} AS BOOLEAN)",
        text_list="TEXT[]",
        split="STRING_TO_ARRAY({0}, ',')",
        join="ARRAY_TO_STRING({0}, ',')",
        json_object="JSONB_BUILD_OBJECT({0})",
        is_not_nfc="NORMALIZE({0}) <> {0}",
        has_grants=True,
    ),
    "spark": Idioms(
        stop="CAST(RAISE_ERROR({0}) AS BOOLEAN)",
        text_list="ARRAY<STRING>",
        split="ARRAY_REMOVE(SPLIT({0}, ','), '')",
        join="ARRAY_JOIN({0}, ',')",
        json_object="PARSE_JSON(TO_JSON(NAMED_STRUCT({0}), MAP('ignoreNullFields', 'false')))",
        is_not_nfc=None,
        has_partitions=True,
    ),
}
