"""Time stamps to nanoseconds since 1970."""
