"""The use cases as plain functions, with their adapters picked by name."""
