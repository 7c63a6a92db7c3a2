"""The next batch of a source's archive: the rows that it has gained and lost since the last.

Rows are compared by a digest of all their columns, so a change counts whatever the loader's clock
says. Only the rows that are new are turned into text.
"""

from winze_engine.model.archives import Archive
from winze_engine.model.entities.storage import Storage
from winze_engine.model.erasures import erasers_of
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.entities.history.delivery import Delivery
from winze_engine.sql.entities.history.erasing import (
    erased_stages,
    erased_upstream,
    erasing_part,
    fingerprint,
    is_spared,
)
from winze_engine.sql.entities.history.mapped import archived_values
from winze_engine.sql.entities.history.rows import ArchivedRows
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.keeping.archive import LEFT, RECOVERED, RESOLVED, ROW, RUN
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.scalars import archived_rows
from winze_engine.sql.scalars.raw_rows import redacted
from winze_engine.sql.tables import Keep, Table
from winze_engine.sql.text.layout import case, named, nested, select, where
from winze_selectors import Relation

_NO_REJECTS = "no_rejects"
_BUCKETS = 16384
# A prime, small enough for a sum of millions to fit in 64 bits.
_CHECKSUM_MODULUS = 2**40 - 87


class Arrivals:
    def __init__(self, kept: Archive, context: Context) -> None:
        self.kept, self.source, self.context = kept, kept.source, context
        self.dialect = context.dialect
        self.relation = Relation.source(self.source.name)
        self.delivery = Delivery(kept, context)
        self.notes_departures = not self.delivery.is_bounded
        self.may_start_afresh = self.notes_departures and not self.source.deletes_absent
        self.is_held = f"kind IN ({ROW}, {LEFT})"
        if self.may_start_afresh:
            self.is_held += " AND batch >= (SELECT held_since FROM last_run)"

    def table(self) -> Table:
        source, context = self.source, self.context
        stages = [archive.no_archive(context), self.last_run(), *self.delivery.stages()]
        candidates = self.delivery.as_text("SELECT digest FROM changes WHERE copies > 0")
        stages += [*self.changes(), *(one.shared() for one in candidates), self.this_run()]
        if self.notes_departures:
            stages.append(self.departed())
        stages += [*self.recovered(), self.arrived(), self.events()]
        erasing = self.erasing()
        stages += [stage for of_entity in erasing for stage in of_entity]
        run = archive.event(
            context,
            kind=RUN,
            notes=slots.notes(context),
            held_since="held_since",
            latest_day="latest_day",
        )
        spared = where(*(is_spared(of_entity[-1]) for of_entity in erasing))
        stages.append(archive.with_run("events", [spared], Select(run, "this_run")))
        erased = [stage.sql for of_entity in erasing for stage in of_entity]
        tags = {tag for built, _ in self.kept.readers for tag in built.entity.storage.tags}
        return Table(
            Relation.helper(source.name, "arrivals"),
            f"What the last run added to the archive of {source.name}.",
            Query(stages, (self.relation,)),
            load=Keep(
                archive.kept_name(source.name, "archive"),
                source.renamed_from and archive.kept_name(source.renamed_from, "archive"),
                fingerprint(self.kept.declared, erased),
                fingerprint(self.kept.declared),
            ),
            # To select an entity by its tag also loads its sources.
            storage=Storage(tags=tuple(sorted(tags))),
        )

    def last_run(self) -> Stage:
        latest = ["COALESCE(MAX(held_since), 0) AS held_since", "MAX(latest_day) AS latest_day"]
        comment = "Where the last run left off."
        return Stage.of(
            "last_run", comment, latest, archive.kept(self.context), f"WHERE kind = {RUN}"
        )

    def changes(self) -> list[Stage]:
        now = Stage("held", "Each row that the source has.", [self.delivery.digests()])
        is_held = [self.is_held]
        if not self.notes_departures:
            is_held.append("digest IN (SELECT digest FROM held)")
        copies = case([(f"kind = {ROW}", "-1")], "1")
        before = Select(["digest", copies], archive.kept(self.context), [where(*is_held)])
        tally = Stage(
            "tally", "And each that it had.", [Select(["digest", "1 AS copies"], now.name), before]
        )
        # To group millions of rows by their digests would take several times as long.
        bucket, checksum = (
            self.dialect.remainder("digest", n) for n in (_BUCKETS, _CHECKSUM_MODULUS)
        )
        differs = f"HAVING SUM(copies * ({checksum} + 1)) <> 0"
        comment = "The parts of the source that are not as they were."
        buckets = Stage.of(
            "buckets", comment, [f"{bucket} AS bucket"], tally.name, "GROUP BY 1", differs
        )
        changes = Stage.of(
            "changes",
            "How many more copies of each row it has than it had.",
            ["digest", "SUM(copies) AS copies"],
            tally.name,
            f"WHERE {bucket} IN (SELECT bucket FROM buckets)",
            "GROUP BY digest",
            "HAVING SUM(tally.copies) <> 0",
        )
        return [now.shared(), tally, buckets, changes.shared()]

    def this_run(self) -> Stage:
        held_since, context = "held_since", self.context
        if self.may_start_afresh:
            gained = "(SELECT COALESCE(SUM(copies), 0) FROM changes WHERE copies > 0)"
            # Between two statements, a loader may change the source.
            rows = "held" if context.stores_stages else context.ref(self.relation)
            is_all_new = f"(SELECT COUNT(*) FROM {rows})\n  = {gained}"
            held_since = case([(is_all_new, slots.batch(context))], held_since)
        # A time in the future would make every true one look late.
        is_past = f"arrival_day <= {self.dialect.cast(context.now, DATE)}"
        newest = f"(SELECT MAX(arrival_day) FROM candidates WHERE {is_past})"
        projections = [
            named(held_since, "held_since"),
            named(self.dialect.extreme("GREATEST", "latest_day", newest), "latest_day"),
        ]
        comment = "Where this one does. If no row has stayed, it notes no departures."
        return Stage.of("this_run", comment, projections, "last_run", self.is_steady())

    def is_steady(self) -> str:
        """The source is read twice, and a row that is not the same both times would be lost."""
        wanted = "SELECT digest FROM changes WHERE copies > 0"
        lost = f"{wanted} {self.dialect.basics.without} SELECT digest FROM candidates"
        if_loading = "If it was being loaded, run again. " if self.context.stores_stages else ""
        message = self.dialect.string(
            f"{self.source.name} has a column that changes each time it is read, such as a random "
            f"id. Store it in a table, or `redact` that column. {if_loading}Rows that changed: "
        )
        message += f" || {self.dialect.cast('COUNT(*)', STRING)}"
        stop = self.dialect.stop.format(self.dialect.only_if("COUNT(*) > 0", message))
        return f"WHERE (SELECT {case([('COUNT(*) = 0', 'TRUE')], stop)}\n  FROM ({lost}) AS lost)"

    def departed(self) -> Stage:
        is_fewer = ["copies < 0"]
        if self.may_start_afresh:
            is_fewer.append(f"(SELECT held_since FROM this_run) < {slots.batch(self.context)}")
        fewer = nested(select(["digest", "copies"], "FROM changes", where(*is_fewer)))
        surplus = "ROW_NUMBER() OVER (PARTITION BY digest ORDER BY row_no) + MIN(copies)"
        return Stage.of(
            "departed",
            "The rows of which it has fewer. Those with no `surplus` above 0 have left.",
            ["digest", "row_no", named(surplus, "surplus")],
            f"{archive.kept(self.context)} JOIN {fewer} AS fewer USING (digest)",
            f"WHERE {self.is_held}",
            "GROUP BY digest, row_no",
            "HAVING COUNT(*) = 1",
        )

    def recovered(self) -> list[Stage]:
        context, dialect, source = self.context, self.dialect, self.source
        its_names = dialect.strings(filter(None, (source.name, source.renamed_from)))
        ours = f"source_relation IN ({its_names})"
        arms, text = [], [named(dialect.text("raw", VARIANT), "raw"), "resolved_at"]
        of_format_1 = dialect.string(archived_rows.FORMAT_1)
        for entity in (built.entity for built, _ in self.kept.readers if built.entity.quarantine):
            name = archive.kept_name(entity.name, "rejects")
            kept = slots.rejects(name, _NO_REJECTS, context)
            table = slots.old_rejects(entity.name, name, _NO_REJECTS, context)
            arms.append(
                Select([*text, "notes"], f"{kept} AS kept", [where(ours, "archived_as IS NULL")])
            )
            arms.append(Select([*text, of_format_1], f"{table} AS published", [where(ours)]))
        if not arms:
            return []
        types = dict.fromkeys(
            ("source_relation", "archived_as", "notes"), dialect.type_name(STRING)
        )
        types["raw"] = dialect.type_name(VARIANT)
        types["resolved_at"] = dialect.type_name(TIMESTAMP)
        comment = "Rejects from before there was an archive, which may be the only copies."
        return [slots.no_rows(_NO_REJECTS, types), Stage("recovered", comment, arms)]

    def arrived(self) -> Stage:
        dialect, columns = self.dialect, ["digest", "raw", "notes"]
        copy = "ROW_NUMBER() OVER (PARTITION BY digest ORDER BY digest) AS copy_no"
        numbered = f"(SELECT *, {copy} FROM candidates) AS numbered JOIN changes USING (digest)"
        arms = [Select([named(ROW, "kind"), *columns], numbered, ["WHERE copy_no <= copies"])]
        if any(built.entity.quarantine for built, _ in self.kept.readers):
            raw = redacted(dialect, "raw", self.kept.redact)
            # What superseded a resolved one may be gone, so it must not count again.
            kind = case([("COUNT(resolved_at) = COUNT(*)", RESOLVED)], RECOVERED)
            each = [
                named(kind, "kind"),
                named(dialect.variant("raw"), "raw"),
                "MAX(notes) AS notes",
            ]
            once = nested(select(each, "FROM recovered", "GROUP BY recovered.raw"))
            arms.append(Select(["kind", "0", raw, "notes"], f"{once} AS once"))
        return Stage("arrived", "The new rows.", arms)

    def events(self) -> Stage:
        context, dialect = self.context, self.dialect
        as_they_are = {name: name for name in ("kind", "digest", "raw", "notes")}
        is_erasing = any(built.entity.erase for built, _ in self.kept.readers)
        is_erasing |= self.kept.erasing_origin is not None
        row_no = archive.row_no(context, is_read_twice=is_erasing)
        arms = [Select(archive.event(context, row_no=row_no, **as_they_are), "arrived")]
        # An old digest would give away what is redacted now. The source's rows then arrive again.
        digest = case([(slots.redacts_anew(context), "0")], "digest")
        if self.notes_departures:
            left = archive.event(context, kind=LEFT, row_no="row_no", digest=digest)
            arms.append(Select(left, "departed", ["WHERE surplus <= 0"]))
        raw = "raw"
        if self.kept.redact:
            raw = case([("raw IS NOT NULL", redacted(dialect, "raw", self.kept.redact))])
        old = [{"digest": digest, "raw": raw}.get(name, name) for name in archive.COLUMNS]
        arms.append(
            Select(old, archive.kept(context), [where(f"kind <> {RUN}", slots.replaces(context))])
        )
        comment = "What came and left. After a change to `redact` or `erase`, every old row too."
        return Stage("events", comment, arms)

    def erasing(self) -> list[list[Stage]]:
        found = []
        for built, reader in erasers_of(self.context.index, self.source.name):
            rows = ArchivedRows(self.source, built.entity.name, self.context)
            extraction, part = rows.extraction(), erasing_part(built.entity, reader)
            read = archived_values(built, part, rows, extraction, self.context)
            found.append(
                erased_stages(built.entity, read.values, rows, extraction, "events", self.context)
            )
        if origin := self.kept.erasing_origin:
            found.append(erased_upstream(origin, self.source, "events", self.context))
        return found
