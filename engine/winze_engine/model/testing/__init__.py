"""A test of the model: rows for its sources, and what must become of them."""
