"""The working columns of an incremental entity's mapped and staged tables."""

from winze_engine.model.names import WORKING_PREFIX

# The runtimes know these two: see `Patch`.
BUILD, PATCH = WORKING_PREFIX + "build", WORKING_PREFIX + "patch"
# The key, or under `per` the parent's, as one text that is never NULL. Rows that share it are
# judged together.
KEY = WORKING_PREFIX + "key"

# The run that archived the row, counted from 1. The others came before any.
BATCH = WORKING_PREFIX + "batch"
OPENING_BATCH, RECOVERED_BATCH, RESOLVED_BATCH = "0", "-1", "-2"
ARCHIVED_AT = WORKING_PREFIX + "archived_at"
# The run that found the row gone from its source, if one said so.
LEFT_IN, LEFT_AT = WORKING_PREFIX + "left_in", WORKING_PREFIX + "left_at"
# The end that an opening row had in a table of versions.
ENDED_AT = WORKING_PREFIX + "ended_at"
# The first batch that had a row just like it.
FIRST_IN = WORKING_PREFIX + "first_in"
# The last batch of its source that has had a say in the row.
SEEN = WORKING_PREFIX + "seen"
# Counts the runs that wrote mapped rows with converted amounts. NULL in any other row.
REVISION = WORKING_PREFIX + "revision"

# A column that the mapping reads and the archived row never had.
LACKS = WORKING_PREFIX + "lacks"
# Stands before that column's name if it is a key, and a float that may have lost digits.
INEXACT_MARK = "~"
LACKS_INGESTION = WORKING_PREFIX + "lacks_ingestion"
# Something that stops the run also leaves the row's key or its place among its versions unknown.
IS_UNPLACED = WORKING_PREFIX + "is_unplaced"
# What tells a key's versions apart in a table that keeps them.
VERSION_ID = WORKING_PREFIX + "version_id"

# The source has put another row in its very place, so it is no version at all.
IS_CORRECTED = WORKING_PREFIX + "is_corrected"
# Its loader has not marked it since.
STANDS = WORKING_PREFIX + "stands"
# Among its key's versions, with 1 for the latest.
PLACE = WORKING_PREFIX + "place"
# Only chance sets it apart from the latest row. The second says that it has other values.
IS_TOP, DIFFERS = WORKING_PREFIX + "is_top", WORKING_PREFIX + "differs"
IS_LATEST = WORKING_PREFIX + "is_latest"
# Nothing says which of two rows of the source is the latest.
IS_TIED = WORKING_PREFIX + "is_tied"
# Two rows would be published with its key.
IS_TWICE = WORKING_PREFIX + "is_twice"
# Its key has been under another parent too, so the two are always judged together.
HAS_MOVED = WORKING_PREFIX + "has_moved"
# Whether it, or another element of its parent, stops the run even if it is not the latest.
WOULD_STOP = WORKING_PREFIX + "would_stop"
COLLIDES = WORKING_PREFIX + "collides"

# The row's source. An opening row may not say, and takes that of its key's other rows, if any.
CAME_FROM = WORKING_PREFIX + "came_from"
NO_SOURCE = "'(opening)'"
