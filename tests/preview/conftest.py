import pytest

import winze
from tests.support import encoded


@pytest.fixture(scope="package")
def client():
    with winze.connect(shared=False) as client:
        yield client


@pytest.fixture
def write(tmp_path):
    def write(files, name="model"):
        for path, data in encoded(files).items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture
def open_model(client, write):
    return lambda files: client.open(write(files))
