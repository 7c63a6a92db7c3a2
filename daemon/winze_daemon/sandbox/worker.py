"""The process that holds DuckDB.

Each line in is SQL, or a file to read into the table `file`. Each line out is rows or an error.
"""

import json
import resource
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from winze_daemon.sandbox.files.options import Options, Unreadable
from winze_daemon.sandbox.files.reading import read

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ROWS_AT_A_TIME = 20_000
_MEMORY_BYTES = 2 << 30
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": "1GiB",
    "threads": 2,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


def main() -> None:
    # DuckDB's own limit leaves out what a single expression allocates.
    if sys.platform == "linux":
        inherited = set(resource.getrlimit(resource.RLIMIT_DATA)) - {resource.RLIM_INFINITY}
        most = min({_MEMORY_BYTES, *inherited})
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    # DuckDB would import these, if they are installed, at a second's cost.
    sys.modules.update(dict.fromkeys(("numpy", "pandas", "pyarrow")))  # type: ignore[arg-type]
    import duckdb

    database = duckdb.connect(config=_SETTINGS)
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    for line in sys.stdin:
        # In case the daemon is gone by then.
        signal.alarm(int(sys.argv[1]))
        reply: object
        try:
            asked = json.loads(line)
            is_sql = isinstance(asked, str)
            reply = database.execute(asked).fetchall() if is_sql else [(_load(database, **asked),)]
        except (duckdb.Error, MemoryError, Unreadable, OSError) as error:
            reply = {"kind": type(error).__name__, "message": str(error)}
        print(json.dumps(reply), flush=True)


def _load(database: "DuckDBPyConnection", file: str, options: Any, expected: list[str]) -> Any:
    layout, rows = read(Path(file), msgspec.convert(options, Options), set(expected))
    database.execute("CREATE OR REPLACE TABLE file (number BIGINT, cells TEXT[])")
    insert = "INSERT INTO file SELECT UNNEST($1::JSON::BIGINT[]), UNNEST($2::JSON::TEXT[][])"
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        columns = zip(*rows[start : start + _ROWS_AT_A_TIME], strict=True)
        lists = (msgspec.json.encode(column, enc_hook=str) for column in columns)
        database.execute(insert, [text.decode() for text in lists])
    return msgspec.to_builtins(layout)


if __name__ == "__main__":
    main()
