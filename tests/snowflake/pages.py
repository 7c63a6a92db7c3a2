"""What Snowflake's documentation says, at docs.snowflake.com/en/sql-reference/.

Beside the pages of the functions, the dialect rests on `operators-arithmetic`, `functions-regexp`,
`data-type-conversion` and `date-time-input-output`.
"""

_OF_THEIR_OWN = """
abs array_compact array_construct array_construct_compact array_contains array_generate_range
array_position array_size array_sort array_to_string arrays_to_object cast chr coalesce collate
convert_timezone count dateadd datediff date_trunc dense_rank extract filter flatten get greatest_ignore_nulls
hash lag lead least_ignore_nulls left length lower lpad ltrim max md5 min nullif object_construct_keep_null
object_insert object_keys object_pick position reduce regexp_like regexp_replace regexp_substr
regexp_substr_all repeat replace reverse right round row_number rpad rtrim sign split_part
strtok_to_array sum to_char to_json to_variant transform translate trim trunc try_cast
try_parse_json try_to_date upper
"""
_SHARED = {
    "as": "as_array as_date as_double as_object as_timestamp_ltz as_timestamp_ntz as_timestamp_tz "
    "as_varchar",
    "substr": "substring",
    "system_typeof": "system$typeof",
    "try_to_timestamp": "try_to_timestamp_ntz try_to_timestamp_tz",
    "year": "dayofweekiso",
}
# Each function that winze writes, and the page that its use was checked against.
FUNCTIONS = {name.upper(): f"functions/{name}" for name in _OF_THEIR_OWN.split()} | {
    name.upper(): f"functions/{page}" for page, names in _SHARED.items() for name in names.split()
}

# From `reserved-keywords`, less those that only a SHOW command minds.
_RESERVED = """
all alter and any as between by case cast check column connect constraint create cross current
current_date current_time current_timestamp current_user delete distinct drop else exists false
following for from full grant group having ilike in increment inner insert intersect into is join
lateral left like localtime localtimestamp minus natural not null of on or order qualify regexp
revoke right rlike row rows sample select set some start table tablesample then to trigger true
try_cast union unique update using values when whenever where window with
"""
RESERVED = _RESERVED.split()
