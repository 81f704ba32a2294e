"""Where the games of a study run, and how its results are drawn."""
