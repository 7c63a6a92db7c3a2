import pytest

import winze
from tests.support import engine_of
from winze_daemon.sandbox.files.options import Options
from winze_daemon.sandbox.profiling import profile
from winze_daemon.sandbox.readers import SampleFile, read_sample
from winze_daemon.sandbox.sandbox import Sandbox


@pytest.fixture(scope="package")
def client():
    with winze.connect(shared=False) as client:
        yield client


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox"), lambda: None) as sandbox:
        yield sandbox


@pytest.fixture
def draft(sandbox):
    """A file's draft, as its YAML and its notes. It must pass `check`, unless `errors` are named."""

    def draft(name, data, model="", into=None, errors=()):
        sandbox.renew()
        (sandbox.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        read_sample(sandbox, SampleFile(name, name, Options()))
        table, drafter = profile(sandbox, name.partition(".")[0]), engine_of(model).drafter()
        made = drafter.onto(table, into) if into else drafter.of_file(table)
        found = engine_of({"model.yaml": model, **made.files}).diagnostics()
        assert [d.code for d in found if d.severity == "error"] == list(errors), found
        [text] = made.files.values()
        return text.decode(), "\n".join(made.notes)

    return draft


@pytest.fixture
def init(client, tmp_path):
    """`init --from`, as a user runs it, into the folder `model`."""

    def init(name, data, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return client.init(tmp_path / "model", [tmp_path / name], **options)

    return init


@pytest.fixture
def rows(client, tmp_path):
    """An entity of the folder `model`, without winze's own columns."""

    def rows(entity):
        shown = client.open(tmp_path / "model").preview(entity)
        assert not (shown.stops or shown.missing_paths), shown
        names = [column.name for column in shown.columns]
        return [
            {name: cell for name, cell in zip(names, row, strict=True) if name[0] != "_"}
            for row in shown.rows
        ]

    return rows
