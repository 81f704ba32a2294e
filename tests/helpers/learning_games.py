"""Small games for `learn`, which a worker can load as module:factory."""

import random

import attrs

from warcoach import Allocation, Choice, Contract, GameInfo, Number, Observation, Outcome, Step

RAIDS = "warcoach.tests.helpers.learning_games:Raids"
SIEGE = "warcoach.tests.helpers.learning_games:Siege"
DEAF = "warcoach.tests.helpers.learning_games:Deaf"
VOYAGE = "warcoach.tests.helpers.learning_games:Voyage"
LOCK = "warcoach.tests.helpers.learning_games:Lock"
LEVELS = ("few", "some", "many")
CONTRACT = Contract(
    name="raids",
    fields={
        "crew": Allocation(parts={"farm": (1, 6), "guard": (0, 5)}),
        "song": Choice(options=["march", "dirge"]),
    },
)


class Raids:
    """The guide's colony: farm while the raiders are far, and guard while they are near."""

    info = GameInfo(name="raids", opponents=LEVELS, levels=LEVELS, observe_every=4)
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


class Voyage:
    """Four numbers decide how far a ship gets in 20 days. No rule needs a condition."""

    info = GameInfo(name="voyage", sides=1)

    def resolve(self, setup):
        return setup

    def start(self, setup, inputs=None):
        return VoyageMatch(setup.seed)


class VoyageMatch:
    contract = Contract(
        name="voyage",
        fields={
            "sail": Number(range=(0, 1)),
            "ballast": Number(range=(0, 40), whole=True),
            "angle": Number(range=(-30, 30)),
            "rations": Number(range=(0.5, 3)),
        },
    )
    usual = (("sail", 0.4), ("ballast", 20), ("angle", 0), ("rations", 2))

    def __init__(self, seed):
        self._chance, self._miles, self.game_seconds = random.Random(seed), 0.0, 0.0
        self._goal, self._wind = self._chance.gauss(15, 1.2), 1.0

    @property
    def outcome(self):
        if self.game_seconds < 20:
            return None
        lead = max(-1.0, min(1.0, self._miles / self._goal - 1))
        return Outcome("win" if lead >= 0 else "loss", "time", lead)

    def observe(self):
        return Observation({"day": self.game_seconds, "wind": self._wind, "miles": self._miles})

    def step(self, plan):
        sail, ballast, angle, rations = ((plan or {}).get(*one) for one in self.usual)
        # More sail needs more ballast, so the numbers cannot be found one at a time.
        off = [(sail - 0.82) / 0.45, (ballast - 34 * sail + 16) / 14, (angle - 9) / 22]
        speed = 1 / (1 + sum(one**2 for one in [*off, (rations - 1.15) / 1.1]))
        self._miles = round(self._miles + speed * self._wind * self._chance.gauss(1, 0.3), 3)
        self._wind = round(self._chance.uniform(0.6, 1.3), 2)
        self.game_seconds += 1
        return Step()

    def state_hash(self):
        return f"{self.game_seconds}:{self._miles}"


class Lock(Voyage):
    """Two keys open it only together. An alarm makes a loss worse, and oil saves a second."""

    info = GameInfo(name="lock", sides=1)

    def start(self, setup, inputs=None):
        return LockMatch()


class LockMatch:
    contract = Contract(name="lock", fields={"first": Choice(options=["a"])})

    def __init__(self):
        self._plan, self._is_oiled, self.game_seconds = {}, False, 0.0

    @property
    def outcome(self):
        if self.game_seconds < 12 - self._is_oiled:
            return None
        if self._plan == {"first": "g", "second": "c"}:
            return Outcome("win", "victory", 1.0)
        return Outcome("loss", "time", -1.0 if "alarm" in self._plan else -0.2)

    def observe(self):
        return Observation({"turn": self.game_seconds})

    def step(self, plan):
        self._plan = dict(plan or {})
        self._is_oiled = bool(self._plan.pop("oil", None))
        self.game_seconds += 1
        return Step()

    def state_hash(self):
        return f"{self.game_seconds}:{self._plan}"

    def close(self):
        pass
