"""The team's own SQL, joined to the model. None of it is parsed until it is asked about."""
