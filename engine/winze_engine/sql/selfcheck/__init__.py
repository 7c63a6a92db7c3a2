"""One query by which a database shows that it reads winze's SQL as winze means it."""
