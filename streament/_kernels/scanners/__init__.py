"""Bytes to column batches, for each text format. No scanner does I/O."""
