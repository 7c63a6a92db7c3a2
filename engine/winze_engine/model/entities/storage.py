"""Where an entity or a mart is to be stored, and what its tool is told about it."""

import re
from typing import Any

from msgspec import Struct, structs

from winze_engine.model import names
from winze_engine.model.resolving import Findings
from winze_engine.syntax.specs.shared import StoredSpec


def _refused(keys: str, reason: str = "") -> dict[str, str]:
    return {key: reason or f"write `{key}` beside `config`" for key in keys.split()}


_DEFEATS_A_GUARD = "remove it: winze sets this, to keep the last good rows when a check fails"
# For each tool, the keys that `config` cannot hold, with the reason or the key to use.
_REFUSED = {
    "dbt": {
        **_refused(
            "materialized pre_hook enabled full_refresh incremental_strategy unique_key "
            "sql_header language",
            _DEFEATS_A_GUARD,
        ),
        **_refused("schema tags grants"),
        "alias": "write `table` beside `config`",
        "database": "write `database` in winze.yaml",
    },
    "sqlmesh": {
        **_refused(
            "kind audits depends_on columns dialect optimize_query enabled gateway blueprints "
            "physical_version physical_schema_override virtual_environment_mode formatting "
            "ignored_rules pre_statements default_catalog project",
            _DEFEATS_A_GUARD,
        ),
        **_refused("description owner tags grants"),
        "name": "write `schema` and `table` beside `config`",
        "partitioned_by": "write `partition_by` beside `config`",
        "column_descriptions": "give each field a `description`",
        "grants_target_layer": "write `grants` beside `config`",
    },
}
_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TAG = re.compile(r"\w[\w.:/ -]*")


class Storage(Struct, frozen=True):
    # None for its layer's schema, and for its own name.
    schema: str | None = None
    table: str | None = None
    tags: tuple[str, ...] = ()
    # By tool. Only the tools that are told something have an entry.
    config: dict[str, dict[str, Any]] = {}


DEFAULT_STORAGE = Storage()


def storage_of(spec: StoredSpec, found: Findings) -> Storage:
    here = found.here
    for key, name in (("schema", spec.schema), ("table", spec.table)):
        if name is not None:
            found.attempt(here.at(key), names.check_stored_name, name)
    found.attempt(here.at("table"), names.check_is_no_helper, spec.table or "")
    for i, tag in enumerate(spec.tags):
        if not _TAG.fullmatch(tag):
            help = "use letters, digits, `_`, `-`, `.`, `:` and `/`"
            found.add("bad-name", f"`{tag}` cannot be used as a tag", help, here.at("tags", i))
    given = structs.asdict(spec.config) if spec.config else {}
    config = {tool: _config(tool, keys, found) for tool, keys in given.items() if keys}
    storage = Storage(spec.schema, spec.table, tuple(sorted(set(spec.tags))), config)
    return DEFAULT_STORAGE if storage == DEFAULT_STORAGE else storage


def _config(tool: str, written: dict[str, Any], found: Findings) -> dict[str, Any]:
    config = {}
    for spelling, value in written.items():
        # As in dbt_project.yml, where `+post-hook` is `post_hook`.
        key = spelling.removeprefix("+").replace("-", "_")
        place = found.here.key("config", tool, spelling)
        if reason := _REFUSED[tool].get(key.lower().strip("_")):
            found.add("reserved-config", f"`{key}` cannot be set through `config`", reason, place)
        elif not _KEY.fullmatch(key) or key in config:
            message = f"`{spelling}` cannot be a key of `config`"
            found.add("bad-name", message, "give each key once, in letters and `_`", place)
        else:
            config[key] = value
    return dict(sorted(config.items()))
