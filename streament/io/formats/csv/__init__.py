"""How the head of a delimited table shows its dialect, its start and its header."""
