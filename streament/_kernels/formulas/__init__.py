"""The arithmetic of entropies and divergences."""
