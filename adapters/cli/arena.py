"""`warcoach arena`"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import typer

from ...domain.arena.ladder import GAMES_FOR_A_VERDICT
from ...domain.frozen import JsonObject
from ...domain.structuring import unstructure
from ...domain.text import clock
from ..arena.bots import read_bot, stop_on_sigterm
from ..library import arena as matches
from ..library import ladder as ladders
from ..storage.ladder import LADDER_FILE, REPLAYS_FOLDER
from .options import call, command
from .output import emit, say
from .studies import show_table
from .watcher import EventWatcher, watched

if TYPE_CHECKING:
    from ...domain.arena.ratings import Standings

_MOST_RIVALS = 8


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
    _show_standings(found, given.out_folder / ladders.LOCAL, as_json)


def standings(given: ladders.StandingsOptions, as_json: bool) -> None:
    """Show a ladder's ratings and head-to-head table, and play nothing.

    Example: warcoach arena standings --out warcoach-runs
    """
    _show_standings(call(ladders.arena_standings, given), given.folder, as_json)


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


def _show_standings(found: "Standings", folder: Path, as_json: bool) -> None:
    if as_json:
        emit({"t": "standings", **attrs.asdict(found), "ladder": str(folder / LADDER_FILE)})
        return
    scores = {(p.first, p.second): f"{p.wins}-{p.draws}-{p.losses}" for p in found.pairs}
    scores |= {(p.second, p.first): f"{p.losses}-{p.draws}-{p.wins}" for p in found.pairs}
    rivals = [row.bot for row in found.rows[:_MOST_RIVALS]]
    ratings = [["Bot", "Elo", "95% interval", "OpenSkill", "Games", "W-D-L"]]
    meetings = [["Bot", *(f"v {place + 1}" for place in range(len(rivals)))]]
    for place, row in enumerate(found.rows, 1):
        name, record = f"{place}. {row.bot}", f"{row.wins}-{row.draws}-{row.losses}"
        elo = "-" if row.elo is None else f"{row.elo:.0f}"
        interval = "{:.0f} to {:.0f}".format(*row.interval) if row.interval else "-"
        ratings.append([name, elo, interval, f"{row.openskill:.1f}", str(row.games), record])
        meetings.append([name, *(scores.get((row.bot, rival), "") for rival in rivals)])
    say(f"\nStandings after {found.games} games", "bold")
    show_table(ratings, labels=1)
    say("\nHead to head, W-D-L", "bold")
    show_table(meetings, labels=1)
    say("\n".join(["", *_verdicts(found), f"Replays and logs: {folder / REPLAYS_FOLDER}"]))


def _verdicts(found: "Standings") -> Iterator[str]:
    for pair in found.pairs:
        if pair.verdict == "undecided":
            yield f"{pair.first} and {pair.second}: undecided after {pair.games} games."
        elif pair.verdict is not None:
            worse = pair.second if pair.verdict == pair.first else pair.first
            yield f"{pair.verdict} is better than {worse} ({pair.games} games)."
    if early := sum(pair.verdict is None for pair in found.pairs):
        yield f"No verdict on {early} pair(s) with fewer than {GAMES_FOR_A_VERDICT} games."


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
