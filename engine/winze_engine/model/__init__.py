"""The resolved model: what the declarations mean."""
