"""Files that warcoach reads and writes."""
