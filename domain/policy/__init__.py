"""A model picks a turn's actions: what it is offered, what it is told, and what is accepted."""
