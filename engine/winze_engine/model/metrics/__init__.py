"""The numbers that a model serves, and who reads them."""
