"""A ladder's standings, as tables or as JSON."""

from collections.abc import Iterator
from pathlib import Path

import attrs
from rich import box
from rich.table import Table

from ...domain.arena.ratings import GAMES_FOR_A_VERDICT, Standings
from ..storage.ladder import LADDER_FILE, REPLAYS_FOLDER
from .output import emit, plain, say, stdout

_MOST_COLUMNS = 8


def show_standings(found: Standings, folder: Path, *, as_json: bool) -> None:
    if as_json:
        emit({"t": "standings", **attrs.asdict(found), "ladder": str(folder / LADDER_FILE)})
        return
    stdout.print(_ratings(found), soft_wrap=False)
    stdout.print(_head_to_head(found), soft_wrap=False)
    for line in _verdicts(found):
        say(line)
    say(f"Replays and logs: {folder / REPLAYS_FOLDER}")


def _table(title: str, *columns: str) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    table.add_column("Bot", overflow="fold")
    for column in columns:
        table.add_column(column, justify="right", no_wrap=True)
    return table


def _ratings(found: Standings) -> Table:
    title = f"\nStandings after {found.games} games"
    table = _table(title, "Elo", "95% interval", "OpenSkill", "Games", "W-D-L")
    for place, row in enumerate(found.rows, 1):
        table.add_row(
            plain(f"{place}. {row.bot}"),
            "-" if row.elo is None else f"{row.elo:.0f}",
            "{:.0f} to {:.0f}".format(*row.interval) if row.interval else "-",
            f"{row.openskill:.1f}",
            str(row.games),
            f"{row.wins}-{row.draws}-{row.losses}",
        )
    return table


def _head_to_head(found: Standings) -> Table:
    scores = {(p.first, p.second): f"{p.wins}-{p.draws}-{p.losses}" for p in found.pairs}
    scores |= {(p.second, p.first): f"{p.losses}-{p.draws}-{p.wins}" for p in found.pairs}
    rivals = [row.bot for row in found.rows[:_MOST_COLUMNS]]
    table = _table("Head to head, W-D-L", *(f"v {place + 1}" for place in range(len(rivals))))
    for place, row in enumerate(found.rows, 1):
        against = (scores.get((row.bot, rival), "") for rival in rivals)
        table.add_row(plain(f"{place}. {row.bot}"), *against)
    return table


def _verdicts(found: Standings) -> Iterator[str]:
    for pair in found.pairs:
        if pair.verdict == "undecided":
            yield f"{pair.first} and {pair.second}: undecided after {pair.games} games."
        elif pair.verdict is not None:
            worse = pair.second if pair.verdict == pair.first else pair.first
            yield f"{pair.verdict} is better than {worse} ({pair.games} games)."
    if early := sum(pair.verdict is None for pair in found.pairs):
        yield f"No verdict on {early} pair(s) with fewer than {GAMES_FOR_A_VERDICT} games."
