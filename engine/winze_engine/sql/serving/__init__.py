"""The tables and figures that people query."""
