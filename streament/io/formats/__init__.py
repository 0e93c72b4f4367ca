"""The formats, and how the head of a file shows its layout."""
