from tests.preview.conftest import client, open_model, write

__all__ = ["client", "open_model", "write"]
