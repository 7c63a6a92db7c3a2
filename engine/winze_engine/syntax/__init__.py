"""Text to declarations, and places back to lines and columns."""
