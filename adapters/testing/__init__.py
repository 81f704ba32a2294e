"""What `warcoach.testing` offers to the suites of users."""
