"""Saved state: accumulators as JSON and flat arrays, for files and for pickles. See docs/state.md."""
