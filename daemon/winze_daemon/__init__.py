"""The daemon: keeps an engine current with each model's folder, and answers over JSON-RPC."""
