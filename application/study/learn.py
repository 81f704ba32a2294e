"""Learn a playbook: survey the bot alone, search among rules, and test the best on fresh seeds."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import TypeVar

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.draws import asked_for, drawn
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.game import Setup
from ...domain.learn.candidates import moments_of, pick_advice, pick_conditions
from ...domain.learn.records import GAMES_A_SEED, Learning
from ...domain.learn.search import Search, score_of
from ...domain.learn.suggestions import (
    MOST_SUGGESTIONS,
    distil,
    proposal_prompt,
    proposed_rules,
)
from ...domain.llm.options import ModelOptions
from ...domain.llm.ref import ModelRef
from ...domain.observation import Observation
from ...domain.replay.recording import Recording
from ...domain.study.design import ENEMY_BOT, Study, spread_seed, unused_seed
from ...domain.study.records import GameRecord, Measure
from ...ports.game import GameFacade
from ...ports.learning import LearningStore
from ...ports.results import ResultsStore
from ..match.review import review_of
from ..match.run import contract_in
from ..sources import BlockingSource, Request
from .arms import resolved_for_study
from .compare import RULES, arm_of, design_comparison
from .games import PlayGame
from .loop import Loop, Rounds
from .run import StudyResult, run_study

T = TypeVar("T")

log = logging.getLogger("warcoach")

PLAYBOOK = ModelRef(name="heuristic", llm="heuristic")
# The survey and the search take their seeds from far away, so that a later `compare` has others.
_SURVEY_SEEDS, _SEARCH_SEEDS = 1000, 1001
_SURVEY_GAMES = 32
_SURVEY_EVERY = 10.0
_ROOM_TO_GAIN = 0.4
_MOST_VIEWS = 1200
_ROUNDS, _SMALLEST_ROUND = 16, 16
_MOST_REVIEWS = 24


@attrs.frozen(kw_only=True)
class Learner:
    """What to learn on, and how to test it.

    Attributes:
        setups: Resolved, and alike but for the opponent.
        are_levels: Whether the two of *setups* that suit the bot are to be picked.
        options: The pace of advice, and the *contract* that the playbook adds to.
        replays: Matches whose advice is worth trying.
        model: Reads reviews of lost matches, and proposes rules.
    """

    game: GameFacade
    setups: Sequence[Setup]
    are_levels: bool
    options: ModelOptions
    contract: Contract
    pairs: int
    margin: float
    measure: Measure
    replays: Sequence[Recording] = ()
    model: BlockingSource | None = None

    def survey(self, games: int) -> Study:
        """The study that shows what the bot sees, and how strong it is."""
        options = attrs.evolve(self.options_with([]), every=self.options.every or _SURVEY_EVERY)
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
        )

    def contract_with(self, rules: Sequence[Rule]) -> Contract:
        """A playbook is silent most of the time, so every field of advice becomes optional."""
        contract = self.contract
        fields = {
            name: attrs.evolve(field, optional=field.optional or name in contract.advice_fields)
            for name, field in contract.fields.items()
        }
        return attrs.evolve(contract, fields=fields, playbook=[*contract.playbook, *rules])

    def options_with(self, rules: Sequence[Rule]) -> ModelOptions:
        return attrs.evolve(self.options, llm=PLAYBOOK.llm, contract=self.contract_with(rules))

    def run(self, survey: Study, loop: Loop, store: LearningStore) -> StudyResult:
        """Go on from wherever *store* has come to. Returns the test's result."""
        surveyed = run_study(survey, loop, store.survey, "games of the survey")
        if store.learning.stage == "survey":
            if reason := next(filter(None, (c.reason for c in surveyed.summary.cells)), None):
                cause = surveyed.summary.traceback or ""
                raise SetupError(f"nothing can be learned, since {reason}.\n{cause}".strip())
            store.save(self._with_candidates(store))
        if store.learning.stage == "search":
            total = store.learning.games - survey.games
            loop.play(self._search(store, total), "games of the search", total, store)
        study = self.test(store.learning)
        with store.open_test(study) as results:
            return run_study(study, loop, results, "games of the test")

    def _with_candidates(self, store: LearningStore) -> Learning:
        setups = (one for one in self._suitable(store.survey) if ENEMY_BOT not in one.options)
        opponents = [setup.opponent for setup in setups if setup.opponent]
        learning = attrs.evolve(store.learning, stage="search", opponents=opponents)
        games = self._views(store, learning)
        views = [view for game in games for view in game]
        if not views or not (advice := pick_advice(self.contract, views)):
            raise SetupError(
                "there is no advice to try. The contract needs a choice, ranking, allocation or "
                "number, and the matches must last long enough to be observed."
            )
        conditions = pick_conditions(self.contract, games)
        said = [
            (decision.observation, decision.plan or {})
            for replay in self.replays
            for decision in replay.decisions()
            if decision.usable and decision.observation
        ]
        proposed = list(self._proposals(store, views[len(views) // 2], conditions[-1]))
        suggested = distil(self.contract, _spaced(said, _MOST_VIEWS)) + proposed[:MOST_SUGGESTIONS]
        suggested = [rule for rule in suggested if moments_of(rule.when, views)]
        if self.replays or self.model:
            log.info("%d rules were suggested. The games decide which stay.", len(suggested))
        return attrs.evolve(learning, conditions=conditions, advice=advice).suggesting(suggested)

    def _suitable(self, survey: ResultsStore) -> Sequence[Setup]:
        """Of levels, the two next to each other at which the bot's wins are nearest to 40%."""
        if not self.are_levels:
            return self.setups
        study, won = survey.study, defaultdict[int, list[bool]](list)
        for record in survey.games():
            won[study.cell_of(record.index)].append(record.result == "win")
        rates = [fmean(won[at] + won[at + 1] or [0]) for at in range(max(1, len(self.setups) - 1))]
        # Of equals, it takes the hardest for a bot that wins, and the easiest for one that loses.
        first = min(
            range(len(rates)),
            key=lambda at: (
                abs(rates[at] - _ROOM_TO_GAIN),
                -at if rates[at] > _ROOM_TO_GAIN else at,
            ),
        )
        return self.setups[first : first + 2]

    def _views(self, store: LearningStore, learning: Learning) -> list[list[Observation]]:
        study = store.survey.study
        indexes = [
            index
            for index in range(study.games)
            if not learning.opponents or study.match(index)[0].opponent in learning.opponents
        ]
        games = (store.survey_replay(index).decisions() for index in indexes)
        most = max(1, _MOST_VIEWS // len(indexes))
        return [
            _spaced([one.observation for one in game if one.observation], most) for game in games
        ]

    def _proposals(self, store: LearningStore, view: Observation, example: str) -> Iterator[Rule]:
        lost = sorted(record.index for record in store.survey.games() if record.result != "win")
        contract, seen = self.contract_with([]), list[Rule]()
        for index in _spaced(lost, _MOST_REVIEWS) if self.model else ():
            assert self.model is not None
            review = str(review_of(self.game, store.survey_replay(index)))
            prompt = proposal_prompt(contract, view, example, review)
            reply = self.model.ask(Request(prompt, self.options.timeout))
            if reply.completion is None:
                if index == lost[0]:
                    raise SetupError(f"the model proposed no rule: {reply.failure}")
                log.warning("The model is asked for no more rules: %s", reply.failure)
                return
            for rule in proposed_rules(contract, view, reply.completion):
                if rule not in seen:
                    seen.append(rule)
                    yield rule
            if len(seen) >= MOST_SUGGESTIONS:
                return

    def _search(self, store: LearningStore, total: int) -> Rounds[None]:
        learning, setup, records = store.learning, self.setups[0], list[GameRecord]()
        views = [view for game in self._views(store, learning) for view in game]
        size = max(_SMALLEST_ROUND, total // _ROUNDS // GAMES_A_SEED * GAMES_A_SEED)
        while learning.stage == "search":
            ready = len(learning.playbooks)
            records += yield [self._task(learning, n) for n in range(len(records), ready)]
            _check_errors(records)
            scores = [score_of(record, setup.minutes) for record in records]
            search = Search(learning, self.contract, views, scores, setup.seed)
            more = search.playbooks(min(size, total - ready), ready / max(1, total))
            learning = attrs.evolve(
                learning,
                stage="search" if more else "test",
                playbooks=[*learning.playbooks, *more],
                rules=search.rules() if ready else (),
            )
            store.save(learning)

    def _task(self, learning: Learning, index: int) -> PlayGame:
        number = index // GAMES_A_SEED
        setup = attrs.evolve(
            self.setups[0],
            seed=spread_seed(self.setups[0].seed + _SEARCH_SEEDS, number),
            side=number % self.game.info.sides,
            opponent=learning.opponent_of(index) or self.setups[0].opponent,
        )
        return PlayGame(
            setup=drawn(setup, self.game.info.draws),
            model_options=self.options_with(list(map(learning.rule, learning.playbooks[index]))),
            advisor=PLAYBOOK.name,
            game_version=self.game.info.version,
            recorded=False,
        )

    def test(self, learning: Learning) -> Study:
        """The new rules against the bot as it was: alone, or with the playbook that it had."""
        tested = self.options_with(learning.rules)
        baseline = arm_of(RULES, self.options, "none")
        if self.contract.lessons:
            baseline = arm_of(PLAYBOOK, self.options_with([]), "none", "the earlier playbook")
        study = design_comparison(
            self.game,
            next(
                (one for one in self.setups if one.opponent in learning.opponents), self.setups[0]
            ),
            arm_of(PLAYBOOK, tested, "none", "the learned playbook (no model)"),
            baseline,
            pairs=self.pairs,
            margin=self.margin,
            measure=self.measure,
        )
        seed = self.setups[0].seed
        used = [
            spread_seed(one, 0) for one in (1, seed, seed + _SURVEY_SEEDS, seed + _SEARCH_SEEDS)
        ]
        used += [replay.header.setup.seed for replay in self.replays if replay.header.setup]
        # Any other run, such as one with more games, is tested on other seeds.
        run = digest(
            [seed, learning.games, learning.sources, self.contract_with(learning.rules).to_dict()]
        )
        mix = learning.opponents if learning.opponents[1:] else ()
        return attrs.evolve(study, seed=unused_seed(int(run, 16), used), mix=mix)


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


def _check_errors(records: Sequence[GameRecord]) -> None:
    """A crash counts as the worst loss, which steers the search away. Many are a broken bot."""
    broken = [record for record in records if record.error or record.bot_errors]
    if 4 * len(broken) > len(records):
        raise SetupError(
            f"{len(broken):,} of {len(records):,} games raised an exception under advice, where a "
            f"plan may set only some of its fields.\n{broken[0].traceback or broken[0].error}"
        )


def _spaced(items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]
