"""Counting within a memory budget."""
