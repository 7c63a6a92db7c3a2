import pytest

import winze


@pytest.fixture(scope="package")
def client():
    with winze.connect(shared=False) as client:
        yield client
