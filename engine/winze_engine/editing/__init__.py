"""What an editor asks at a position, and the edits that it may make."""
