"""Three-way merge of model files by name, keeping the bytes that nobody touched."""
