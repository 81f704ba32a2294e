"""From a sweep's spec to a study that is ready to run."""

from contextlib import chdir

import attrs

from ...application.study.sweep import design_sweep
from ...domain.errors import SetupError
from ...domain.model.options import HEADLESS_TIMEOUT
from ...domain.model.ref import ModelRef
from ...domain.study.spec import ModelSpec, SweepSpec
from ...ports.game import GameFacade
from ..settings import Settings
from ..storage.specs import load_spec
from ..wiring import open_game
from ..workers.models import advisor_of, check_heuristic, varied
from .studies import PreparedStudy, prepare


def prepare_sweep(spec: str, settings: Settings) -> PreparedStudy:
    """*spec* is a shipped name or a file. Its models start from *settings*."""
    file = load_spec(spec)
    try:
        game = open_game(file.spec.game)
        advisors = _advisors(file.spec, game, settings)
        timeouts = {advisor: own.timeout_or(HEADLESS_TIMEOUT) for advisor, own in advisors.items()}
        # The game reads the files that the spec names.
        with chdir(file.folder):
            study = design_sweep(game, file.name, file.spec, file.strategies, timeouts)
            return prepare(study, game, {advisor.name: own for advisor, own in advisors.items()})
    except SetupError as error:
        raise SetupError(f"{file.source}: {error}") from None


def _advisors(spec: SweepSpec, game: GameFacade, settings: Settings) -> dict[ModelRef, Settings]:
    if not (settings.llm or settings.base_url or game.info.has_heuristic):
        settings = attrs.evolve(settings, llm="off")
    advisors: dict[ModelRef, Settings] = {}
    for name, model in (spec.models or {"": ModelSpec()}).items():
        own = varied(settings, model)
        check_heuristic(game, own)
        advisor = advisor_of(own, name)
        if model.model and not advisor.is_model:
            raise SetupError(f"models.{name} names a model but no server. Add llm or base_url.")
        if advisor in advisors:
            raise SetupError(f"models.{name} is {advisor.label} again. Give it llm or base_url.")
        advisors[advisor] = own
    return advisors
