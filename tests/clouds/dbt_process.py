"""Runs dbt with its cloud adapters, whose libraries cannot be installed beside the others.

It is started with one end of a pipe, from which it takes commands. No adapter can connect: that for
BigQuery sends its statements back through the pipe.
"""

import socket
import sys
from multiprocessing.connection import Connection
from threading import Lock
from types import SimpleNamespace

from dbt.adapters.bigquery import connections
from dbt.cli.main import dbtRunner
from dbt_common.clients.agate_helper import table_from_data_flat
from dbt_common.exceptions import DbtDatabaseError
from google.api_core.exceptions import NotFound
from google.cloud.bigquery import SchemaField, Table

_pipe, _turn = Connection(int(sys.argv[1])), Lock()


def ask(method, *args):
    with _turn:
        _pipe.send((method, args))
        error, answer = _pipe.recv()
    if error:
        raise DbtDatabaseError(error)
    return answer


class Client:
    """As much of Google's as the adapter uses."""

    def list_datasets(self, **options):
        return [SimpleNamespace(dataset_id=name.split(".")[0]) for name in ask("listing")]

    def list_tables(self, dataset, **options):
        listed = ask("listing").items()
        return [_table(*one) for one in listed if one[0].startswith(f"{dataset.dataset_id}.")]

    def list_routines(self, dataset):
        return []

    def get_table(self, table):
        name = f"{table.dataset_id}.{table.table_id}".lower()
        if not (columns := ask("columns", name)):
            raise NotFound(name)
        return _table(name, ask("listing")[name], columns)

    def get_routine(self, routine):
        raise NotFound(str(routine))

    def delete_table(self, table, not_found_ok):
        ask("execute", f"DROP TABLE IF EXISTS `{table.dataset_id}.{table.table_id}`")

    def close(self):
        pass


def _table(name, kind, columns=()):
    table = Table(f"project.{name}", [SchemaField(column, "STRING") for column in columns])
    table._properties["type"] = kind
    return table


def execute(manager, sql, auto_begin=False, fetch=None, limit=None):
    names, rows = ask("execute", sql)
    table = table_from_data_flat([dict(zip(names, row, strict=True)) for row in rows], names)
    return connections.BigQueryAdapterResponse(_message="OK"), table


def refuse(*args, **options):
    raise OSError("a test reaches no service")


def serve():
    socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = refuse
    connections.create_bigquery_client = lambda credentials: Client()
    connections.BigQueryConnectionManager.execute = execute
    while True:
        outcome = dbtRunner().invoke(_pipe.recv())
        results = getattr(outcome.result, "results", [])
        failures = [f"{r.node.name}: {r.message}" for r in results if r.status in ("error", "fail")]
        _pipe.send((None, failures + ([str(outcome.exception)] if outcome.exception else [])))


if __name__ == "__main__":
    serve()
