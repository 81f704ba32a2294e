"""`warcoach arena`. Its commands import the extra's packages only when they run."""

import typer

from .arena_ladder import host, ladder, standings, token
from .arena_match import join, match
from .groups import expand_groups

arena = typer.Typer(
    help="Refereed matches between bots that need not trust each other.",
    epilog="Example: warcoach arena match rules examples/bots/army_bot.py --lockstep",
    no_args_is_help=True,
)

for command in (match, join, ladder, standings, host, token):
    arena.command()(expand_groups(command))
