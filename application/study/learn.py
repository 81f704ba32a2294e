"""Learn a playbook: survey the bot alone, find rules that win, and test them on fresh seeds."""

from collections.abc import Sequence
from typing import TypeVar

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import Rule
from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.learn.candidates import distil, pick_advice
from ...domain.llm.options import ModelOptions
from ...domain.observation import Observation
from ...domain.replay.recording import Recording
from ...domain.study.design import Arm, Study
from ...ports.game import GameFacade, resolve
from ...ports.learning import LearningStore
from ..match.run import contract_in
from .compare import PLAYBOOK, RULES, arm_of
from .improvement import Improvement
from .loop import Rounds
from .playbooks import PlaybookFinder, Writer
from .trials import Trials

T = TypeVar("T")

_LONGEST_GAP, _VIEWS_A_GAME = 10, 40
_MOST_VIEWS = 1200


@attrs.frozen(kw_only=True)
class Learner(Improvement):
    """The search for a playbook.

    Attributes:
        options: The pace of advice.
        contract: What the playbook adds to.
        replays: Matches whose advice is worth trying.
        writer: The model that writes playbooks, if there is one.
    """

    options: ModelOptions
    contract: Contract
    replays: Sequence[Recording] = ()
    writer: Writer | None = None

    def arm(self, rules: Sequence[Rule], notes: str = "") -> Arm:
        options = attrs.evolve(self.options, contract=self.contract_with(rules, notes))
        return arm_of(PLAYBOOK, options, "none", "the learned playbook (no model)")

    def baseline(self) -> Arm:
        """The bot alone, or with the playbook that it had."""
        if self.contract.lessons:
            return attrs.evolve(self.arm([]), name="the earlier playbook")
        return arm_of(RULES, self.options, "none")

    def survey(self) -> Study:
        """It is advised, if only with silence, so that its replays show what the bot sees."""
        options = self.arm([]).model_options
        # An even gap would show only one half of what alternates, such as day and night.
        gap = min(_LONGEST_GAP, int(60 * (self.setups[0].minutes or 0) / _VIEWS_A_GAME) | 1)
        options = attrs.evolve(options, every=options.every or gap)
        arm = arm_of(PLAYBOOK, options, "none", self.baseline().name)
        return attrs.evolve(super().survey(), arms=(arm,))

    def contract_with(self, rules: Sequence[Rule], notes: str = "") -> Contract:
        """A playbook is silent most of the time, so every field of advice becomes optional."""
        contract = self.contract
        fields = {
            name: attrs.evolve(field, optional=field.optional or name in contract.advice_fields)
            for name, field in contract.fields.items()
        }
        playbook = [*contract.playbook, *rules]
        return attrs.evolve(
            contract,
            fields=fields,
            playbook=playbook,
            playbook_plays=True,
            notes=notes or contract.notes,
        )

    def search(self, trials: Trials, store: LearningStore) -> Rounds[None]:
        survey, names = store.survey.study, self.opponents()
        indexes = [n for n in range(survey.games) if names[survey.cell_of(n)] in trials.opponents]
        views = [_views(store.survey_replay(n), _MOST_VIEWS // len(indexes), n) for n in indexes]
        if not (any(views) and pick_advice(self.contract, [one for game in views for one in game])):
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
            trials=trials,
            contract=self.contract_with([]),
            games=views,
            distilled=distil(self.contract, _spaced(said, _MOST_VIEWS)),
            writer=self.writer,
            seed=self.setups[0].seed,
            store=store,
        ).rounds()


def contract_to_extend(game: GameFacade, setup: Setup, options: ModelOptions) -> Contract:
    if contract := contract_in(game, resolve(game, setup), options):
        return contract
    raise SetupError(
        "learn needs a game and a bot that take advice. In a turn-based game the model picks "
        "actions. A bot of your own needs the mixin: class Mine(warcoach.Coached, MyBot)."
    )


def _views(replay: Recording, most: int, game: int) -> list[Observation]:
    seen = [one.observation for one in replay.decisions() if one.observation]
    return _spaced(seen[game % 2 :] if len(seen) > most else seen, max(1, most))


def _spaced(items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]
