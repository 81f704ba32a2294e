"""A function that plays a whole match and calls `advise`, presented as a game that is stepped.

The function runs on a thread of its own, and it and the match take strict turns: each call of
`advise` hands over an observation, and waits for the plan of one step.
"""

import inspect
import os
import threading
from collections.abc import Callable, Mapping
from queue import SimpleQueue
from typing import Any, TypeAlias

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.plan import Plan, Verdict
from ...domain.errors import SetupError
from ...domain.frozen import Json, digest, freeze
from ...domain.game import GameInfo, Outcome, Setup, Step
from ...domain.observation import Observation
from ...domain.study.design import FUNCTION
from ...domain.text import describe_error, shorten

# It is called as match(seed, advise), with any options of the game as keywords.
MatchFunction: TypeAlias = Callable[..., object]

_TRIAL_SEEDS = 3
_UNWIND_SECONDS = 5.0
_LEADS = {"win": 1.0, "draw": 0.0, "loss": -1.0}


class _Abandoned(BaseException):
    """Unwinds a function whose match was closed. A harness would catch an Exception."""


@attrs.frozen
class FunctionGame:
    """The game of a *function*. One call of `advise` is one step, and counts as one game second."""

    function: MatchFunction
    contract: Contract
    repeats: bool = True

    @property
    def info(self) -> GameInfo:
        name = getattr(self.function, "__name__", "match").strip("<>")
        return GameInfo(name=FUNCTION + name, sides=1, repeats=self.repeats)

    def resolve(self, setup: Setup) -> Setup:
        if setup.minutes or setup.side:
            raise SetupError("a function keeps its own time and picks its own side, by the seed.")
        keywords = _keywords(setup)
        try:
            inspect.signature(self.function).bind(setup.seed, print, **keywords)
        except TypeError as error:
            arguments = ", ".join(["seed", "advise", *(f"{key}=..." for key in keywords)])
            raise SetupError(f"the function must take ({arguments}), but: {error}.") from None
        return setup

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> "FunctionMatch":
        return FunctionMatch(self.function, self.contract, setup)

    def try_out(self, setup: Setup) -> None:
        """Play a match with no advice, so that a mistake shows now and with its traceback."""
        opponent = setup.opponent and setup.opponent.split(",")[0]  # `learn` takes several.
        for seed in range(setup.seed, setup.seed + _TRIAL_SEEDS):
            trial = self.resolve(attrs.evolve(setup, seed=seed, opponent=opponent))
            try:
                match = self.start(trial)
                while match.outcome is None:
                    match.step(None)
            except SetupError:
                raise
            except Exception as error:
                problem = f"with seed {seed} and no advice, the function raised"
                raise SetupError(f"{problem} {describe_error(error)}") from error
            if match.game_seconds:
                return
        raise SetupError(
            "the function never called advise(facts), so no advice can change its matches. Call "
            "it on each turn, in the function's own process."
        )


def _keywords(setup: Setup) -> Mapping[str, Json]:
    named = {"opponent": setup.opponent, "map": setup.map, "deployment": setup.deployment}
    options = {key: one for key, one in setup.options.items() if key != "repeats"}
    return {key: one for key, one in named.items() if one} | options


class FunctionMatch:
    """One call of the function. Between steps it waits inside `advise`."""

    def __init__(self, function: MatchFunction, contract: Contract, setup: Setup) -> None:
        self.contract, self.game_seconds = contract, 0.0
        self.outcome: Outcome | None = None
        self._seen, self._hash = Observation(), ""
        self._plan: Plan | None = None
        self._news = SimpleQueue[Observation | Outcome | BaseException]()
        self._plans = SimpleQueue[dict[str, Json] | None]()
        self._closed, self._pid, self._one_caller = False, os.getpid(), threading.Lock()

        def run() -> None:
            try:
                self._news.put(_outcome(function(setup.seed, self._advise, **_keywords(setup))))
            except BaseException as error:
                self._news.put(error)

        self._thread = threading.Thread(target=run, name="warcoach-function", daemon=True)
        self._thread.start()
        self._wait()

    def _advise(self, facts: Any, options: Any = None, totals: Any = None) -> dict[str, Json]:
        if os.getpid() != self._pid:
            raise SetupError("advise was called in another process. Run the bot in this one.")
        with self._one_caller:
            if not self._closed:
                try:
                    self._news.put(Observation(facts, options or {}, totals or {}))
                except Exception as error:  # Raised here, a harness would count it as a loss.
                    self._news.put(SetupError(f"advise cannot use what it was given: {error}"))
                if (advice := self._plans.get()) is not None:
                    return advice
        raise _Abandoned

    def _wait(self) -> None:
        news = self._news.get()
        if isinstance(news, Observation):
            self._seen, self._hash = news, digest([self._hash, news.facts])
        elif isinstance(news, Outcome):
            self.outcome, self._hash = news, digest([self._hash, attrs.astuple(news)])
        else:
            self.close()
            raise news

    def observe(self) -> Observation:
        return self._seen

    def step(self, plan: Plan | None) -> Step:
        advice, is_new = dict(self.contract.advice_in(plan or {})), plan is not self._plan
        self._plan, self.game_seconds = plan, self.game_seconds + 1
        verdicts = [Verdict(name, adopted=True) for name in advice if is_new]
        self._plans.put(advice)
        self._wait()
        return Step(verdicts)

    def state_hash(self) -> str:
        """Of all the facts so far, since nothing else of the game can be seen."""
        return self._hash

    def close(self) -> None:
        self._closed = True
        self._plans.put(None)
        self._thread.join(_UNWIND_SECONDS)


def _outcome(returned: object) -> Outcome:
    if isinstance(returned, Outcome):
        return returned
    # numpy's bools and numbers become plain ones.
    lead = freeze(returned) if getattr(returned, "shape", None) == () else returned
    if isinstance(lead, bool):
        lead = "win" if lead else "loss"
    if isinstance(lead, str):
        lead = _LEADS.get(lead)
    if not (isinstance(lead, int | float) and -1 <= lead <= 1):
        raise SetupError(
            f"the function returned {shorten(repr(returned), 60)}, which is no outcome. Return "
            "'win', 'loss' or 'draw', True or False, or a lead from -1 to 1, where 0 is a draw."
        )
    return Outcome("win" if lead > 0 else "loss" if lead < 0 else "draw", "victory", lead)
