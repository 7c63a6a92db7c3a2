pytest_plugins = ["tests.engines", "tests.runners"]
