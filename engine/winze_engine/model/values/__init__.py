"""Types, constants, paths, patterns and the transforms between them."""
