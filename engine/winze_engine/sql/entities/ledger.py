"""The next state of an entity's rejects, from its staged rows and what the last run left."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.accounting import REJECT_COLUMNS
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.privacy import MASK, private_columns, private_paths
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import INT, STRING, TIMESTAMP, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.ingestion import IS_HASH
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.keeping.archive import ROW, RUN
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.scalars.archived_rows import FORMAT_1
from winze_engine.sql.scalars.raw_rows import masked, raw_column, redacted, row_hash
from winze_engine.sql.tables import Check, Keep, Table
from winze_engine.sql.text.layout import case, named, nested, select, where
from winze_selectors import Relation

NO_LEDGER = "no_ledger"
# What a run carries over. The rest follows from these.
_COPIED = [name for name in REJECT_COLUMNS if name not in ("reject_id", "mapping")]
_CARRIED = [*_COPIED, "archived_as", "notes"]
_INGESTION = list(names.INGESTION_COLUMNS)


def reject_types(context: Context) -> dict[str, str]:
    dialect = context.dialect
    return {
        name: dialect.type_name(type) if type else dialect.text_list
        for name, (type, _) in REJECT_COLUMNS.items()
    }


class Ledger(ABC):
    """A reject is known by its `identity`, and by `copy_no` among the rejects that share one."""

    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        assert pipeline.entity.quarantine
        self.pipeline, self.context = pipeline, context
        self.entity, self.dialect = pipeline.entity, context.dialect
        self.redact = pipeline.entity.quarantine.redact
        self.staged = Relation.helper(self.entity.name, "staged")
        self.from_staged = f"{context.before_alias(self.staged)} AS staged"
        self.kept_name = archive.kept_name(self.entity.name, "rejects")
        self.kept = f"{slots.kept(NO_LEDGER, context)} AS kept"
        hours = pipeline.entity.quarantine.retention_hours
        self.oldest_kept = f"{context.now} - {self.dialect.interval.format(hours, 'HOUR')}"
        text, self.no_text = self.dialect.type_name(STRING), self.dialect.cast("NULL", STRING)
        self.element = columns.ELEMENT if pipeline.has_lists else self.no_text
        # `archived_as` is an incremental entity's row in an archive. A full entity's has `notes`.
        self.types = {"kind": text, "batch": self.dialect.type_name(INT), "notes": text}
        self.types |= reject_types(context) | {"archived_as": text}
        # `raw` with every mask that it has ever had, since a mapping may cease to name a path.
        self.types["shown"] = self.types["raw"]

    @abstractmethod
    def rejected(self) -> list[Stage]:
        """The last is `rejected`. It has `is_held`, and may lack the `raw` of an earlier reject."""

    @abstractmethod
    def settled(self) -> Stage:
        """The `identity` of each earlier reject that is resolved unless it is rejected again."""

    @abstractmethod
    def reads(self) -> tuple[Relation, ...]: ...

    def remains(self) -> list[str]:
        """What must hold of a reject, over the joins of `together`."""
        return []

    def reminders(self) -> list[Select]:
        """Rows that are no rejects, and that the next run needs."""
        return []

    def table(self, guards: tuple[Check, ...]) -> Table:
        stages = [slots.no_rows(NO_LEDGER, self.types), *self._earlier(), *self.rejected()]
        together = self._together().shared() if self.reminders() else self._together()
        stages += [self.settled(), together, self._batch()]
        return Table(
            Relation.helper(self.entity.name, "ledger"),
            f"The rejects of {self.entity.name}, before anything is masked.",
            Query(stages, (self.staged, *self.reads())),
            guards=guards,
            load=Keep(self.kept_name, replaces=True, is_repeatable=self.entity.is_incremental),
            storage=self.entity.storage,
        )

    def identity(self, source: str, key: str, *element: str) -> str:
        """An id may start again. The load and the time tell such rows apart, or else the key."""
        is_undated = f"{names.INGESTED_AT} IS NULL AND NOT {IS_HASH}"
        time = self.dialect.text(names.INGESTED_AT, TIMESTAMP)
        parts = [source, names.ROW_ID, names.LOAD_ID, time, *element]
        return self.dialect.joined("|", [*parts, case([(is_undated, key)])])

    def key_values(self) -> str:
        return self.dialect.json_object({p: self.in_row(p) for p in self.pipeline.key_and_parent})

    def in_row(self, field: str) -> str:
        return self.dialect.text(self.context.id(field), self.entity.type_of(field))

    def in_reject(self, field: str) -> str:
        return raw_column(self.dialect, "key_values", field)

    def judged_again(self, *conditions: str) -> Select:
        """The earlier rejects whose source's row is staged, whatever elements it gives now."""

        def row(source: str, text: Callable[[str], str]) -> str:
            key = self.dialect.joined("|", ["''", *map(text, self.pipeline.row_key)])
            return self.identity(source, key)

        # A quick test that spares most rows the rest.
        shares_an_id = f"{names.ROW_ID} IN (SELECT {names.ROW_ID} FROM earlier)"
        is_judged = where(*conditions, shares_an_id)
        staged = select([row(names.SOURCE, self.in_row)], f"FROM {self.from_staged}", is_judged)
        is_staged = f"{row('source_relation', self.in_reject)} IN {nested(staged)}"
        return Select(["DISTINCT identity"], "earlier", [where(is_staged)])

    def identified(self, name: str, rows: str, order: str, *clauses: str) -> Stage:
        key = self.dialect.text("key_values", VARIANT)
        identity = named(self.identity("source_relation", key, "'#' || element"), "identity")
        copy_no = f"ROW_NUMBER() OVER (PARTITION BY identity ORDER BY {order}) AS copy_no"
        rows = nested(select([f"*, {identity}"], f"FROM {rows}", *clauses))
        return Stage.of(
            name, "With what tells them apart.", [f"*, {copy_no}"], f"{rows} AS identified"
        )

    def in_staged(self, *added: str) -> Stage:
        return Stage.of(
            "in_staged",
            "The rows that this run rejects.",
            [
                named(names.SOURCE, "source_relation"),
                named(self.dialect.split_list.format(columns.FAILED_RULES), "failed_rules"),
                named(self.key_values(), "key_values"),
                *_INGESTION,
                named(self.element, "element"),
                *added,
            ],
            self.from_staged,
            f"WHERE {columns.OUTCOME} = {columns.REJECTED}",
        )

    def _earlier(self) -> list[Stage]:
        context, dialect = self.context, self.dialect
        published = slots.old_rejects(self.entity.name, self.kept_name, NO_LEDGER, context)
        of_format_1 = {"key_values": dialect.cast("key_values", VARIANT), "element": self.no_text}
        carried = [named(of_format_1.get(name, name), name) for name in _COPIED]
        carried += [named(self.no_text, "archived_as"), named(dialect.string(FORMAT_1), "notes")]
        arms = [
            Select([*_CARRIED, "shown"], self.kept, [f"WHERE kind = {ROW}"]),
            Select([*carried, "raw"], f"{published} AS published"),
        ]
        stored = Stage("stored", "The rejects that the last run left.", arms)
        values = {name: name for name in [*_CARRIED, "shown"]}
        sources = [reader.source for reader in self.pipeline.mappings]
        if renames := [
            (f"source_relation = {dialect.string(s.renamed_from)}", dialect.string(s.name))
            for s in sources
            if s.renamed_from
        ]:
            values["source_relation"] = case(renames, "source_relation")
        if self.redact and any(source.may_lack_id for source in sources):
            hidden = row_hash(dialect, redacted(dialect, "raw", self.redact))
            is_hashed = f"{IS_HASH} AND {raw_column(dialect, 'raw', names.ROW_ID)} IS NULL"
            values[names.ROW_ID] = case([(is_hashed, hidden)], names.ROW_ID)
        stages = [stored]
        if any(name != sql for name, sql in values.items()):
            comment = "Under today's names. An old hash would give away what is redacted today."
            stages.append(
                Stage.of("renamed", comment, [named(s, n) for n, s in values.items()], stored.name)
            )
        return [
            *stages,
            self.identified("earlier", stages[-1].name, "first_seen").shared(),
        ]

    def _together(self) -> Stage:
        now = self.context.now
        latest = {n: f"COALESCE(rejected.{n}, earlier.{n})" for n in _CARRIED}
        latest["notes"] = case([("rejected.raw IS NULL", "earlier.notes")], "rejected.notes")
        latest["shown"] = "COALESCE(rejected.raw, earlier.shown)"
        latest["first_seen"] = f"COALESCE(earlier.first_seen, {now})"
        latest["last_seen"] = case([("is_held", now)], f"COALESCE(earlier.last_seen, {now})")
        settled_at = case([("settled.identity IS NOT NULL", now)])
        if self.entity.is_incremental:
            # Or each run would recover it again.
            mark = case([("settled.identity IS NOT NULL", "''")])
            latest["archived_as"] = f"COALESCE(rejected.archived_as, earlier.archived_as, {mark})"
        is_over = "rejected.identity IS NULL"
        latest["resolved_at"] = case([(is_over, f"COALESCE(earlier.resolved_at, {settled_at})")])
        return Stage.of(
            "together",
            "Old and new rejects.",
            [named(sql, name) for name, sql in latest.items()],
            "rejected",
            "FULL JOIN earlier ON earlier.identity = rejected.identity",
            "  AND earlier.copy_no = rejected.copy_no",
            "LEFT JOIN settled ON settled.identity = earlier.identity",
            where(*self.remains()),
        )

    def row(self, **values: str) -> list[str]:
        values["batch"] = slots.batch(self.context)
        return [
            named(values.get(name) or f"CAST(NULL AS {type})", self.context.id(name))
            for name, type in self.types.items()
        ]

    def _batch(self) -> Stage:
        dialect = self.dialect
        private = masked_paths(self.pipeline, self.context.index)
        order = f"first_seen, {names.INGESTED_AT}, {names.LOAD_ID}"
        same_id = f"source_relation, {names.ROW_ID}, element"
        copy = f"ROW_NUMBER() OVER (PARTITION BY {same_id} ORDER BY {order})"
        number = dialect.cast(f"NULLIF({copy}, 1)", STRING)
        parts = ["source_relation", names.ROW_ID, "'#' || element", number]
        values = {name: name for name in _CARRIED} | {
            "kind": ROW,
            "reject_id": dialect.basics.md5.format(dialect.joined(":", parts)),
            "mapping": f"{dialect.string(self.entity.name + '.')} || source_relation",
            "raw": redacted(dialect, "raw", self.redact),
            "shown": redacted(dialect, masked(dialect, "shown", private, MASK), self.redact),
        }
        arms = [Select(self.row(**values), "together", [f"WHERE last_seen >= {self.oldest_kept}"])]
        run = Select(self.row(kind=RUN, notes=slots.notes(self.context)), archive.ONE_ROW)
        comment = "Those that are within their retention. A new redaction reaches old ones too."
        return Stage("batch", comment, [*arms, *self.reminders(), run])


def masked_paths(pipeline: Pipeline, index: Index) -> list[Path]:
    """One source's are masked in all, since a source may be renamed or removed."""
    entity, paths = pipeline.entity, set[Path]()
    for source in (reader.source for reader in pipeline.mappings):
        paths.update(private_paths(index, source.name.casefold()))
        paths.update(map(Path, private_columns(index, source.entity) if source.entity else ()))
    assert entity.quarantine
    paths -= set(entity.quarantine.redact)
    if entity.is_incremental:
        # An opening row has the fields' own names.
        private = private_columns(index, entity.name)
        fields = [field for field in entity.fields.values() if field.name in private]
        paths.update(Path(name) for f in fields for name in (f.name, *f.former_names))
    return sorted(paths, key=str)
