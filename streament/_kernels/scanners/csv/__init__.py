"""The CSV scanner."""
