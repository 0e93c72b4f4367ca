"""Mutation fuzzing of the compiled readers against their plain twins: python -m fuzz NAME --seconds N."""
