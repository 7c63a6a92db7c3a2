"""Runs a Python step, and holds all that it returns to its manifest's contract."""

import datetime
import decimal
import importlib
import json
import numbers
import pathlib
import re
import sys
import tempfile
import threading

import numpy as np
import pandas as pd
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers


def read_step_files(model_file):
    """SQLMesh stores these with the model: an edit rebuilds it, and a run uses the plan's."""
    project = pathlib.Path(model_file).parents[2]
    return {
        path.relative_to(project).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(project.glob("steps/**/*.py"))
    }


def run_step(context, step, files, wanted, snapshot):
    """The output's rows, in one or more parts."""
    arguments = {name: read_input(context, step, name) for name in step["inputs"]}
    for name, (kind, text) in step["arguments"].items():
        arguments[name] = read_argument(kind, text)
    returned = call_step(step["entrypoint"], files, arguments)
    columns = checked_outputs(step, returned)[wanted]
    casts = step["outputs"][wanted].get("casts")
    if not casts:
        return [as_result(context, columns)]
    if "longest_statement" in step:
        return as_queries(step, casts, columns)
    return as_upload(context, typed_select(step, casts), columns, snapshot.table_name())


def checked_outputs(step, returned):
    if not isinstance(returned, dict):
        raise broken(step, f"it returned {type(returned).__name__}, not a dict of DataFrames")
    compare_names(step, "", "output", returned, step["outputs"])
    return {name: checked_output(step, name, returned[name]) for name in step["outputs"]}


def broken(step, what):
    return ValueError(f"step {step['use']} broke its contract: {what}")


def read_argument(kind, text):
    readers = {
        "int": int,
        "float": float,
        "decimal": decimal.Decimal,
        "bool": json.loads,
        "date": datetime.date.fromisoformat,
        "timestamp": datetime.datetime.fromisoformat,
    }
    return readers.get(kind, str)(text)


def read_input(context, step, name):
    """Row by row, because `fetchdf` makes floats of decimals and of integers beside a NULL."""
    wiring, adapter = step["inputs"][name], context.engine_adapter
    # SQLMesh looks for calls of `context.resolve_table`, and wants their arguments while loading.
    resolve = context.resolve_table
    table = wiring["table"] if wiring["is_source"] else resolve(wiring["table"])
    table = exp.to_table(table, dialect=adapter.dialect)
    if adapter.dialect == "snowflake":
        table = normalize_identifiers(table, dialect="snowflake")
    types = adapter.columns(table)
    stored = {column.lower(): column for column in types}
    names = {c.lower(): c.lower() for c in types if adapter.dialect == "snowflake" and c.isupper()}
    names |= {column.lower(): column for column in wiring["spellings"]}
    if absent := [column for column in wiring["requires"] if column.lower() not in stored]:
        raise ValueError(f"step {step['use']}: the input `{name}` has no column `{absent[0]}`")
    projections = [readable(column, type, adapter.dialect) for column, type in types.items()]
    # Each output runs the step again, and all of them must see the rows in one order.
    versions = wiring.get("versions", [])
    order = [exp.column(stored[column.lower()], quoted=True) for column in wiring["key"] + versions]
    if versions or not order:
        # Versions of no length can share their times, so only their values tell them apart.
        order += [
            exp.JSONFormat(this=value.copy())
            if adapter.dialect == "bigquery" and type.is_type("array", "struct")
            else value
            for value, type in zip(projections, types.values(), strict=True)
        ]
    rows = adapter.fetchall(exp.select(*projections).from_(table).order_by(*order))
    return pd.DataFrame(
        {
            names.get(column.lower(), column): as_series([row[i] for row in rows], type)
            for i, (column, type) in enumerate(types.items())
        }
    )


def readable(name, type, dialect):
    """JSON as its text."""
    column = exp.column(name, quoted=True)
    if not type.is_type("json", "jsonb", "variant"):
        return column
    if dialect in ("duckdb", "postgres"):
        return exp.cast(column, "text")
    return exp.case().when(column.is_(exp.null()).not_(), exp.JSONFormat(this=column))


def as_series(values, type):
    if type.is_type("tinyint", "smallint", "int", "bigint"):
        return pd.Series(values, dtype="Int64")
    if type.is_type("timestamptz", "timestampltz"):
        values = [value and value.astimezone(datetime.UTC).replace(tzinfo=None) for value in values]
    if type.is_type("timestamp", "timestampntz", "timestamptz", "timestampltz"):
        return pd.Series(values, dtype="datetime64[us]")
    return pd.Series(values, dtype="boolean" if type.is_type("boolean") else "object")


