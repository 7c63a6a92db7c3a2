"""How the pages label objects and link to them. The daemon judges whether one exists."""

from urllib.parse import urlencode

from winze.connection import Json
from winze_selectors import (
    IMPLYING,
    TOOLS,
    BadSelector,
    Named,
    Ref,
    Relation,
    Selector,
    in_graph,
    parse,
)


def address(path: str, /, **query: object) -> str:
    """Names go in the query, where `/` and `..` mean nothing."""
    given = {key: value for key, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True, safe=':/')}" if given else path


def read(selector: str) -> Selector:
    """What was typed into a form is shown again, whatever it is."""
    try:
        return parse(selector)
    except BadSelector:
        return Named("", selector)


def page_of(selector: str) -> str:
    match read(selector):
        case Named("field", name):
            entity, _, field = name.partition(".")
            return f"{page_of(f'entity/{entity}')}#field-{field}"
    return address("/object", selector=selector)


def page_of_match(match: Json) -> str | None:
    """A field is shown among its entity's. A manifest or a template has no page."""
    if match["kind"] == "field":
        return page_of(f"field/{match['container']}.{match['name']}")
    return None if match["kind"] in ("manifest", "template") else page_of(match["selector"])


def unresolved(mapping: Json) -> dict[str, str]:
    """What is wrong with a declared mapping's target and sources, by their selectors."""
    ends = {f"inputs.{n}": given["source"] for n, given in enumerate(mapping.get("inputs", ()))}
    ends["target"] = mapping.get("target")
    mistakes = mapping.get("mistakes", ())
    return {ends[one["field"]]: one["message"] for one in mistakes if ends.get(one["field"])}


def without_origin(selector: str) -> str:
    found = read(selector)
    return str(found.local) if isinstance(found, Ref) else selector


def provenance(selector: str) -> str | None:
    match read(selector):
        case Ref(library=str(alias)):
            return f"library {alias}"
        case Ref(model=str(path)):
            return f"sibling {path}"
    return None


def builder_of(table: str) -> str | None:
    """The source, entity or mart that a table would come from, going by its name."""
    found = read(table)
    relation = Relation.of(found) if isinstance(found, Ref) else None
    if relation and relation.role in ("source", "entity", "mart"):
        return str(Named(relation.role, relation.owner))
    return None


def lineage_root(selector: str) -> str | None:
    """What lineage calls an object, if a query can start from it."""
    return in_graph(read(selector))


def declaration_of_edge(name: str) -> str:
    """The edges of anything but a mapping are named by its selector."""
    if name.partition("/")[0] in TOOLS:
        return f"table:{name.replace('/', '.', 1)}"
    return name if name.startswith(tuple(f"{kind}/" for kind in IMPLYING)) else f"mapping/{name}"
