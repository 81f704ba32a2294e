"""`warcoach compare`"""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import attrs
import typer

from ...application.study.compare import Extras, arm_of, design_comparison
from ...application.study.run import rehearse
from ...domain.errors import SetupError, unknown_name
from ...domain.study.spec import ModelSpec
from ..settings import Settings, option
from ..storage.specs import strategy_label
from ..storage.strategies import load_strategy
from ..wiring import open_game
from ..workers.runners import Scale, advisor_of, check_heuristic, varied
from .options import MatchOptions
from .studies import run_and_show, show_estimate


@attrs.frozen(kw_only=True)
class Trial:
    pairs: int = option(200, "The most pairs to play. It stops sooner if it can.", "Comparison")
    margin: float = option(0.1, "A difference below this counts as none.", "Comparison")
    measure: str = option(
        "result", "What decides: result, or the final lead.", "Comparison", "NAME"
    )
    placebo: bool = option(False, "Add an arm of valid replies drawn at random.", "Comparison")
    by_field: bool = option(False, "Add an arm for each plan field alone.", "Comparison")
    latencies: str = option("", "Add an arm for each, as in 10,30,60.", "Comparison", "SECONDS")
    against_llm: str | None = option(None, "Default: rules alone.", "Baseline", "NAME")
    against_base_url: str | None = option(None, "Another server.", "Baseline", "URL")
    against_model: str | None = option(None, "Another model.", "Baseline", "NAME")
    against_strategy: str | None = option(None, "Another strategy.", "Baseline", "TEXT")

    def extras(self) -> Extras:
        try:
            seconds = [float(word) for word in self.latencies.replace(",", " ").split()]
        except ValueError:
            raise SetupError(
                f"--latencies takes game seconds, as in 10,30,60, not {self.latencies!r}."
            ) from None
        return Extras(placebo=self.placebo, by_field=self.by_field, latencies=seconds)

    def baseline(self, settings: Settings) -> Settings:
        """What is not named stays the same. With nothing named, the baseline is rules alone."""
        other = ModelSpec(
            llm=self.against_llm, base_url=self.against_base_url, model=self.against_model
        )
        if other == ModelSpec() and self.against_strategy is None:
            other = ModelSpec(llm="off")
        return varied(settings, other)


def compare(
    match: MatchOptions,
    trial: Trial,
    settings: Settings,
    scale: Scale,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate requests and cost, and ask no model.")
    ] = False,
) -> None:
    """Does this model help? Plays it against rules alone on the same seeds, until that is clear.

    Example: warcoach compare --game skirmish --llm fake
    """
    if trial.measure not in ("result", "lead"):
        raise SetupError(unknown_name("measure", trial.measure, ("result", "lead")))
    game, against = open_game(match.game), trial.baseline(settings)
    check_heuristic(game, settings, against)
    ours, theirs = advisor_of(settings), advisor_of(against)
    if trial.against_model and not theirs.is_model:
        raise SetupError("--against-model needs a server: give --llm, or --against-llm.")
    if ours.name == theirs.name and against != settings and ours.is_model:
        theirs = attrs.evolve(theirs, name=f"{theirs.name} at {theirs.server or theirs.llm}")
    model_options, label = match.model_options(settings), strategy_label(match.strategy)
    tested, baseline = arm_of(ours, model_options, label), arm_of(theirs, model_options, label)
    if (written := trial.against_strategy) is not None:
        other = attrs.evolve(model_options, strategy=load_strategy(written))
        name = strategy_label(written)
        baseline = arm_of(theirs, other, f"{name} (2)" if name == label else name)
    # A user's bot may print as it loads.
    with redirect_stdout(sys.stderr):
        study = design_comparison(
            game,
            match.setup(),
            tested,
            baseline,
            pairs=trial.pairs,
            margin=trial.margin,
            measure="lead" if trial.measure == "lead" else "result",
            extras=trial.extras(),
        )
        rehearse(study, game)
    advisors = {ours.name: settings, theirs.name: against}
    if dry_run:
        show_estimate(study, game, advisors, settings)
    else:
        run_and_show(study, advisors, settings, scale)
