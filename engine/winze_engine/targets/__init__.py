"""Thin envelopes that turn the shared SQL into the files of one tool."""
