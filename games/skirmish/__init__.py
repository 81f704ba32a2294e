"""A deterministic tabletop-style fight between two parties on a square grid."""
