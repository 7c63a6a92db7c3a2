"""A throw-away Trino, whose catalog `lake` is Iceberg tables in a folder."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

CATALOG = "lake"

# Where `make test-all` installs it.
_INSTALLED = Path(__file__).parents[1] / ".venv/trino/opt/trino-server"

# Every query of a test is new and small, so the JVM's optimizing compiler only costs time.
_QUICK_JVM = ("-Xmx3G", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")

_SECONDS_TO_START = 300


def connect(port, **settings):
    import trino

    return trino.dbapi.connect("127.0.0.1", port, user="winze", catalog=CATALOG, **settings)


@contextmanager
def trino_cluster(folder, workers=0, connectors=()):
    """Yields the coordinator's port. With no workers, the coordinator does the work.

    Each of `connectors` is one more catalog, of that name.
    """
    coordinator = _free_port()
    shared = {
        "discovery.uri": f"http://127.0.0.1:{coordinator}",
        "http-server.log.enabled": "false",
        "task.concurrency": 1,
    }
    leading = {
        "coordinator": "true",
        "http-server.http.port": coordinator,
        "node-scheduler.include-coordinator": "false" if workers else "true",
        "query.max-history": 20,
        "query.min-expire-age": "10s",
    }
    nodes = {"coordinator": leading}
    for number in range(workers):
        nodes[f"worker_{number}"] = {"coordinator": "false", "http-server.http.port": _free_port()}
    (folder / CATALOG).mkdir(parents=True)
    catalogs = {name: {"connector.name": name} for name in connectors}
    catalogs[CATALOG] = {
        "connector.name": "iceberg",
        "iceberg.catalog.type": "TESTING_FILE_METASTORE",
        "hive.metastore.catalog.dir": (folder / CATALOG).as_uri(),
    }
    with ExitStack() as running:
        processes = [
            running.enter_context(_node(folder / name, shared | config, catalogs))
            for name, config in nodes.items()
        ]
        _wait_until_ready(coordinator, processes, folder)
        yield coordinator


@contextmanager
def _node(folder, config, catalogs):
    home = Path(os.environ.get("WINZE_TRINO_HOME", _INSTALLED))
    if not (home / "lib").is_dir():
        pytest.fail(f"Trino is not in {home}: run `make trino`, or set WINZE_TRINO_HOME")
    for path in ("etc/catalog", "plugin"):
        (folder / path).mkdir(parents=True)
    for name, catalog in catalogs.items():
        # Loading all of the plugins would take minutes.
        plugin = f"plugin/{catalog['connector.name']}"
        (folder / plugin).symlink_to(home / plugin)
        _write_properties(folder / f"etc/catalog/{name}.properties", catalog)
    _write_properties(folder / "etc/config.properties", config)
    properties = {
        "config": folder / "etc/config.properties",
        "plugin.dir": folder / "plugin",
        "node.environment": "test",
        "node.id": folder.name,
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "jdk.attach.allowAttachSelf": "true",
    }
    command = ["java", "-cp", f"{home}/lib/*", *_QUICK_JVM, "-XX:ReservedCodeCacheSize=512M"]
    command += [f"-D{name}={value}" for name, value in properties.items()]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [*command, "io.trino.server.TrinoServer"], cwd=folder, stdout=log, stderr=log
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _write_properties(path, properties):
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _wait_until_ready(port, processes, folder):
    from trino.exceptions import Error, HttpError

    active = "SELECT COUNT(*) FROM system.runtime.nodes WHERE state = 'active'"
    deadline = time.monotonic() + _SECONDS_TO_START
    while time.monotonic() < deadline and all(process.poll() is None for process in processes):
        try:
            with connect(port, max_attempts=1) as connection:
                if connection.cursor().execute(active).fetchall() == [[len(processes)]]:
                    return
        except (Error, HttpError):
            pass
        time.sleep(0.5)
    pytest.fail(f"Trino did not start. Its logs are under {folder}")


@pytest.fixture(scope="session")
def trino_port(tmp_path_factory):
    """Each of pytest's processes has a server of its own, unless WINZE_TRINO_PORT names one."""
    if port := os.environ.get("WINZE_TRINO_PORT"):
        yield int(port)
    else:
        with trino_cluster(tmp_path_factory.mktemp("trino")) as port:
            yield port
