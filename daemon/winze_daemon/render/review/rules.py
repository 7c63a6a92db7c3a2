"""What each class of change and each code of a diagnostic means, for a tool that lists rules."""

from winze_protocol.review import Class

CLASSES: dict[Class, str] = {
    "additive": "Something is added, and no value that exists changes.",
    "widening": "A type now holds more, and every old value too.",
    "rename": "Something has a new name, and keeps its values.",
    "restating": "The shape stays, and values can change.",
    "breaking": "What reads this can fail, or lose rows or history.",
}

# As in docs/diagnostics.md, which a test holds it to.
CODES = {
    "no-model": "The folder holds no model document.",
    "unreadable": "A file could not be read, or a link leads to a folder of specs.",
    "encoding": (
        "A file is not UTF-8, or UTF-16 with a byte-order mark, or it holds a control character."
    ),
    "too-large": "A file or the model is past a limit of size.",
    "too-deep": "A document is nested more than 100 deep.",
    "alias-expansion": "Aliases grow a file more than a hundredfold.",
    "yaml": "The text is not valid YAML, or uses a tag.",
    "repeated-key": "A map has one key twice.",
    "unquoted-decimal": "`decimal(p,s)` inside braces needs quotes.",
    "unknown-key": "The language has no such key here.",
    "missing-key": "A required key is absent.",
    "misplaced-key": "A key does not go with the others beside it.",
    "wrong-shape": "A list, map, number or text is where another is expected.",
    "bad-value": "A value is not one that its key takes.",
    "unsupported": "The feature is not built, or the engine lacks it.",
    "bad-name": "A name has a character that it cannot have.",
    "reserved-name": "winze uses the name itself.",
    "name-too-long": "The engine would cut the name short.",
    "name-clash": "Two things would be one table, column or file.",
    "duplicate-name": "A name is declared twice.",
    "unknown-name": "Nothing of that kind has the name.",
    "reserved-config": "A key of `config` would defeat a guard, or has a key of its own.",
    "unknown-field": "The entity has no such field.",
    "bad-rename": (
        "`renamed_from` names a field or a source that is still in use, or that another also names."
    ),
    "unknown-type": "There is no such type.",
    "type-mismatch": "A value's type does not fit its use.",
    "bad-key": (
        "A key is empty, repeats a field, or holds a variant, or `older_rows_lack` names its "
        "column, or it is converted."
    ),
    "bad-path": "A path is malformed.",
    "unknown-transform": "There is no such transform.",
    "bad-argument": "A transform's argument is missing or wrong.",
    "bad-pattern": "A regular expression is malformed, or engines would read it differently.",
    "bad-sql": "An expression is malformed, or uses what is not allowed.",
    "unknown-column": (
        "An expression or a path reads a column, or a struct's member, that is not there."
    ),
    "wrong-section": "A key field is mapped under `fields`, or another under `key`.",
    "unmapped-field": "A mapping leaves out a key field or a required field.",
    "unmapped-entity": "A warning, shown once there are no errors: no mapping feeds the entity.",
    "not-built": "Something reads an entity that no mapping feeds.",
    "uncovered-erasure": "An incremental entity would keep rows that another erases.",
    "duplicate-source": "Two mappings feed one entity from one source.",
    "unknown-recipe": "The field's canonical field has no such recipe.",
    "recipe-inputs": "The paths given are not the inputs of the recipe or macro.",
    "partial-direct": "Only some mappings of a field record `direct`.",
    "partial-currency": "Only some mappings of an amount say which currency it is in.",
    "wrong-currency": "Two things disagree on the currency of an amount.",
    "mixed-grain": "Values of different grains are combined.",
    "cycle": "Tables, or derived metrics, read each other in a circle.",
    "engine-limit": "The chosen engine or target cannot do this. A warning says what is left out.",
    "bad-list": (
        "The lists under `each` do not nest, or something that must be the parent's is read from "
        "an element."
    ),
    "bad-rule": "A rule is empty, contradictory, or on the wrong thing.",
    "differing-rules": "Two mappings have different rules for one field.",
    "no-quarantine": "A rule quarantines, and the entity has no `quarantine`.",
    "redacted-path-read": (
        "A mapping, or a source's `loaded_at`, `row_id` or `deleted_when`, reads a redacted path."
    ),
    "wrong-step-kind": "A macro is wired as a step, or a model is used in a mapping.",
    "out-of-bounds": "A parameter is outside its manifest's bounds.",
    "bad-seed": "A seeded step has no seed, or a pure one has.",
    "two-writers": "A step's output is also an entity, a mapping's target or another output.",
    "fan-out": "A join, or the versions of its base, could repeat the mart's rows.",
    "bad-join": "A relationship does not start from one entity that the mart has.",
    "mixed-units": "`+` or `-` joins different units, tax bases or currencies.",
    "stale-project": "A warning: a dbt manifest is missing or old, or a project is partly unread.",
    "undeclared-currency": (
        "An amount beside a currency column has no `currency_in`. It is a warning if nothing "
        "shows that the field is money."
    ),
    "unguarded-view": "A mart that is a view needs a blocking check.",
    "wrong-additivity": "A metric claims to add up in a way that it does not.",
    "zero-denominator": "A ratio does not say what becomes of rows whose denominator is zero.",
    "unreachable-metric": "A mart measures a metric whose `requires` nothing supplies.",
    "no-date-role": "A mart has measures and no date role.",
    "unzoned-time": "A date role or a `convert` rests on a timestamp whose zone is not declared.",
    "syntax": "A `.lineage` file cannot be read at this word.",
    "unclosed": "A block lacks its `}`.",
    "unknown-object": "A mapping names a table or column that does not exist.",
    "mixed-levels": "A mapping has both tables and columns as endpoints.",
    "external-target": "A mapping's target is in a library or another model.",
    "bad-folder": "A library's or sibling model's path is not allowed, or leads nowhere.",
    "broken-library": "A manifest or a table of another model cannot be used.",
    "test-failed": "The model does not give what a test expects. `winze check` runs no test.",
}
