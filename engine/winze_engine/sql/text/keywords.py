"""Words that one of the databases, or sqlglot, does not read as a name unless quoted."""

_WORDS = """
account all alter analyse analyze and anti any array as asc asof assert_rows_modified asymmetric at
authorization between bigint binary bit boolean both by call case cast char character check
coalesce collate collation column columns concurrently connect connect_by_root connection
constraint contains create cross cube current current_catalog current_database current_date
current_path current_role current_schema current_time current_timestamp current_user database day
deallocate dec decimal declare default deferrable define delete desc describe distinct div do drop
else end enum escape except exclude execute exists extract false fetch filter float following for
force foreign freeze from full generated glob grant graph_table greatest group grouping grouping_id
groups gscluster hash having hour if ignore ilike in increment initially inner inout insert install
int integer intersect interval into is isnull issue join json_array json_exists json_object
json_query json_table json_value lambda lateral leading least left like limit list listagg
localtime localtimestamp lock lookup map match_condition match_recognize merge minus minute month
national natural nchar new no none normalize not notnull null nullable nullif nulls numeric object
of offset on only or order organization out outer over overlaps overlay partition partitioned_by
pivot pivot_longer pivot_wider placing position positional preceding precision prepare primary
proto qualify range real recursive references regexp respect returning revoke right rlike rollback
rollup row rows sample schema second select semi serdeproperties session_user set setof show
similar skip smallint some sql start struct substring summarize symmetric system_user table
tablesample then time timestamp to trailing treat trigger trim true try_cast unbounded uncache
union unique unknown unnest unpack unpivot update user using values varchar variadic varying
verbose view when whenever where window with within without xmlattributes xmlconcat xmlelement
xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable xor year
"""

KEYWORDS = frozenset(_WORDS.split())
