"""The model as plain values, for scripts and front ends."""
