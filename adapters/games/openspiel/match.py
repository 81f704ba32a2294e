"""An OpenSpiel state behind the turn-based port. Each move counts as one game second."""

import random
import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from types import ModuleType
from typing import Any, Literal

from ....domain.frozen import digest
from ....domain.game import Outcome, Scene, Setup, Step
from ....domain.observation import Observation
from ....domain.policy.actions import Action, ActionResult, Offer, Played
from ....domain.policy.rulebook import Rulebook, Turn
from ....domain.text import one_line
from ...storage.strategies import load_manual

DEFAULT_MINUTES = 30.0
MAX_SIGHT_CHARS = 8_000

_UCT, _SEARCH_MEGABYTES = 2.0, 100
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MOST_MOVES_SHOWN = 60


class OpenSpielMatch:
    """*setup* is resolved. With no `simulations` in it, the opponent moves at random."""

    def __init__(self, pyspiel: ModuleType, game: Any, setup: Setup) -> None:
        self.rulebook = rulebook()
        self._pyspiel = pyspiel
        self._game = game
        self._type = game.get_type()
        self._open = self._type.information.name == "PERFECT_INFORMATION"
        self._side = setup.side
        self._most_moves = max(1, round(60 * (setup.minutes or DEFAULT_MINUTES)))
        self._simulations = setup.options.get("simulations", 0)
        self.state = game.new_initial_state()
        self._moves = self._turns = 0
        self._last_moves: deque[str] = deque(maxlen=2)
        self.reseed(setup.seed)
        self._draw = _whole(self._defaults)
        self._roll_chance()

    @property
    def game_seconds(self) -> float:
        return float(self._moves)

    @property
    def outcome(self) -> Outcome | None:
        if not self.state.is_terminal():
            return Outcome("draw", "time") if self._moves >= self._most_moves else None
        returns = self.state.returns()
        ours, theirs = returns[self._side], returns[1 - self._side]
        low, high = self._game.min_utility(), self._game.max_utility()
        # Partners always tie, so there the margin says how well they did together.
        lead = 2 * ours - low - high if self._type.utility.name == "IDENTICAL" else ours - theirs
        result: Literal["win", "loss", "draw"] = (
            "draw" if ours == theirs else "win" if ours > theirs else "loss"
        )
        return Outcome(result, "victory", max(-1.0, min(1.0, lead / (high - low or 1))))

    @property
    def awaits_actions(self) -> bool:
        return self.outcome is None and self.state.current_player() == self._side

    def observe(self) -> Observation:
        facts = {
            "game": self._type.long_name,
            "round": self._turns + 1,
            "actor": f"player {self._side}",
            "sight": _lines(self._sight()),
            "last_moves": self._last_moves,
            "draw": self._draw,
        }
        moves = list(self._legal_moves()) if self.awaits_actions else []
        return Observation(facts, {"move": moves}, brief=self._type.short_name)

    def _sight(self) -> str:
        """Never str(state), which shows hidden cards. With secrets, the history matters too."""
        kind = self._type
        recall = kind.provides_information_state_string and not self._open
        if recall or not kind.provides_observation_string:
            return str(self.state.information_state_string(self._side))
        return str(self.state.observation_string(self._side))

    def _legal_moves(self) -> dict[str, int]:
        names = {move: self._name(move) for move in self.state.legal_actions()}
        uses = Counter(names.values())
        return {
            name if uses[name] == 1 else f"{name} #{move}": move for move, name in names.items()
        }

    def _name(self, move: int) -> str:
        name = self.state.action_to_string(self.state.current_player(), move)
        return " ".join(one_line(name).split()) or str(move)

    def play(self, actions: Sequence[Action]) -> Played:
        legal = self._legal_moves() if self.awaits_actions else {}
        name = actions[0].params.get("move") if len(actions) == 1 else None
        if (
            not isinstance(name, str)
            or name not in legal
            or actions[0] != Action("play", {"move": name})
        ):
            return Played([ActionResult("illegal", refused=True)] * max(1, len(actions)))
        self._turns += 1
        self._draw = _whole(self._defaults)
        self._last_moves.append(f"you {name}")
        return Played([ActionResult("done")], [f"You play {name}.", *self._apply(legal[name])])

    def advance(self) -> Step:
        legal = self.state.legal_actions()
        search = self._simulations and len(legal) > 1
        move = self._search() if search else legal[_whole(self._opponent) % len(legal)]
        name = self._name(move)
        if self._open:
            self._last_moves.append(f"the opponent {name}")
        return Step(events=[f"The opponent plays {name}.", *self._apply(move)])

    def _search(self) -> int:
        pyspiel, seed = self._pyspiel, _whole(self._opponent)
        rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(
            self._game, rollouts, _UCT, self._simulations, _SEARCH_MEGABYTES, True, seed, False
        )
        return int(bot.step(self.state.clone()))

    def _apply(self, move: int) -> list[str]:
        self.state.apply_action_with_legality_check(move)
        self._moves += 1
        return self._roll_chance()

    def _roll_chance(self) -> list[str]:
        events = []
        while self.state.is_chance_node():
            moves, chances = zip(*self.state.chance_outcomes(), strict=True)
            bounds = list(accumulate(chances))  # sum() rounds differently since Python 3.12
            move = moves[bisect_left(bounds, self._chance.random() * bounds[-1])]
            if self._open:
                events.append(f"Chance: {self._name(move)}.")
            self.state.apply_action(move)
        return events

    def state_hash(self) -> str:
        return digest([self.state.history(), self._sight()])[:16]

    def reseed(self, seed: int) -> None:
        # Apart, so that the two arms of a comparison are dealt the same cards.
        self._chance, self._opponent, self._defaults = (
            random.Random(f"{stream} {seed}") for stream in ("chance", "opponent", "defaults")
        )

    def scene(self) -> Scene:
        sight = self._sight()
        return Scene(text=_chess_board(sight) or "\n".join(_lines(sight)))


