"""Paths, globs, URLs and open files, as streams of plain bytes."""
