"""What an advisor may say, what it is told, and how its reply becomes a plan."""
