"""The SQL expressions that users write, read and type-checked."""
