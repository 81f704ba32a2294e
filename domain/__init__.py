"""Pure values and functions: no I/O, thread, clock or global random state."""
