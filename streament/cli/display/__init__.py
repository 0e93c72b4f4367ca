"""What the commands write, to a pipe or a terminal."""
