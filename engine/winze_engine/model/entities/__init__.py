"""What the data means: entities, their rules and the catalog."""
