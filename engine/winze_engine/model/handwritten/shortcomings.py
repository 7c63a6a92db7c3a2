"""Why the graph may lack a part of the team's projects."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.handwritten.identities import projects_of
from winze_engine.model.handwritten.joined import joined
from winze_engine.syntax.projects.nodes import Shortcoming


@query
def shortcomings(index: Index) -> tuple[Shortcoming, ...]:
    return (*projects_of(index).shortcomings, *_without_parents(index))


def _without_parents(index: Index) -> list[Shortcoming]:
    """dbt lists each model's parents, but a SQLMesh macro can make a table's name."""
    has_sqlmesh = any(project.tool == "sqlmesh" for project in projects_of(index).read)
    if not (has_sqlmesh and (projects := joined(index))):
        return []
    help = "list the tables that it reads under `depends_on`, which may be empty"
    found = []
    for selector, table in projects.tables.items():
        node = table.node
        if not node or node.ref.target != "sqlmesh" or node.declares_parents or table.may_read:
            continue
        if why := projects.why_coarse(selector):
            message = f"no parent of `{node.id}` can be found in `{node.file}`: {why}"
            found.append(Shortcoming(("sqlmesh", "project"), message, help))
    return found
