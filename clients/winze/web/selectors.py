"""Reading selectors, to label objects and link to them. The daemon judges whether one is valid."""

import re
from urllib.parse import unquote, urlencode

_EXTERNAL = re.compile(r"(library|model):([^:]+):")
_COLUMN = re.compile(r"((?:(?:library|model):[^:]+:)?)column:(.*)\.[^.]*", re.DOTALL)
_BUILT = re.compile(r"table:warehouse\.(?:silver\.(\w+)|gold\.mart_(\w+))")


def address(path: str, /, **query: object) -> str:
    """Names go in the query, where `/` and `..` mean nothing."""
    given = {key: value for key, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, safe=':/')}" if given else path


def page_of(selector: str) -> str:
    if selector.startswith("field/"):
        entity, _, field = selector.removeprefix("field/").partition(".")
        return f"{page_of(f'entity/{entity}')}#field-{field}"
    return address("/object", selector=selector)


def kind_of(selector: str) -> str:
    return re.split("[:/]", without_origin(selector), maxsplit=1)[0]


def without_origin(selector: str) -> str:
    match = _EXTERNAL.match(selector)
    return selector[match.end() :] if match else selector


def provenance(selector: str) -> str | None:
    match = _EXTERNAL.match(selector)
    return match and f"{'library' if match[1] == 'library' else 'sibling'} {unquote(match[2])}"


def table_of(selector: str) -> str:
    match = _COLUMN.fullmatch(selector)
    return f"{match[1]}table:{match[2]}" if match else selector


def builder_of(table: str) -> str | None:
    """The entity or mart that a table would come from, going by its name."""
    match = _BUILT.fullmatch(table)
    return match and (f"entity/{match[1]}" if match[1] else f"mart/{match[2]}")


def lineage_root(selector: str) -> str | None:
    """What lineage calls an object, if a query can start from it."""
    kind, _, name = selector.partition("/")
    roots = {
        "entity": f"table:warehouse.silver.{name}",
        "mart": f"table:warehouse.gold.mart_{name}",
        "metric": f"metric:{name}",
        "exposure": f"exposure:{name}",
    }
    return selector if selector.startswith(("table:", "column:")) else roots.get(kind)


def declaration_of_edge(name: str) -> str:
    """The edges of steps, marts, metrics and exposures are named by their selectors."""
    is_selector = name.startswith(("step/", "mart/", "metric/", "exposure/"))
    return name if is_selector else f"mapping/{name}"
