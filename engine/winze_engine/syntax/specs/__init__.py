"""The keys of every document, as written. The decoder and the JSON Schema follow these."""
