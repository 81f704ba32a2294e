"""Clean processes, which end with the one that started them."""
