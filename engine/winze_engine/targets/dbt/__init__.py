"""A dbt project. The files in `runtime/` are copied into it."""
