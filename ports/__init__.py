"""The Protocols through which the core reaches models, games and storage."""
