"""Everything that reads, writes or watches a folder."""
