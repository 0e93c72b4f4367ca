"""Reading files: sources, formats, and the parallel scan."""
