"""The canonical form of a value. The layout and its inline functions are in keys.pxd."""
