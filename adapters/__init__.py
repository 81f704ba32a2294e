"""What fills the ports: model clients, games, storage and the command line."""
