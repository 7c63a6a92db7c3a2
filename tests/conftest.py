pytest_plugins = ["tests.databases", "tests.runners"]
