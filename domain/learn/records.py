"""What is kept of a run of `learn` or `tune`."""

import json
from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from ..advisor.playbook import Rule


@attrs.frozen(kw_only=True)
class Playbook:
    """Rules under trial, which come after those that the contract has. *idea* is a line on them."""

    idea: str
    rules: Sequence[Rule] = ()

    @property
    def key(self) -> str:
        """The same for two playbooks that give the same advice."""
        return json.dumps([[rule.when, rule.advise] for rule in self.rules])


@attrs.frozen(kw_only=True)
class Trial:
    """How a playbook did against *opponents*. Its mean *score* runs from -1 to 1."""

    playbook: Playbook
    opponents: Sequence[str]
    games: int
    wins: int
    draws: int
    score: float
    leads: bool


@attrs.frozen(kw_only=True)
class Round:
    """The playbooks that one *author* proposed at once, and what came of them.

    Attributes:
        reply: A model's own text, from which a run that resumes reads them again.
        problems: Why a rule, or the whole reply, could not be used.
    """

    author: str
    reply: str | None = None
    problems: Sequence[str] = ()
    trials: Sequence[Trial] = ()


@attrs.frozen(kw_only=True)
class LineChange:
    """A line of a bot's source, as it is and as `tune` would have it."""

    file: str
    line: int
    was: str
    now: str


@attrs.frozen(kw_only=True)
class Learning:
    """A run of `learn` or `tune`, as far as it has come.

    `tune` keeps each new value of a constant as a rule that always holds, and advises that value.

    Attributes:
        games: The most to play before the test, with those of the survey.
        method: All else that a run must have the same in order to resume this one.
        stage: The "survey" of the bot alone, the "search", the "test", or "done".
        played: How many games there have been before the test.
        opponents: Those that it now plays against, in turn.
        rounds: What has been tried.
        rules: The best playbook so far. After the search, the one that is tested.
        notes: What the model has learned of the bot.
        file: Where the contract was written, if it was.
        constants: For `tune`, each that it searches, with the value that it has in the source.
        changes: For `tune`, the lines to change, if the test showed a gain.
        error: Why the last run could not go on, if it could not.
    """

    games: int
    method: Sequence[str] = ()
    stage: Literal["survey", "search", "test", "done"] = "survey"
    played: int = 0
    opponents: Sequence[str] = ()
    rounds: Sequence[Round] = ()
    rules: Sequence[Rule] = ()
    notes: str = ""
    file: str | None = None
    constants: Mapping[str, int | float | None] = attrs.Factory(dict)
    changes: Sequence[LineChange] = ()
    error: str | None = None
