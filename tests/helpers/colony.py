"""A tiny coached game and small working fakes, for tests of the use cases."""

import json
import random

import attrs

from warcoach import (
    Allocation,
    Choice,
    Completion,
    Contract,
    GameInfo,
    Observation,
    Outcome,
    Scene,
    Step,
    Text,
    Verdict,
)

COLONY = Contract(
    name="colony",
    instructions="You advise a small colony.",
    fields={
        "why": Text(),
        "stance": Choice(options=["grow", "fortify"]),
        "crew": Allocation(parts={"farm": (1, 9), "mine": (0, 5)}),
    },
)
QUIET_COLONY = attrs.evolve(
    COLONY,
    fields={
        name: attrs.evolve(field, optional=name != "why") for name, field in COLONY.fields.items()
    },
)
GROW = json.dumps({"stance": "grow"})
FORTIFY = json.dumps({"stance": "fortify"})


class Answers:
    """Gives each answer in turn, then repeats the last. An exception is raised, a function run."""

    def __init__(self, *answers):
        self._answers = list(answers)
        self.prompts = []

    def complete(self, prompt, *, timeout):
        answer = self._answers[min(len(self.prompts), len(self._answers) - 1)]
        self.prompts.append(prompt)
        if isinstance(answer, Exception):
            raise answer
        answer = answer() if callable(answer) else answer
        return Completion(answer) if isinstance(answer, str) else answer

    def close(self):
        pass


class ListSink(list):
    write = list.append

    def close(self):
        pass


class ColonyGame:
    """Win by storing 150 food within the time limit. Growing doubles the harvest."""

    info = GameInfo(name="colony")

    def __init__(self, contract=COLONY):
        self._contract = contract

    def resolve(self, setup):
        return attrs.evolve(setup, minutes=setup.minutes or 2.0)

    def start(self, setup, inputs=None):
        match = ColonyMatch(setup)
        match.contract = self._contract
        return match


class ColonyMatch:
    contract = COLONY

    def __init__(self, setup):
        self.game_seconds = 0.0
        self._limit = setup.minutes * 60
        self._food = 0
        self.reseed(setup.seed * 2 + setup.side)

    @property
    def outcome(self):
        if self._food >= 150:
            return Outcome("win", "victory", 1.0)
        if self.game_seconds >= self._limit:
            return Outcome("loss", "time", self._food / 150 - 1)
        return None

    def step(self, plan):
        self.game_seconds += 1
        stance = plan and plan.get("stance")
        self._food += self._chance.randint(0, 2) * (2 if stance == "grow" else 1)
        verdicts = [Verdict("stance", stance == "grow", "no enemy near")] if stance else []
        return Step(verdicts, ["a minute passed"] if self.game_seconds % 60 == 0 else [])

    def observe(self):
        return Observation({"food": self._food}, totals={"crew": 6})

    def state_hash(self):
        return f"{self.game_seconds}:{self._food}"

    def reseed(self, seed):
        self._chance = random.Random(seed)

    def board(self):
        return None

    def scene(self):
        return Scene(text=f"{self._food} food")

    def close(self):
        pass
