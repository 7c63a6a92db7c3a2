"""A SQLMesh project. The files in `runtime/` are copied into it."""
