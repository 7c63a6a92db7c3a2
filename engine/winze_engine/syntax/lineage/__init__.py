"""The `.lineage` language."""
