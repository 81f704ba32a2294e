"""`warcoach.sweep`"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import chdir
from itertools import product
from pathlib import Path

import attrs

from ...application.match.run import contract_in
from ...application.study.compare import (
    arm_of,
    named_by,
    resolved_for_study,
    with_bot,
    with_contract,
)
from ...application.study.run import StudyResult
from ...domain.draws import asked_for
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.game import Setup
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.llm.ref import ModelRef
from ...domain.policy.strategy import StrategySpec
from ...domain.structuring import blaming, structure
from ...domain.study.design import BOT, Study, check_size, strategy_label
from ...domain.text import quote
from ...ports.game import resolve
from ..flags import FilePath, flag, options, public
from ..settings import Model, Server
from ..storage.contracts import contract_from
from ..storage.strategies import load_strategy
from ..storage.toml_file import locate, read_toml
from .match_options import Repairs, SharedMatchOptions
from .studies import CheckedStudy, ScheduledOptions, advisor_of


@attrs.frozen(kw_only=True, slots=False)
class SweepSpec(Repairs, SharedMatchOptions):
    """A sweep as its author writes it. An axis that is left out has one level: the default.

    *strategies* is a list, or a table by name; each is a text or a table of levers. *bots* are
    files, or "built-in". *contracts* are files or shipped names. *models* has keys of `Server`.
    """

    game: str
    pairs: int = 10
    strategies: Json = ()
    bots: Sequence[str] = ()
    contracts: Sequence[str] = ()
    maps: Sequence[str] = ()
    deployments: Sequence[str] = ()
    opponents: Sequence[str] = ()
    models: Mapping[str, JsonObject] = attrs.field(factory=dict)
    options: JsonObject = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        listed = isinstance(self.strategies, list | tuple)
        if not (
            isinstance(self.strategies, Mapping)
            or (listed and all(type(s) is str for s in self.strategies))
        ):
            raise SetupError(
                'strategies must be a list of texts, as in ["hold", "Attack early."], '
                "or a [strategies] table of them by name"
            )
        if self.contract and self.contracts:
            raise SetupError("give contract or contracts, not both")
        if self.bots and BOT in self.options:
            raise SetupError("give options.bot or bots, not both")
        cells = len(self.models) or 1
        for axis in ("strategies", "bots", "contracts", "maps", "deployments", "opponents"):
            levels = Counter(list(getattr(self, axis)))
            cells *= len(levels) or 1
            if twice := [level for level, count in levels.items() if count > 1]:
                raise SetupError(f"{axis} lists {quote(twice[0])} twice")
        check_size(cells, self.pairs)

    def game_options(self) -> JsonObject:
        return self.options

    def setups(self) -> list[Setup]:
        axes = (levels or (None,) for levels in (self.maps, self.deployments, self.opponents))
        return [
            resolved_for_study(
                self.opened_game,
                attrs.evolve(self.setup(), map=place, deployment=deployment, opponent=opponent),
            )
            for place, deployment, opponent in product(*axes)
        ]

    def named_strategies(self) -> Mapping[str, StrategySpec]:
        written = self.strategies if isinstance(self.strategies, Mapping) else {}
        for number, text in enumerate(() if written else self.strategies, 1):
            label = strategy_label(text)
            written = {**written, f"{label} ({number})" if label in written else label: text}
        with blaming("strategies"):
            return {label: _strategy(one, label) for label, one in written.items()}

    def advisors(self, model: Model, first: Setup) -> Mapping[ModelRef, Model]:
        """Each starts from *model*, which the command names."""
        if not (model.llm or model.base_url or self._plays_heuristic(first)):
            model = model.overridden({"llm": "off"})
        advisors: dict[ModelRef, Model] = {}
        for name, keys in (self.models or {"": {}}).items():
            checked = structure(keys, Server, f"models.{name}")
            own = model.varied({key: getattr(checked, key) for key in keys})
            advisor = advisor_of(own, name)
            if checked.model and not advisor.is_model:
                raise SetupError(f"models.{name} names a model but no server. Add llm or base_url.")
            if advisor in advisors:
                raise SetupError(
                    f"models.{name} is {advisor.label} again. Give it llm or base_url."
                )
            advisors[advisor] = own
        if self.contracts and all(advisor.llm == "off" for advisor in advisors):
            raise SetupError("contracts need an advisor, and the model is off.")
        return advisors

    def _plays_heuristic(self, first: Setup) -> bool:
        """With no model named. Bots are compared unadvised, unless the spec names a contract."""
        if self.contracts or (self.bots and not self.contract):
            return bool(self.contracts)
        game = self.opened_game
        contract = contract_in(game, resolve(game, first), self.model_options())
        return bool(contract and contract.lessons)


def _strategy(written: Json, label: str) -> StrategySpec:
    if not isinstance(written, str):
        return structure(written, StrategySpec, label)
    return StrategySpec() if written == "none" else load_strategy(written)


@options("Sweep")
class _Spec:
    spec: FilePath = flag(
        "A TOML file, or an example: rts, skirmish or openspiel.", is_argument=True, kw_only=False
    )


@options("Sweep")
class SweepOptions(ScheduledOptions, _Spec):
    pass


@public(SweepOptions)
def sweep(given: SweepOptions) -> StudyResult:
    """Play every cell of a spec and rank them, as `warcoach sweep` does. It prints nothing."""
    path = locate("sweep", "sweeps", source := str(given.spec))
    spec = structure(read_toml(path), SweepSpec, source)
    with blaming(source):
        _ = spec.opened_game
        # Paths start from the spec's folder, and the game reads some of them itself.
        with chdir(path.parent if isinstance(path, Path) else Path()):
            checked = _design(spec, Path(path.name).stem, given)
    return given.run(checked)


def _design(spec: SweepSpec, name: str, model: Model) -> CheckedStudy:
    """Every model, strategy, bot and contract, in every setup."""
    game, strategies, setups = spec.opened_game, spec.named_strategies(), spec.setups()
    advisors, pace = spec.advisors(model, setups[0]), spec.model_options()
    arms = [
        arm_of(
            advisor,
            attrs.evolve(pace, strategy=strategy, timeout=own.timeout_or(HEADLESS_TIMEOUT)),
            label,
        )
        for advisor, own in advisors.items()
        for label, strategy in (strategies or {"none": StrategySpec()}).items()
    ]
    if spec.bots:
        arms = [with_bot(arm, bot, game, setups[0]) for arm in arms for bot in spec.bots]
    if contracts := {one: contract_from(one, Path()) for one in spec.contracts}:
        arms = [with_contract(arm, *named) for arm in arms for named in contracts.items()]
    by_strategy = bool(strategies) or not (spec.bots or contracts)
    study = Study(
        kind="sweep",
        name=name,
        game_version=game.info.version,
        seed=spec.seed,
        pairs=spec.pairs,
        arms=tuple(named_by(arm, strategy=by_strategy) for arm in arms),
        setups=tuple(setups),
        draws={k: v for setup in setups for k, v in asked_for(setup, game.info.draws).items()},
        sides=game.info.sides,
        repeats=game.info.repeats,
    )
    return CheckedStudy(study, game, {advisor.name: own for advisor, own in advisors.items()})
