"""The SQL that shows what a model makes of its samples. Running it is left to the caller."""
