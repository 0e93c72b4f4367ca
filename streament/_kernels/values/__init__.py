"""Values as keys, and keys as ids."""
