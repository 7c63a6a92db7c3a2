"""Lets roles read a model on PostgreSQL.

SQLMesh's own `grants` leaves out the schema, without which a role can read nothing, and loses the
quotes of a role such as `bi-readers` when it compares them with what is granted already.
"""

from sqlglot import exp
from sqlmesh import macro


@macro(metadata_only=True)
def winze_grant(evaluator, name: str, *roles: str):
    """Leaves just these roles able to read what people query."""
    if evaluator.runtime_stage not in ("creating", "evaluating", "promoting"):
        return
    model, table = (exp.to_table(text, dialect="postgres") for text in (name, evaluator.this_model))
    # That is a view, unless the project keeps production in plain tables.
    is_plain_table = (table.db, table.name) == (model.db, model.name)
    if evaluator.runtime_stage != "promoting" and not is_plain_table:
        return
    adapter = evaluator.engine_adapter
    schema = quoted(table.db)
    target = f"{schema}.{quoted(table.name)}"
    for (role,) in adapter.fetchall(readers_of(table)):
        if role not in roles:
            adapter.execute(f"REVOKE SELECT ON {target} FROM {quoted(role)}")
    if listed := ", ".join(map(quoted, roles)):
        adapter.execute(f"GRANT SELECT ON {target} TO {listed}")
        # Two grants on one schema at once would fail, so models take turns.
        adapter.execute(
            "SELECT PG_ADVISORY_XACT_LOCK(HASHTEXT('winze grants')); "
            f"GRANT USAGE ON SCHEMA {schema} TO {listed}"
        )
    return


def quoted(name):
    return exp.to_identifier(name, quoted=True).sql("postgres")


def readers_of(table):
    return (
        exp.select("CASE grantee WHEN 'PUBLIC' THEN 'public' ELSE grantee END")
        .from_("information_schema.table_privileges")
        .where("privilege_type = 'SELECT' AND grantor = CURRENT_USER AND grantee <> grantor")
        .where(exp.column("table_schema").eq(table.db), exp.column("table_name").eq(table.name))
    )