def _chess_board(sight: str) -> str | None:
    """A position in FEN, drawn as a board. None for any other text."""
    if not re.match(r"([1-8a-zA-Z]{1,8}/){7}[1-8a-zA-Z]{1,8} [wb] ", sight):
        return None
    ranks = re.sub(r"\d", lambda empty: "." * int(empty[0]), sight.split()[0]).split("/")
    rows = [f"{8 - number}  {' '.join(rank)}" for number, rank in enumerate(ranks)]
    return "\n".join([*rows, "   a b c d e f g h"])


def _whole(stream: random.Random) -> int:
    return int(stream.random() * 2**31)


def _lines(text: str) -> list[str]:
    plain = _COLOUR.sub("", text)
    cut = len(plain) - MAX_SIGHT_CHARS
    lines = [one_line(line).rstrip() for line in plain[-MAX_SIGHT_CHARS:].splitlines()]
    return [f"[{cut} earlier characters not listed]"] * (cut > 0) + [line for line in lines if line]


@cache
def rulebook() -> Rulebook:
    return Rulebook(load_manual("openspiel"), OpenSpielTurn)


class OpenSpielTurn(Turn):
    def legal_actions(self) -> Sequence[Offer]:
        return [Offer("play", {"move": self.observation.options["move"]}, _MOST_MOVES_SHOWN)]

    def setting(self) -> str:
        return f"The game is {self.observation.facts['game']}."

    def view(self) -> str:
        facts = self.observation.facts
        lines = [f"Turn {self.round}. You are {self.actor}.", *facts["sight"]]
        if facts["last_moves"]:
            lines.append(f"Last moves: {'; '.join(facts['last_moves'])}")
        return "\n".join(lines)

    def default(self) -> Sequence[Action]:
        """A random move: OpenSpiel cannot search from what one player sees."""
        moves = self.offers[0].params["move"]
        return [Action("play", {"move": moves[self.observation.facts["draw"] % len(moves)]})]
