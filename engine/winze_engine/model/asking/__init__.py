"""A question to some metrics, turned into the figures that answer it, or refused."""
