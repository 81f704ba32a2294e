"""Put a language model into a game bot safely, and measure whether it helps."""
