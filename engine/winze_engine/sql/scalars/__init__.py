"""SQL for one value."""
