"""The column batch that every format and container ends in."""
