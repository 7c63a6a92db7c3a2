"""One graph from source column to dashboard, and the questions that it answers."""
