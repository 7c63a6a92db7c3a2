"""JSON-RPC over a byte stream. Knows nothing of models."""
