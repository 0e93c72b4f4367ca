"""Counting ranges of files side by side."""
