"""The model as SELECTs and checks, shared by every target."""
