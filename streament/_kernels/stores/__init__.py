"""Counts by id: exact, in a window, under decay or by bucket of time."""
