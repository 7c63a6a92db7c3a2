"""A Cube data model."""
