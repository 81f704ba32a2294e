"""Referee one match, repeat it from its replay, and run a ladder of them."""
