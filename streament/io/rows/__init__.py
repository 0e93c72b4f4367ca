"""From the bytes of a file to batches of the requested rows."""
