"""Compiled kernels. They know no files and no options."""
