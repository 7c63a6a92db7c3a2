"""Drafts that fit into a model: under names that are free, and beside what it has."""

from msgspec import structs

from winze_engine.diagnostics import BadRequest, Invalid, listed, suggest
from winze_engine.drafting import names
from winze_engine.drafting.catalogs import Catalog
from winze_engine.drafting.columns import loader_of
from winze_engine.drafting.documents import joined, source_lines
from winze_engine.drafting.entities import EntityDrafts
from winze_engine.drafting.pairing import best_pairing
from winze_engine.drafting.refreshing import Shared, changes_to, refreshed
from winze_engine.drafting.tables import Draft, Table
from winze_engine.incremental.index import Index
from winze_engine.model.entities.entities import entity
from winze_engine.model.locations import Location, stored_at
from winze_engine.model.names import check_stored_name
from winze_engine.model.settings import settings_of
from winze_engine.syntax.declarations import origin_link
from winze_engine.syntax.specs.sources import SourceSpec


class Drafter:
    """It remembers what it has drafted, so several drafts fit together too."""

    def __init__(self, index: Index) -> None:
        if index.faulty_files:
            hiding = min(index.faulty_files)
            raise BadRequest(f"`{hiding}` has mistakes that could hide a name: mend it first")
        self._index = index
        self._entities: set[str] = set()
        self._sources: set[str] = set()
        self._texts: dict[str, bytes] = {}
        self._refreshed: set[str] = set()

    def of_file(self, table: Table) -> Draft:
        name = table.name
        if self._has_entity(name):
            remedy = f"rename the file, or map it with `--into {name}`"
            raise BadRequest(f"there is an entity `{name}` already: {remedy}")
        return self._draft(table, name, self._claim(name))

    def onto(self, table: Table, target: str) -> Draft:
        found, source = entity(self._index, target), table.name
        if found is None:
            help = suggest(target, self._index.names("entity"), "declare it, or leave out `--into`")
            raise BadRequest(f"there is no entity `{target}`: {help}")
        if (
            not all(field.type for field in found.fields.values())
            or not set(found.key) <= found.fields.keys()
        ):
            raise BadRequest(f"`{target}` has mistakes: mend it first")
        if self._index.specs("mapping", f"{target}.{source}"):
            raise BadRequest(f"a mapping feeds `{target}` from `{source}` already: rename the file")
        pairing = best_pairing(self._index, found, table, source)
        text = joined([self._declaration(table, source), pairing.document])
        return Draft({f"{target}_{source}.yaml": text}, [target], pairing.notes, source)

    def chosen(self, catalog: Catalog, wanted: list[str]) -> list[Table]:
        """By `<group>.<table>`, or by group. All of them if none is wanted."""
        named = [(f"{table.group}.{table.name}", table) for table in catalog.tables]
        known = {name.lower() for full, table in named for name in (full, table.group)}
        for name in wanted:
            if name.lower() not in known:
                help = suggest(name, (full for full, _ in named))
                raise BadRequest(f"there is no table `{name}`: {help}")
        if not named:
            raise BadRequest("there is no table to draft from")
        folded = set(map(str.lower, wanted))
        return [t for full, t in named if not wanted or folded & {full.lower(), t.group.lower()}]

    def of_table(self, table: Table, catalog: Catalog, is_new_model: bool) -> Draft:
        """For one that the model declares already, only its `columns` are brought up to date."""
        assert table.source
        full_name = f"{table.group}.{table.name}"
        stored = catalog.stored.get(full_name, table.source)
        if not table.source.columns:
            why = "the catalog has no columns for it; load the table, and make the catalog again"
            return Draft(notes=[f"`{full_name}` is left out: {why}"])
        if declared := self.declared_as(table, catalog):
            return self._refresh(declared, table.source.columns)
        spec = table.source
        if spec.source and not (is_new_model or settings_of(self._index).target == "dbt"):
            spec = structs.replace(stored, columns=spec.columns, description=spec.description)
        try:
            for part in filter(
                None, (*(spec.source or ()), spec.database, spec.schema, spec.table)
            ):
                check_stored_name(part)
        except Invalid as invalid:
            return Draft(notes=[f"`{full_name}` is left out: {invalid.message}; read it in a view"])
        own, group = names.tidy_name(table.name, "data"), names.tidy_name(table.group, "source")
        source = names.free_name(names.entity_name(f"{group}__{own}"), self._has_source)
        self._sources.add(source)

        def is_taken(name: str) -> bool:
            has_file = name == "winze" or f"{name}.yaml" in self._index.texts
            return has_file or self._has_entity(name) or name in catalog.taken

        name = names.free_name(f"{group}_{own}", is_taken) if is_taken(own) else own
        self._entities.add(name)
        return self._draft(structs.replace(table, name=own, source=spec), source, name)

    def _draft(self, table: Table, source: str, name: str) -> Draft:
        drafts = EntityDrafts(table, source, name, self._claim)
        text = joined([self._declaration(table, source), *drafts.documents])
        return Draft({f"{name}.yaml": text}, drafts.entities, drafts.notes, source)

    def _declaration(self, table: Table, source: str) -> list[str]:
        spec = structs.replace(table.source or SourceSpec(), loader=loader_of(table))
        is_needed = spec != SourceSpec() and not self._index.linked("source", source)
        return source_lines(source, spec) if is_needed else []

    def _has_entity(self, name: str) -> bool:
        return name in self._entities or bool(self._index.linked("relation", name))

    def _has_source(self, name: str) -> bool:
        known = self._index.linked("source", name) or self._index.linked("readers", name)
        return name in self._sources or bool(known)

    def _claim(self, stem: str) -> str:
        name = names.free_name(names.entity_name(stem), self._has_entity)
        self._entities.add(name)
        return name

    def declared_as(self, table: Table, catalog: Catalog) -> list[str]:
        """The sources of the model that are that table."""
        assert table.source
        stored = catalog.stored.get(f"{table.group}.{table.name}", table.source)
        link = origin_link(SourceSpec(source=table.source.source))
        found = [name for _, name in self._index.linked(*link)] if link else []
        location = Location(stored.database, stored.schema or "", stored.table or "")
        found += [other.owner for other in stored_at(self._index, location) if other.is_source]
        return sorted(set(found))

    def _refresh(self, sources: list[str], columns: dict[str, str]) -> Draft:
        draft = Draft()
        # Two of dbt's sources may be one table.
        for name in sorted(set(sources) - self._refreshed):
            self._refreshed.add(name)
            spec = self._index.spec("source", name)
            if spec is None:
                draft.notes.append(f"`{name}` is read already, and left undeclared")
                continue
            old = spec.columns or {}
            changes, [site, *_] = changes_to(old, columns), self._index.sites["source", name]
            if not changes:
                draft.notes.append(f"`{name}` is up to date")
                continue
            data = self._texts.get(site.path) or self._index.texts[site.path]
            assert isinstance(data, bytes)
            try:
                data = refreshed(data, site.declaration.steps, changes)
            except Shared:
                why = "cannot be changed without changing more, as under an anchor"
                draft.notes.append(f"`{name}` {why}, so mend it by hand: {_told(old, changes)}")
                continue
            draft.files[site.path] = self._texts[site.path] = data
            draft.notes.append(f"`{name}`: {_told(old, changes)}")
        return draft


def _told(old: dict[str, str], changes: dict[str, str | None]) -> str:
    kinds = {
        "new columns": [name for name in changes if name not in old],
        "another type in": [name for name, type in changes.items() if type and name in old],
        "gone are": [name for name, type in changes.items() if type is None],
    }
    return "; ".join(f"{kind} {listed(columns)}" for kind, columns in kinds.items() if columns)
