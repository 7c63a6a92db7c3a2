"""One function a route. Each takes a `Visit` that the gate has already admitted."""
