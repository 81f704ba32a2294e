"""Learn a playbook: survey the bot alone, find rules that win, and test them on fresh seeds."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TypeVar

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.draws import asked_for, drawn
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.game import Setup
from ...domain.learn.candidates import distil, pick_advice
from ...domain.learn.records import Learning
from ...domain.llm.options import ModelOptions
from ...domain.llm.ref import ModelRef
from ...domain.observation import Observation
from ...domain.replay.recording import Recording
from ...domain.study.design import ENEMY_BOT, Study, spread_seed, unused_seed
from ...domain.study.records import Measure
from ...ports.game import GameFacade
from ...ports.learning import LearningStore
from ...ports.results import ResultsStore
from ..match.run import contract_in
from .compare import RULES, arm_of, design_comparison, resolved_for_study
from .games import PlayGame
from .loop import Loop
from .playbooks import PlaybookFinder, Writer
from .run import StudyResult, run_study
from .trials import Trials

T = TypeVar("T")

PLAYBOOK = ModelRef(name="heuristic", llm="heuristic")
# The survey and the search take their seeds from far away, so that a later `compare` has others.
_SURVEY_SEEDS, _SEARCH_SEEDS = 1000, 1001
_SURVEY_GAMES = 32
_SURVEY_EVERY = 10.0
_ROOM_TO_GAIN = 0.4
_MOST_VIEWS = 1200


@attrs.frozen(kw_only=True)
class Learner:
    """What to learn on, and how to test it.

    Attributes:
        setups: Resolved, and alike but for the opponent.
        are_levels: Whether they form a ladder, on which to start at the bot's own level.
        options: The pace of advice.
        contract: What the playbook adds to.
        replays: Matches whose advice is worth trying.
        writer: The model that writes playbooks, if there is one.
    """

    game: GameFacade
    setups: Sequence[Setup]
    are_levels: bool
    options: ModelOptions
    contract: Contract
    pairs: int
    min_pairs: int
    margin: float
    measure: Measure
    replays: Sequence[Recording] = ()
    writer: Writer | None = None

    def survey(self, games: int) -> Study:
        """The study that shows what the bot sees, and how strong it is."""
        options = attrs.evolve(self._options_with([]), every=self.options.every or _SURVEY_EVERY)
        return Study(
            kind="sweep",
            name="the bot before learning",
            game_version=self.game.info.version,
            seed=self.setups[0].seed + _SURVEY_SEEDS,
            pairs=max(1, min(_SURVEY_GAMES, games // 4) // len(self.setups)),
            arms=(arm_of(PLAYBOOK, options, "none"),),
            setups=tuple(self.setups),
            draws=asked_for(self.setups[0], self.game.info.draws),
            sides=1,
            repeats=self.game.info.repeats,
        )

    def contract_with(self, rules: Sequence[Rule], notes: str = "") -> Contract:
        """A playbook is silent most of the time, so every field of advice becomes optional."""
        contract = self.contract
        fields = {
            name: attrs.evolve(field, optional=field.optional or name in contract.advice_fields)
            for name, field in contract.fields.items()
        }
        playbook = [*contract.playbook, *rules]
        return attrs.evolve(
            contract, fields=fields, playbook=playbook, notes=notes or contract.notes
        )

    def run(self, survey: Study, loop: Loop, store: LearningStore) -> StudyResult:
        """Go on from wherever *store* has come to. Returns the test's result."""
        surveyed = run_study(survey, loop, store.survey, "games of the survey").summary
        if reason := next(filter(None, (cell.reason for cell in surveyed.cells)), None):
            cause = surveyed.traceback or ""
            raise SetupError(f"nothing can be learned, since {reason}.\n{cause}".strip())
        if store.learning.stage in ("survey", "search"):
            total = store.learning.games - survey.games
            loop.play(self._finder(store, total).rounds(), "games of the search", total, store)
        study = self.test(store.learning)
        with store.open_test(study) as results:
            return run_study(study, loop, results, "games of the test")

    def test(self, learning: Learning) -> Study:
        """The new rules against the bot as it was: alone, or with the playbook that it had."""
        tested = self._options_with(learning.rules, learning.notes)
        baseline = arm_of(RULES, self.options, "none")
        if self.contract.lessons:
            baseline = arm_of(PLAYBOOK, self._options_with([]), "none", "the earlier playbook")
        study = design_comparison(
            self.game,
            next(
                (one for one in self.setups if one.opponent in learning.opponents), self.setups[0]
            ),
            arm_of(PLAYBOOK, tested, "none", "the learned playbook (no model)"),
            baseline,
            pairs=self.pairs,
            min_pairs=self.min_pairs,
            margin=self.margin,
            measure=self.measure,
        )
        seed = self.setups[0].seed
        used = [
            spread_seed(one, 0) for one in (1, seed, seed + _SURVEY_SEEDS, seed + _SEARCH_SEEDS)
        ]
        used += [replay.header.setup.seed for replay in self.replays if replay.header.setup]
        # Any other run, such as one with more games, is tested on other seeds.
        contract = self.contract_with(learning.rules).to_dict()
        run = digest([seed, learning.games, learning.method, contract])
        mix = learning.opponents if learning.opponents[1:] else ()
        return attrs.evolve(study, seed=unused_seed(int(run, 16), used), mix=mix)

    def _options_with(self, rules: Sequence[Rule], notes: str = "") -> ModelOptions:
        return attrs.evolve(
            self.options, llm=PLAYBOOK.llm, contract=self.contract_with(rules, notes)
        )

    def _finder(self, store: LearningStore, games: int) -> PlaybookFinder:
        first, names = self._first_level(store.survey), self._opponents()
        stop = first + 2 if self.are_levels else len(names)
        survey = store.survey.study
        indexes = [index for index in range(survey.games) if first <= survey.cell_of(index) < stop]
        views = [
            _views(store.survey_replay(index), _MOST_VIEWS // len(indexes)) for index in indexes
        ]
        if not (
            any(views) and pick_advice(self.contract, [view for game in views for view in game])
        ):
            raise SetupError(
                "there is no advice to try. The contract needs a choice, ranking, counts, "
                "allocation or number, and the matches must last long enough to be observed."
            )
        said = [
            (decision.observation, decision.plan or {})
            for replay in self.replays
            for decision in replay.decisions()
            if decision.usable and decision.observation
        ]
        return PlaybookFinder(
            trials=Trials(
                self._task, names[first:stop], names[stop:], games, self.setups[0].minutes
            ),
            contract=self.contract_with([]),
            games=views,
            distilled=distil(self.contract, _spaced(said, _MOST_VIEWS)),
            writer=self.writer,
            seed=self.setups[0].seed,
            store=store,
        )

    def _opponents(self) -> list[str]:
        return ["" if ENEMY_BOT in one.options else one.opponent or "" for one in self.setups]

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

    def _task(self, rules: Sequence[Rule], opponent: str, number: int) -> PlayGame:
        # Each opponent has seeds of its own, and so its own draws of whatever is "random".
        number += 303 * (at := self._opponents().index(opponent))
        setup = attrs.evolve(
            self.setups[at],
            seed=spread_seed(self.setups[at].seed + _SEARCH_SEEDS, number),
            side=number % self.game.info.sides,
        )
        return PlayGame(
            setup=drawn(setup, self.game.info.draws),
            model_options=self._options_with(rules),
            advisor=PLAYBOOK.name,
            game_version=self.game.info.version,
            recorded=False,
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


def contract_to_extend(game: GameFacade, setup: Setup, options: ModelOptions) -> Contract:
    if contract := contract_in(game, game.resolve(setup), options):
        return contract
    raise SetupError(
        "learn needs a game and a bot that take advice. In a turn-based game the model picks "
        "actions. A bot of your own needs the mixin: class Mine(warcoach.Coached, MyBot)."
    )


def _views(replay: Recording, most: int) -> list[Observation]:
    return _spaced([one.observation for one in replay.decisions() if one.observation], max(1, most))


def _spaced(items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]
