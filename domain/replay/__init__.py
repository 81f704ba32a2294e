"""The record of a match: its records, and the decisions that they hold."""
