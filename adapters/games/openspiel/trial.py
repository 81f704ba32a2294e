"""A script that plays the first moves of the game in its argument, and prints why it cannot."""

import random
import sys
from importlib import import_module

_MOVES = 200


def _try(name: str) -> None:
    game = import_module("pyspiel").load_game(name)
    kind, state, dice = game.get_type(), game.new_initial_state(), random.Random(0)
    for _ in range(_MOVES if kind.dynamics.name == "SEQUENTIAL" else 0):
        if state.is_terminal():
            return
        if kind.provides_observation_string and not state.is_chance_node():
            state.observation_string(0)
        if not (moves := state.legal_actions()):
            raise ValueError("with these parameters, a player is left with no move")
        state.apply_action(dice.choice(moves))


if __name__ == "__main__":
    try:
        _try(sys.argv[1])
    except Exception as error:
        print(error)
        sys.exit(1)
