"""Many matches: compare, sweep, fork, commentary and export."""
