"""The tables and checks of an entity."""
