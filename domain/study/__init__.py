"""Comparisons and sweeps as values: what to play, what came of it, and what that shows."""
