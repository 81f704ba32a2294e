"""`warcoach arena`"""

from collections.abc import Sequence

import typer

from ...domain.frozen import JsonObject
from ...domain.structuring import unstructure
from ...domain.text import clock
from ..arena.bots import read_bot
from ..arena.processes import stop_on_sigterm
from ..library import arena as matches
from ..library import ladder as ladders
from .options import call, command
from .output import emit, say
from .watcher import EventWatcher, watched


def match(given: matches.ArenaMatchOptions, as_json: bool) -> None:
    """Referee one unrated match, and save its replay and each bot's log.

    Example: warcoach arena match rules examples/bots/army_bot.py --lockstep --seed 7
    """
    stop_on_sigterm()
    report = watched(matches.arena_match, given, EventWatcher(as_json))
    result = {"t": "result", **unstructure(report), "rated": False}
    if as_json:
        emit(result)
    else:
        names = [read_bot(bot).name for bot in (given.first, given.second)]
        say(f"\n{_sentence(result, names)}", "bold")
        say(f"Replay: {report.replay}\nLogs: {', '.join(report.logs)}")


def join(given: matches.JoinOptions, as_json: bool) -> None:
    """Play a remote slot of someone's match.

    Example: warcoach arena join "ws://192.168.1.20:7777/play?token=TOKEN" my_bot.py
    """
    raise typer.Exit(call(matches.arena_join, given))


def ladder(given: ladders.LadderOptions, as_json: bool) -> None:
    """Play a ladder of your own bots, and rate them. Run it again to resume or extend it.

    Example: warcoach arena ladder rules idle examples/bots/army_bot.py my_bot.py --games 20
    """
    stop_on_sigterm()
    found = watched(ladders.arena_ladder, given, EventWatcher(as_json, _show_game))
    from .arena_tables import show_standings  # The call has checked for the extra that this needs.

    show_standings(found, given.out_folder / ladders.LOCAL, as_json=as_json)


def standings(given: ladders.StandingsOptions, as_json: bool) -> None:
    """Show a ladder's ratings and head-to-head table, and play nothing.

    Example: warcoach arena standings --out warcoach-runs
    """
    found = call(ladders.arena_standings, given)
    from .arena_tables import show_standings

    show_standings(found, given.folder, as_json=as_json)


def host(given: ladders.HostOptions, as_json: bool) -> None:
    """Host a ladder that players upload to. Uploaded code runs only in a sandbox.

    Example: warcoach arena host --port 8770
    """
    stop_on_sigterm()
    watched(ladders.arena_host, given, EventWatcher(as_json, _show_game))


def token(given: ladders.TokenOptions, as_json: bool) -> None:
    """Issue a player's token for `arena host`. It is shown once, and replaces any earlier one.

    Example: warcoach arena token alice
    """
    issued = call(ladders.arena_token, given)
    if as_json:
        emit({"player": given.name, "token": issued})
    else:
        say(issued or f"{given.name} has no token now.")


def _show_game(event: JsonObject) -> None:
    if event["t"] == "game":
        bots = event["bots"]
        say(f"{event['id']:>4}  {' v '.join(bots)} on {event['map']}: {_sentence(event, bots)}")


def _sentence(result: JsonObject, names: Sequence[str]) -> str:
    winner, ended_by = result["winner"], result["ended_by"]
    neither = "Both lose" if ended_by == "forfeit" else "A draw"
    who = f"{names[winner - 1]} (slot {winner}) wins" if winner else neither
    how = "at the time limit" if ended_by == "time" else f"by {ended_by}"
    return f"{who} {how}, after {clock(result['game_seconds'])}."


arena = typer.Typer(
    help="Refereed matches between bots that need not trust each other.",
    epilog="Example: warcoach arena match rules examples/bots/army_bot.py --lockstep",
    no_args_is_help=True,
)

for run in (match, join, ladder, standings, host, token):
    arena.command()(command(run))
