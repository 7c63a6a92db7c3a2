"""The columns of an entity's tables, and the working columns of its staged table."""

from collections.abc import Callable

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline, Rule
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.types import STRING, Type
from winze_engine.sql.context import Context
from winze_engine.sql.text.layout import case

# The first column whose cast failed, among those that stop the run. The second has the same for
# those in which a rule stops it. Unless the value is private, it follows `BEFORE_VALUE`.
FAILED_CAST = names.WORKING_PREFIX + "failed_cast"
UNREAD = names.WORKING_PREFIX + "unread"
BEFORE_VALUE = "="
# Comma-separated names.
FAILED_RULES = names.WORKING_PREFIX + "failed_rules"
# How many rows bronze held, counted in the statement that read them.
BRONZE_ROWS = names.WORKING_PREFIX + "bronze_rows"
# Whether any cast in the row failed.
HAS_FAILED_CAST = names.WORKING_PREFIX + "has_failed_cast"
# The redacted source row, where no id could find it again. The staged table keeps it for rejects.
RAW = names.WORKING_PREFIX + "raw"
# What its texts do not show, as in an archive.
RAW_NOTES = names.WORKING_PREFIX + "raw_notes"
IS_DELETION = names.WORKING_PREFIX + "is_deletion"
# Its loader marked it in place. The second says that the table keeps replaced versions too.
IS_MARKED = names.WORKING_PREFIX + "is_marked"
KEEPS_VERSIONS = names.WORKING_PREFIX + "keeps_versions"
IS_DUPLICATE = names.WORKING_PREFIX + "is_duplicate"

OUTCOME = names.WORKING_PREFIX + "outcome"
KEPT, REJECTED, DEDUPLICATED = "'kept'", "'rejected'", "'deduplicated'"
BLOCKED, DELETED = "'blocked'", "'deleted'"
# `where` was false, or it was NULL; the row stands for a list with no elements.
FILTERED, FILTERED_NULL, EMPTY = "'filtered'", "'filtered_null'", "'empty'"
SKIPS = (FILTERED, FILTERED_NULL, EMPTY)
# One of those, or NULL. Such a row is not judged, but it still takes an older version's place.
SKIP = names.WORKING_PREFIX + "skip"
# On such a row, what `FAILED_CAST` would say of the columns that give it that place.
UNORDERED = names.WORKING_PREFIX + "unordered"
# Tells a source's rows apart. The elements of one row share it, and one of them is its head.
ROW_NO = names.WORKING_PREFIX + "row_no"
IS_HEAD = names.WORKING_PREFIX + "is_head"
# An element's position in each list, with dots between.
ELEMENT = names.WORKING_PREFIX + "element"
# Equal for two of a source's rows that say the same. The second is that of one element.
DIGEST, ELEMENT_DIGEST = names.WORKING_PREFIX + "digest", names.WORKING_PREFIX + "element_digest"
# On a row that is published: whether no later version has taken its place.
IS_CURRENT = names.WORKING_PREFIX + "is_current"

# Stands where a column's name would, for a row of which that condition cannot be evaluated.
DELETED_WHEN = "deleted_when"


def value_columns(pipeline: Pipeline) -> dict[str, Type]:
    entity = pipeline.entity
    columns = {}
    for name in entity.fields:
        columns[name] = entity.type_of(name)
        if name in pipeline.direct:
            columns[name + names.DIRECT] = columns[name]
    return columns


def fired(rule: Rule, context: Context) -> str:
    """The working column that says whether a row breaks the rule."""
    return context.working(names.WORKING_PREFIX + "fired_" + rule.name)


def row_columns(pipeline: Pipeline) -> dict[str, Type]:
    """A row's values and where it came from."""
    ingestion = names.INGESTION_COLUMNS if pipeline.entity.reads_ingestion else {}
    return value_columns(pipeline) | {names.SOURCE: STRING} | ingestion


def stopping_casts(pipeline: Pipeline) -> list[str]:
    """The columns in which a failed cast stops the run, whatever the rules say."""
    entity = pipeline.entity
    columns = [c for c in pipeline.fallible if not pipeline.has_rules or c in entity.dedupe]
    always = [DELETED_WHEN] if pipeline.has_deletions else []
    if not pipeline.has_rules and has_skips(pipeline):
        always.append(SKIP)
    if entity.reads_ingestion:
        always.append(names.INGESTED_AT)
    return list(dict.fromkeys(columns + always))


def blocking_casts(pipeline: Pipeline) -> list[str]:
    """The other columns in which a failed cast stops the run, if a rule judges the row."""
    return [
        rule.subject.column
        for rule in pipeline.rules
        if isinstance(rule.subject, OnField) and rule.subject.rule.test == "coercible"
        if rule.on_fail == "fail" and rule.subject.column not in pipeline.entity.dedupe
    ]


def failed_column(cause: str, context: Context) -> str:
    """What stands before the value in `FAILED_CAST` or `UNREAD`."""
    return context.dialect.split_part.format(cause, f"'{BEFORE_VALUE}'", 1)


def keeps_raw(pipeline: Pipeline) -> bool:
    """An incremental entity finds a reject's raw row in the archive."""
    if pipeline.entity.is_incremental:
        return False
    sources = (reader.source for reader in pipeline.mappings)
    return pipeline.entity.quarantine is not None and any(s.may_lack_id for s in sources)


def has_marks(pipeline: Pipeline) -> bool:
    """Whether dedupe has to tell a deletion from a version that was marked when it was replaced."""
    sources = (reader.source for reader in pipeline.mappings)
    return pipeline.entity.picks_latest and any(source.keeps_versions for source in sources)


def per_source(pipeline: Pipeline, context: Context, sql: Callable[[Source], str]) -> str:
    """For each row, what `sql` gives for its source."""
    by_sql: dict[str, list[str]] = {}
    for reader in pipeline.mappings:
        by_sql.setdefault(sql(reader.source), []).append(reader.source.name)
    *others, (last, _) = by_sql.items()
    tests = [(f"{names.SOURCE} IN ({context.dialect.strings(of)})", given) for given, of in others]
    return case(tests, last) if tests else last


def may_repeat_a_key(pipeline: Pipeline) -> bool:
    """Dedupe makes a parent unique, and not the keys of its elements."""
    return bool(pipeline.per) or not pipeline.entity.dedupe


def has_skips(pipeline: Pipeline) -> bool:
    return pipeline.has_filters or pipeline.has_lists


def has_outcome(pipeline: Pipeline) -> bool:
    """Whether the staged table can hold rows that the entity will not."""
    is_judged = pipeline.has_rules or pipeline.entity.reads_ingestion
    return is_judged or pipeline.has_deletions or has_skips(pipeline)


def kept_only(pipeline: Pipeline) -> list[str]:
    return [f"{OUTCOME} = {KEPT}"] if has_outcome(pipeline) else []


def current_only(pipeline: Pipeline) -> list[str]:
    return kept_only(pipeline) + ([IS_CURRENT] if pipeline.entity.keeps_versions else [])
