"""Words that DuckDB, PostgreSQL, Spark or sqlglot do not read as a name unless quoted."""

_WORDS = """
all alter analyse analyze and anti any array as asc asof asymmetric at authorization between bigint
binary bit boolean both by call case cast char character check coalesce collate collation column
columns concurrently connect_by_root constraint create cross cube current_catalog current_database
current_date current_path current_role current_schema current_time current_timestamp current_user
day dec decimal declare default deferrable desc describe distinct div do drop else end escape
except execute exists extract false fetch filter float for force foreign freeze from full generated
glob grant greatest group grouping grouping_id having hour if ilike in initially inner inout insert
install int integer intersect interval into is isnull join lambda lateral leading least left like
limit list localtime localtimestamp lock map minus minute month national natural nchar none
normalize not notnull null nullable nullif numeric object offset on only or order out outer over
overlaps overlay partitioned_by pivot pivot_longer pivot_wider placing position positional
precision primary qualify range real recursive references regexp returning revoke right rlike
rollback rollup row second select semi serdeproperties session_user setof show similar smallint
some sql struct substring summarize symmetric system_user table tablesample then time timestamp to
trailing treat trim true try_cast uncache union unique unknown unpack unpivot user using values
varchar variadic varying verbose when where window with within without xmlattributes xmlconcat
xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable xor year
"""

KEYWORDS = frozenset(_WORDS.split())
