"""A task that a worker can import."""

import os
import random

import attrs

from warcoach import Prompt


@attrs.frozen
class Draw:
    """Draws from the global generator before and after a wait for the model."""

    seed: int

    def __call__(self, context):
        random.seed(self.seed)
        first = random.random()
        context.client("model").complete(Prompt(messages=()), timeout=60)
        return os.getpid(), first, random.random()
