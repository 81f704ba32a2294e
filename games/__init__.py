"""Deterministic engines that know nothing of models or of the rest of warcoach."""
