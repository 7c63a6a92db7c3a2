"""What keeps an edit cheap: memoized queries, the index that they read, and fingerprints."""
