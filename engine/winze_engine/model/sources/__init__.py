"""Where rows come from, and how each source spells an entity."""
