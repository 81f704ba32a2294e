"""`warcoach sweep`"""

import sys
from contextlib import chdir, redirect_stdout
from typing import Annotated

import attrs
import typer

from ...application.study.run import rehearse
from ...application.study.sweep import design_sweep
from ...domain.errors import SetupError
from ...domain.model.ref import ModelRef
from ...domain.study.spec import ModelSpec, SweepSpec
from ...ports.game import GameFacade
from ..settings import Settings
from ..storage.specs import load_spec
from ..wiring import open_game
from ..workers.runners import Scale, advisor_of, check_heuristic, varied
from .studies import run_and_show, show_estimate


def sweep(
    spec: Annotated[
        str, typer.Argument(help="A TOML file, or an example: rts, skirmish or openspiel.")
    ],
    settings: Settings,
    scale: Scale,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the spec, and estimate requests and cost.")
    ] = False,
) -> None:
    """Play every strategy on every map and deployment. The same --out resumes a stopped sweep.

    Example: warcoach sweep skirmish --out first-sweep
    """
    file = load_spec(spec)
    try:
        game = open_game(file.spec.game)
        advisors = _advisors(file.spec, game, settings)
        timeouts = {advisor: own.timeout_or() for advisor, own in advisors.items()}
        # The game reads the files that the spec names, and a user's bot may print as it loads.
        with chdir(file.folder), redirect_stdout(sys.stderr):
            study = design_sweep(game, file.name, file.spec, file.strategies, timeouts)
            rehearse(study, game)
    except SetupError as error:
        raise SetupError(f"{file.source}: {error}") from None
    by_name = {advisor.name: own for advisor, own in advisors.items()}
    if dry_run:
        show_estimate(study, game, by_name, settings)
    else:
        run_and_show(study, by_name, settings, scale)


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
