pytest_plugins = ["tests.runners"]
