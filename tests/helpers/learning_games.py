"""Small games for `learn`, which a worker can load as module:factory."""

import random

import attrs

from warcoach import Allocation, Choice, Contract, GameInfo, Observation, Outcome, Step

RAIDS = "warcoach.tests.helpers.learning_games:Raids"
SIEGE = "warcoach.tests.helpers.learning_games:Siege"
DEAF = "warcoach.tests.helpers.learning_games:Deaf"
CONTRACT = Contract(
    name="raids",
    fields={
        "crew": Allocation(parts={"farm": (1, 6), "guard": (0, 5)}),
        "song": Choice(options=["march", "dirge"]),
    },
)


class Raids:
    """The guide's colony: farm while the raiders are far, and guard while they are near."""

    info = GameInfo(name="raids", opponents=("few", "some", "many"), levels=("few", "some", "many"))
    listens = True

    def resolve(self, setup):
        return attrs.evolve(setup, minutes=setup.minutes or 3.0, opponent=setup.opponent or "some")

    def start(self, setup, inputs=None):
        return RaidsMatch(setup, self.listens)


class Deaf(Raids):
    """It ignores advice, but any plan shuffles its luck, so that paired games differ."""

    listens = False


class Siege(Raids):
    """A dirge ends the match in a draw, where the bot alone loses most games and wins some."""

    def start(self, setup, inputs=None):
        return SiegeMatch(attrs.evolve(setup, opponent="many"), listens=False)


class RaidsMatch:
    contract = CONTRACT

    def __init__(self, setup, listens):
        self._chance, self._listens = random.Random(2 * setup.seed + setup.side), listens
        self._loot = {"few": 4, "some": 12, "many": 20}[setup.opponent]
        self._limit, self._food, self.game_seconds = 60 * setup.minutes, 0, 0.0

    @property
    def outcome(self):
        if self._food >= 220:
            return Outcome("win", "victory", 1.0)
        if self.game_seconds >= self._limit:
            return Outcome("loss", "time", self._food / 220 - 1)
        return None

    def observe(self):
        facts = {"stored": self._food, "raiders": "near" if self.game_seconds % 60 >= 40 else "far"}
        return Observation(facts, totals={"crew": 6})

    def step(self, plan):
        crew = (self._listens and plan and plan.get("crew")) or {"farm": 4, "guard": 2}
        if plan:
            self._chance.random()
        raided = self.game_seconds % 60 >= 40 and self._chance.randint(0, 3) > crew["guard"]
        harvest = self._chance.randint(0, crew["farm"])
        self._food = max(0, self._food + harvest - self._loot * raided)
        self.game_seconds += 1
        return Step()

    def state_hash(self):
        return f"{self.game_seconds}:{self._food}"

    def close(self):
        pass


class SiegeMatch(RaidsMatch):
    def __init__(self, setup, listens):
        super().__init__(setup, listens)
        self._lucky, self._hid = self._chance.random() < 0.2, False

    @property
    def outcome(self):
        if self.game_seconds < 30:
            return None
        if self._hid:
            return Outcome("draw", "time", 0.0)
        return Outcome("win", "victory", 1.0) if self._lucky else Outcome("loss", "victory", -1.0)

    def step(self, plan):
        self._hid = self._hid or bool(plan and plan.get("song") == "dirge")
        return super().step(plan)
