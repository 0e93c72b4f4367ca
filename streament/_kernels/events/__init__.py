"""The calls that are made once for each event."""
