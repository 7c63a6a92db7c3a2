import pytest

import winze
from tests.testing.orders import MODEL, messages, write


@pytest.fixture(scope="module")
def client():
    with winze.connect(shared=False) as connected:
        yield connected


@pytest.fixture
def run(client, tmp_path):
    """Each test's failures, by its name."""
    return lambda model=MODEL, **tests: messages(
        client.open(write(tmp_path, model, **tests)).test()
    )