def call_step(entrypoint, files, arguments):
    # One lock for the process: SQLMesh gives every model its own copy of this module.
    lock = sys.__dict__.setdefault("winze_step_lock", threading.Lock())
    module, function = entrypoint.split(":")
    with lock, tempfile.TemporaryDirectory() as folder:
        for path, text in ({"steps/__init__.py": ""} | files if files else {}).items():
            pathlib.Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            pathlib.Path(folder, path).write_text(text, encoding="utf-8")
        for loaded in [name for name in sys.modules if name.split(".")[0] == "steps"]:
            del sys.modules[loaded]
        sys.path.insert(0, folder)
        try:
            return getattr(importlib.import_module(module), function)(**arguments)
        finally:
            sys.path.remove(folder)


def compare_names(step, where, noun, given, promised):
    given = list(given)
    for name in promised:
        if name not in given:
            raise broken(step, f"{where}the {noun} `{name}` is missing")
    for name in given:
        if name not in promised or given.count(name) > 1:
            raise broken(step, f"{where}the {noun} `{name}` is one too many")


def checked_output(step, name, frame):
    """Each column as plain Python values, with None for NULL."""
    contract, where = step["outputs"][name], f"output `{name}`"
    if not isinstance(frame, pd.DataFrame):
        raise broken(step, f"{where} is {type(frame).__name__}, not a DataFrame")
    compare_names(step, f"{where}: ", "column", frame.columns, contract["columns"])
    columns = {}
    for column, type_name in contract["columns"].items():
        columns[column] = []
        for row, value in enumerate(frame[column].array):
            try:
                columns[column].append(exact(value, type_name, column in contract["required"]))
                if type_name == "variant" and "too_wide" in step:
                    check_width(columns[column][-1], step["too_wide"])
            except (ValueError, ArithmeticError, TypeError) as error:
                key = key_text(contract, [frame[part].iloc[row] for part in contract["key"]])
                place = f"{where}, column `{column}`, row {row} (key {key})"
                raise broken(step, f"{place}: {error}") from None
    first_rows = {}
    for row, key in enumerate(zip(*(columns[part] for part in contract["key"]), strict=True)):
        if first_rows.setdefault(key, row) != row:
            named = ", ".join(f"`{part}`" for part in contract["key"])
            place = f"{where}, column {named}, row {row} (key {key_text(contract, key)})"
            raise broken(step, f"{place}: the key is not unique, row {first_rows[key]} has it too")
    return columns


def key_text(contract, values):
    """An error reaches the logs, so it does not show a private value."""
    parts = zip(contract["key"], values, strict=True)
    return ", ".join(contract["masks"].get(part, str(value)) for part, value in parts)


def exact(value, type_name, is_required):
    is_nan = isinstance(value, float | np.floating) and value != value
    if value is None or value is pd.NA or value is pd.NaT or is_nan:
        if is_required:
            raise ValueError("a required value is NULL")
        return None
    if type_name == "string" and isinstance(value, str):
        return str(value)
    if type_name == "bool" and isinstance(value, bool | np.bool_):
        return bool(value)
    if type_name == "variant":
        return exact_json(value)
    if type_name in ("date", "timestamp") and isinstance(value, datetime.date):
        return exact_time(value, type_name)
    is_number = isinstance(value, numbers.Real | decimal.Decimal) and not isinstance(value, bool)
    if is_number and (type_name == "int" or type_name.startswith("decimal")):
        return exact_number(value, type_name)
    raise TypeError(f"a value of type {type(value).__name__} is not {type_name}")


