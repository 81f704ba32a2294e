"""The rules of the Arena: what a slot sees and may order, time, the result, and the ladder."""
