"""One match: play it, and check its replay."""
