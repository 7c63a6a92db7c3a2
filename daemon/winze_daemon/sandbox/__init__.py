"""Runs the SQL of a model over its samples, in a DuckDB that can reach nothing else."""
