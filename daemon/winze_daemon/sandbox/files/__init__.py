"""A file as people save it, to a header and rows. This runs in the sandbox, under its limits.

No message quotes a cell, since nothing says yet which values are private.
"""
