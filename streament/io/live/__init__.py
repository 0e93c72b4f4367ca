"""Following logs as they are written."""
