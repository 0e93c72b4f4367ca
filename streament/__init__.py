"""Exact, one-pass entropy of categorical data."""
