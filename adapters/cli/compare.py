"""`warcoach compare`"""

from typing import Annotated

import typer

from ..library.comparison_design import CompareFlags, prepare_comparison
from ..settings import Settings
from ..wiring import open_game
from ..workers.runners import Scale
from .options import MatchOptions
from .studies import run_and_show, show_estimate


def compare(
    match: MatchOptions,
    flags: CompareFlags,
    settings: Settings,
    scale: Scale,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate requests and cost, and ask no model.")
    ] = False,
) -> None:
    """Does this model help? Plays it against rules alone on the same seeds, until that is clear.

    Or is this bot or contract better than that one? See --against-bot and --against-contract.

    Example: warcoach compare --game skirmish --llm fake
    """
    game, pace = open_game(match.game), match.model_options(settings, live=False)
    prepared = prepare_comparison(
        game, match.setup(), pace, match.strategy, match.contract, flags, settings
    )
    if dry_run:
        show_estimate(prepared, settings)
    else:
        run_and_show(prepared, settings, scale)
