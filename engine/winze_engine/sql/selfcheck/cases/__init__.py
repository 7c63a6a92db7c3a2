"""What each value must come out as, on every database. The tests run the same cases."""