def exact_number(value, type_name):
    digits, scale = (19, 0) if type_name == "int" else map(int, type_name[8:-1].split(","))
    if isinstance(value, decimal.Decimal):
        number = value
    elif isinstance(value, numbers.Integral):
        number = decimal.Decimal(int(value))
    else:
        number, precision = decimal.Decimal(str(value)), np.finfo(type(value))
        if abs(value) >= 2.0 ** (precision.nmant + 1):
            raise ValueError("a float this large has lost digits: return an int or a Decimal")
        if abs(value) < 10.0 ** (precision.precision - scale - 1):
            # Its last digits are the noise of its arithmetic, and lie beyond those that are kept.
            number = decimal.Decimal(f"{value:.{precision.precision}g}")
    fits = number.is_finite() and number.copy_abs() < 10 ** (digits - scale)
    if not fits or (type_name == "int" and not -(2**63) <= number < 2**63):
        raise ValueError(f"the number is out of range for {type_name}")
    rounded = number.quantize(decimal.Decimal(f"1e-{scale}"), context=decimal.Context(prec=80))
    if rounded != number:
        raise ValueError(f"the number has more decimals than {type_name}: round it in the step")
    return int(rounded) if type_name == "int" else rounded


def exact_time(value, type_name):
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    if getattr(value, "nanosecond", 0):
        raise ValueError("a timestamp holds whole microseconds: round it in the step")
    if type_name == "date":
        if value.time() != datetime.time():
            raise ValueError("a date has no time of day")
        return value.date()
    if value.tzinfo:
        value = value.astimezone(datetime.UTC)
    return datetime.datetime.combine(value.date(), value.time())


def exact_json(value):
    """Text is JSON already, as it is in an input."""
    text = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
    json.loads(text, parse_constant=int)  # Which raises on NaN and Infinity.
    return text


def check_width(json_text, too_wide):
    """A database's own type for JSON would round such a number."""
    if json_text and re.search(too_wide, re.sub(r'"(?:[^"\\]|\\.)*"', "", json_text)):
        raise ValueError("a number has too many digits for this database's JSON: make it a string")


def as_result(context, columns):
    if not any(columns.values()):
        # SQLMesh refuses an empty frame, and keeps the old rows if it is given nothing.
        return exp.select(*(exp.null().as_(name, quoted=True) for name in columns)).where("1 = 0")
    # As text, which SQLMesh then casts. DuckDB would guess a decimal's scale from the first rows.
    texts = {name: [as_text(value) for value in values] for name, values in columns.items()}
    if context.engine_adapter.dialect == "spark":
        # From pandas, SQLMesh would first round every decimal to a whole number.
        schema = ", ".join(f"`{name.lower()}` STRING" for name in texts)
        return context.spark.createDataFrame(list(zip(*texts.values(), strict=True)), schema)
    return pd.DataFrame({name: pd.Series(values, dtype="object") for name, values in texts.items()})


def text_names(columns):
    """In capitals, which Snowflake reads alike with quotes and without."""
    return [f"C{number}" for number in range(len(columns))]


def typed_select(step, casts):
    """From texts, since SQLMesh's loaders for these databases would guess at the types."""
    pairs = zip(casts, text_names(casts), strict=True)
    return exp.select(*(sql.replace("_winze_text", c) for sql, c in pairs), dialect=step["dialect"])


def of_no_rows(select, columns):
    nulls = (exp.cast(exp.null(), "text"),) * len(columns)
    return select.limit(0).from_(exp.values([nulls], "given", text_names(columns)))


def as_upload(context, select, columns, beside):
    """By way of a table of texts, so that no value is in the database's history of queries."""
    if not any(columns.values()):
        yield of_no_rows(select, columns)
        return
    texts = [pd.Series(map(as_text, values), dtype="object") for values in columns.values()]
    frame = pd.DataFrame(dict(zip(text_names(columns), texts, strict=True)))
    types = {name: exp.DataType.build("text") for name in frame.columns}
    with context.engine_adapter.temp_table(frame, beside, types) as table:
        yield select.from_(table)


def as_queries(step, casts, columns):
    """As constants, for a database that takes no upload."""
    dialect, select = step["dialect"], typed_select(step, casts)
    parts, length = [[]], 0
    for row in zip(*columns.values(), strict=True):
        texts = map(as_text, row)
        values = [exp.cast(exp.null(), "text") if t is None else exp.convert(t) for t in texts]
        size = sum(len(value.sql(dialect).encode()) + len(" AS c100, ") for value in values)
        # The rest of the statement needs room too.
        if parts[-1] and length + size > step["longest_statement"] // 2:
            parts, length = [*parts, []], 0
        parts[-1].append(tuple(values))
        length += size
    if not parts[0]:
        return [of_no_rows(select, columns)]
    return [select.from_(exp.values(rows, "given", text_names(casts))) for rows in parts]


def as_text(value):
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    return None if value is None else str(value)
