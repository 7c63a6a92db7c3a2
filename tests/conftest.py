import gc

pytest_plugins = [
    "tests.trino_server",
    "tests.databases",
    "tests.warehouses",
    "tests.snowflake.warehouse",
    "tests.clouds.stand_ins",
    "tests.runners",
]

# At Python's default, SQLMesh and dbt spend up to a fifth of their time collecting garbage.
gc.set_threshold(100_000, 20, 20)
