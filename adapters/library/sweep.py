"""From a sweep's spec to a study that is ready to run."""

from contextlib import chdir
from pathlib import Path

import attrs

from ...application.match.run import contract_in
from ...application.study.sweep import design_sweep, pace_of, setups_of
from ...domain.errors import SetupError
from ...domain.llm.options import HEADLESS_TIMEOUT, ModelOptions
from ...domain.llm.ref import ModelRef
from ...domain.study.spec import ModelSpec, SweepSpec
from ...ports.game import GameFacade
from ..settings import Settings
from ..storage.contracts import contract_from
from ..storage.specs import load_spec
from ..wiring import open_game
from ..workers.models import advisor_of, varied
from .studies import PreparedStudy, prepare


def prepare_sweep(spec: str, settings: Settings) -> PreparedStudy:
    """*spec* is a shipped name or a file. Its models start from *settings*."""
    file = load_spec(spec)
    try:
        game = open_game(file.spec.game)
        # The game reads the files that the spec names.
        with chdir(file.folder):
            named = file.spec.contract
            pace = pace_of(file.spec, contract_from(named, Path()) if named else None)
            contracts = {name: contract_from(name, Path()) for name in file.spec.contracts}
            if not (settings.llm or settings.base_url or _plays_heuristic(game, file.spec, pace)):
                settings = attrs.evolve(settings, llm="off")
            advisors = _advisors(file.spec, settings)
            if contracts and all(advisor.llm == "off" for advisor in advisors):
                raise SetupError("contracts need an advisor, and the model is off.")
            timeouts = {one: own.timeout_or(HEADLESS_TIMEOUT) for one, own in advisors.items()}
            study = design_sweep(
                game, file.name, file.spec, file.strategies, contracts, timeouts, pace
            )
            return prepare(study, game, {advisor.name: own for advisor, own in advisors.items()})
    except SetupError as error:
        raise SetupError(f"{file.source}: {error}") from None


def _plays_heuristic(game: GameFacade, spec: SweepSpec, pace: ModelOptions) -> bool:
    """With no model named. Bots are compared unadvised, unless the spec names a contract."""
    if spec.contracts or (spec.bots and not spec.contract):
        return bool(spec.contracts)
    contract = contract_in(game, game.resolve(setups_of(game, spec)[0]), pace)
    return bool(contract and contract.lessons)


def _advisors(spec: SweepSpec, settings: Settings) -> dict[ModelRef, Settings]:
    advisors: dict[ModelRef, Settings] = {}
    for name, model in (spec.models or {"": ModelSpec()}).items():
        own = varied(settings, model)
        advisor = advisor_of(own, name)
        if model.model and not advisor.is_model:
            raise SetupError(f"models.{name} names a model but no server. Add llm or base_url.")
        if advisor in advisors:
            raise SetupError(f"models.{name} is {advisor.label} again. Give it llm or base_url.")
        advisors[advisor] = own
    return advisors
