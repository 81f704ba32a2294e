"""Shipped data: contracts, provider profiles, strategies and example sweeps."""
