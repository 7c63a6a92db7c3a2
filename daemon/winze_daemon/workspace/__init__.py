"""Open models: each with its folder, its engine and a thread of its own."""
