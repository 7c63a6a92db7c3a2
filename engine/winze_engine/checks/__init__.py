"""Rules that look across a resolved entity, one small function each."""
