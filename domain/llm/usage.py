"""What the requests of one or more matches came to."""

import attrs


@attrs.frozen(kw_only=True)
class Usage:
    """Counts of requests, and what they took.

    A request was *usable*, *unanswered* or *invalid*, unless its game ended first.
    *fallbacks* are the decisions that the rules had to take in the model's place.

    Tokens and cost include cached replies, so that they say what such play takes, and a resumed
    run gives the same figures. *seconds* covers only the *timed* replies, which came from a server.
    """

    requests: int = 0
    usable: int = 0
    unanswered: int = 0
    invalid: int = 0
    repairs: int = 0
    fallbacks: int = 0
    clamps: int = 0
    dropped: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    uncounted: int = 0
    cost: float = 0.0
    unpriced: int = 0
    timed: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        # Rounding makes a sum the same in any order.
        return Usage(**{n: round(getattr(self, n) + getattr(other, n), 9) for n in _COUNTS})


_COUNTS = tuple(attrs.fields_dict(Usage))
