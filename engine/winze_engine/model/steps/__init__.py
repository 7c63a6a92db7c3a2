"""Users' own code under a contract."""
