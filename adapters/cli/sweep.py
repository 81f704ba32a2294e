"""`warcoach sweep`"""

from typing import Annotated

import typer

from ..library.sweep import prepare_sweep
from ..settings import Settings
from ..workers.runners import Scale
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
    prepared = prepare_sweep(spec, settings)
    if dry_run:
        show_estimate(prepared, settings)
    else:
        run_and_show(prepared, settings, scale)
