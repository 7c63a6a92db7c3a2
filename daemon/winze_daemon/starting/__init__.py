"""`init`: a model from a small example, from files, or from the tables that a team has."""
