"""YAML text to a tree, a tree to specs, and places back to lines and columns."""
