"""A team's own dbt or SQLMesh project, read as data."""
