"""What `learn` and `tune` share: survey the bot as it is, search, and test once on fresh seeds."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

import attrs

from ...domain.advisor.playbook import Rule
from ...domain.draws import asked_for, drawn
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.game import Setup
from ...domain.learn.records import Learning
from ...domain.study.design import ENEMY_BOT, Arm, Study, spread_seed, unused_seed
from ...domain.study.records import Measure
from ...ports.game import GameFacade
from ...ports.learning import LearningStore
from ...ports.results import ResultsStore
from .compare import design_comparison, resolved_for_study
from .games import PlayGame
from .loop import Loop, Rounds
from .run import StudyResult, run_study
from .trials import Trials

# The survey and the search take their seeds from far away, so that a later `compare` has others.
_SURVEY_SEEDS, _SEARCH_SEEDS = 1000, 1001
_SURVEY_GAMES = 32
_ROOM_TO_GAIN = 0.4


@attrs.frozen(kw_only=True)
class Improvement(ABC):
    """A search for a better bot: what it plays on, and how its result is tested.

    Attributes:
        setups: Resolved, and alike but for the opponent.
        are_levels: Whether they form a ladder, on which to start at the bot's own level.
        games: The most to play before the test.
        used_seeds: Those of other matches that the search has seen.
    """

    game: GameFacade
    setups: Sequence[Setup]
    are_levels: bool
    games: int
    pairs: int
    min_pairs: int
    margin: float
    measure: Measure
    used_seeds: Collection[int] = ()

    @abstractmethod
    def arm(self, rules: Sequence[Rule], notes: str = "") -> Arm:
        """The bot with what was found."""

    @abstractmethod
    def baseline(self) -> Arm:
        """The bot as it was."""

    @abstractmethod
    def search(self, trials: Trials, store: LearningStore) -> Rounds[None]:
        """Leaves the rules to test in *store*."""

    def survey(self) -> Study:
        """The study that shows what the bot sees, and how strong it is."""
        return Study(
            kind="sweep",
            name="the bot before learning",
            game_version=self.game.info.version,
            seed=self.setups[0].seed + _SURVEY_SEEDS,
            pairs=max(1, min(_SURVEY_GAMES, self.games // 4) // len(self.setups)),
            arms=(self.baseline(),),
            setups=tuple(self.setups),
            draws=asked_for(self.setups[0], self.game.info.draws),
            sides=1,
            repeats=self.game.info.repeats,
        )

    def run(self, survey: Study, loop: Loop, store: LearningStore) -> StudyResult:
        """Go on from wherever *store* has come to. Returns the test's result."""
        surveyed = run_study(survey, loop, store.survey, "games of the survey").summary
        if reason := next(filter(None, (cell.reason for cell in surveyed.cells)), None):
            cause = surveyed.traceback or ""
            raise SetupError(f"nothing can be learned, since {reason}.\n{cause}".strip())
        if store.learning.stage in ("survey", "search"):
            store.save(attrs.evolve(store.learning, stage="search"))
            first, names = self._first_level(store.survey), self.opponents()
            stop, total = first + 2 if self.are_levels else len(names), self.games - survey.games
            trials = Trials(
                self.task, names[first:stop], names[stop:], total, self.setups[0].minutes
            )
            loop.play(self.search(trials, store), "games of the search", total, store)
        study = self.test(store.learning)
        with store.open_test(study) as results:
            return run_study(study, loop, results, "games of the test")

    def test(self, learning: Learning) -> Study:
        setups = (one for one in self.setups if one.opponent in learning.opponents)
        study = design_comparison(
            self.game,
            next(setups, self.setups[0]),
            self.arm(learning.rules, learning.notes),
            self.baseline(),
            pairs=self.pairs,
            min_pairs=self.min_pairs,
            margin=self.margin,
            measure=self.measure,
        )
        seed = self.setups[0].seed
        used = [spread_seed(n, 0) for n in (1, seed, seed + _SURVEY_SEEDS, seed + _SEARCH_SEEDS)]
        # Any other run, such as one with more games, is tested on other seeds.
        contract = self.arm(learning.rules).model_options.contract
        run = digest([seed, learning.games, learning.method, contract and contract.to_dict()])
        mix = learning.opponents if learning.opponents[1:] else ()
        return attrs.evolve(
            study, seed=unused_seed(int(run, 16), [*used, *self.used_seeds]), mix=mix
        )

    def opponents(self) -> list[str]:
        """That of each of the setups."""
        return ["" if ENEMY_BOT in one.options else one.opponent or "" for one in self.setups]

    def task(self, rules: Sequence[Rule], opponent: str, number: int) -> PlayGame:
        # Each opponent has seeds of its own, and so its own draws of whatever is "random".
        number += 303 * (at := self.opponents().index(opponent))
        arm, seed = self.arm(rules), spread_seed(self.setups[at].seed + _SEARCH_SEEDS, number)
        setup = attrs.evolve(self.setups[at], seed=seed, side=number % self.game.info.sides)
        return PlayGame(
            setup=drawn(arm.playing(setup), self.game.info.draws),
            model_options=arm.model_options,
            advisor=arm.advisor.name,
            game_version=self.game.info.version,
            recorded=False,
        )

    def _first_level(self, survey: ResultsStore) -> int:
        """The lower of the two neighbouring levels at which the bot's wins are nearest to 40%."""
        study, won = survey.study, defaultdict[int, list[bool]](list)
        for record in survey.games():
            won[study.cell_of(record.index)].append(record.result == "win")
        levels = range(max(1, len(self.setups) - 1) if self.are_levels else 1)
        rates = [fmean(won[at] + won[at + 1] or [0]) for at in levels]
        # Of equals, it takes the hardest for a bot that wins, and the easiest for one that loses.
        return min(
            levels,
            key=lambda at: (
                abs(rates[at] - _ROOM_TO_GAIN),
                -at if rates[at] > _ROOM_TO_GAIN else at,
            ),
        )


def setups_to_learn_on(game: GameFacade, setup: Setup) -> tuple[Sequence[Setup], bool]:
    """One for each opponent that *setup* lists or, if it has none, for each of the game's levels.

    Also says whether they are levels.
    """

    def against(opponents: Sequence[str]) -> Sequence[Setup]:
        return [
            resolved_for_study(game, attrs.evolve(setup, opponent=name.strip()))
            for name in opponents
        ]

    if setup.opponent:
        return against(list(dict.fromkeys(setup.opponent.split(",")))), False
    resolved = resolved_for_study(game, setup)
    if game.info.levels and ENEMY_BOT not in resolved.options:
        return against(game.info.levels), True
    return [resolved], False
