"""A SQLMesh project, from its files. None of its code is run."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from posixpath import join, normpath

from msgspec import structs

from winze_engine.cancelling import checkpoint
from winze_engine.syntax.notice import NOTICE
from winze_engine.syntax.projects.nodes import Node, Project, Shortcoming
from winze_engine.syntax.projects.sqlmesh_names import ids_in, node_named
from winze_engine.syntax.yaml.positions import text_of
from winze_engine.syntax.yaml.tree import Unparsable, read_documents

_CONFIGS = ("config.yaml", "config.yml", "config.py")
_DIALECT = re.compile(r"""\bdialect["']?\s*[:=]\s*["']?(\w+)""")
_PYTHON_MODEL = re.compile(r"""@model\(\s*(?:name\s*=\s*)?["'](\w+(?:\.\w+)*)["']""")
_SETTING = ("sqlmesh", "project")


def is_sqlmesh_file(path: str) -> bool:
    file = PurePosixPath(path)
    if file.parts[0] == "models":
        return file.suffix in (".sql", ".py")
    is_external = file.parts[0] == "external_models" or file.stem == "external_models"
    return path in _CONFIGS or (is_external and file.suffix in (".yaml", ".yml"))


def read_sqlmesh(files: Mapping[str, bytes], folder: str) -> tuple[Project, list[Shortcoming]]:
    """`folder` is the project's, from the model's."""
    from winze_engine.syntax.projects.sqlmesh_models import read_model

    configs = (_DIALECT.search(text_of(files[name])) for name in _CONFIGS if name in files)
    dialect = next((found[1].lower() for found in configs if found), None)
    nodes, unread = [], []
    for path, data in sorted(files.items()):
        checkpoint()
        file, text = normpath(join(folder, path)), text_of(data)
        if path in _CONFIGS or NOTICE in text[:200]:
            continue
        if path.endswith(".py"):
            found = list(_python_models(text, file))
            unread += [file] if text.count("@model(") > len(found) else []
        elif not path.endswith(".sql"):
            found = list(_external_models(path, data, file))
        else:
            found = list(filter(None, [read_model(text, file, dialect)]))
            unread += [] if found else [file]
        nodes += found
    known = _with_undeclared_tables(nodes)
    project = Project(
        "sqlmesh", dialect, {id: _with_mentioned_parents(n) for id, n in known.items()}
    )
    return project, [_unread(file) for file in unread]


def _unread(file: str) -> Shortcoming:
    message = f"the graph lacks `{file}`, since the name of its model is not written out in it"
    return Shortcoming(_SETTING, message, "declare what it reads in a `.lineage` file")


def _python_models(text: str, file: str) -> Iterator[Node]:
    """Its parents are all the tables that it names, and not what it works out."""
    for name in _PYTHON_MODEL.findall(text):
        node = node_named(name.split("."), file, kind="model", why_no_sql="it is written in Python")
        yield structs.replace(node, mentions=ids_in(text), declares_parents="depends_on" in text)


def _external_models(path: str, data: bytes, file: str) -> Iterator[Node]:
    """A file that cannot be read is for SQLMesh to report."""
    entries: object = None
    with suppress(Unparsable):
        entries = next((document.root for document in read_documents(path, data)), None)
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(name := entry.get("name"), str):
            given = entry.get("columns")
            columns = {str(c): str(t) for c, t in given.items()} if isinstance(given, dict) else {}
            parts = [part.strip('"`') for part in name.split(".")]
            if all(parts):
                yield node_named(
                    parts, file, kind="source", columns=columns, has_all_columns=bool(columns)
                )


def _with_undeclared_tables(nodes: list[Node]) -> dict[str, Node]:
    """A table that only a model's SQL names is a source, in the first file that does so."""
    known = {node.id: node for node in sorted(nodes, key=lambda node: node.kind != "source")}
    for node in nodes:
        for parent in node.parents:
            if parent not in known:
                known[parent] = node_named(parent.split("."), node.file, kind="source")
    return known


def _with_mentioned_parents(node: Node) -> Node:
    """Only the model can tell which are tables, since winze's own are not among the nodes."""
    if not node.mentions:
        return node
    parents = {*node.parents, *node.mentions} - {node.id}
    return structs.replace(node, parents=tuple(sorted(parents)))
