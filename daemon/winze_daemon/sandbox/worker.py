"""The process that holds DuckDB. Each line in is SQL, and each line out its rows or its error."""

import json
import resource
import signal
import sys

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
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    # In case the daemon is gone by then.
    signal.alarm(int(sys.argv[1]))
    # DuckDB would import these, if they are installed, at a second's cost.
    sys.modules.update(dict.fromkeys(("numpy", "pandas", "pyarrow")))  # type: ignore[arg-type]
    import duckdb

    database = duckdb.connect(config=_SETTINGS)
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    for line in sys.stdin:
        reply: object
        try:
            reply = database.execute(json.loads(line)).fetchall()
        except (duckdb.Error, MemoryError) as error:
            reply = {"kind": type(error).__name__, "message": str(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
