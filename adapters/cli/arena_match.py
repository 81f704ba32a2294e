"""`warcoach arena match` and `warcoach arena join`"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from ...domain.arena.ladder import MatchReport
from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.llm.options import LIVE_TIMEOUT
from ...domain.structuring import unstructure
from ...domain.text import clock
from ..arena import environment
from ..arena.addresses import LOOPBACK, is_loopback
from ..arena.backends import open_backend
from ..arena.bots import BotSpec, read_bot
from ..extras import require_extra
from ..settings import Settings
from ..storage.strategies import load_strategy
from .arena_options import BOT_HELP, GAME, RefereeOptions
from .output import emit, say, warn

_MOST_WARNINGS = 3
_BOT = typer.Argument(metavar="BOT", help=f"remote, {BOT_HELP}", show_default=False)


def match(
    first: Annotated[str, _BOT],
    second: Annotated[str, _BOT],
    referee: RefereeOptions,
    settings: Settings,
    lockstep: Annotated[
        bool,
        typer.Option("--lockstep/--realtime", help="Wait for both bots, or keep to the clock."),
    ] = False,
    seed: Annotated[int, typer.Option(help="In lockstep, the same seed gives the same match.")] = 1,
    map: Annotated[str | None, typer.Option(help="A shipped map, a TOML file or random.")] = None,
    race: Annotated[str, typer.Option(help="Of the first bot; or random.")] = "human",
    enemy_race: Annotated[str, typer.Option(help="Of the second bot; or random.")] = "orc",
    side: Annotated[int, typer.Option(help="The first bot's start position: 0 or 1.")] = 0,
    port: Annotated[int, typer.Option(help="The referee's port; 0 takes any free one.")] = 0,
    listen: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Let remote bots join from other machines.")
    ] = LOOPBACK,
    join_wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="Then start without a bot that has not joined.")
    ] = 300.0,
) -> None:
    """Referee one unrated match, and save its replay and each bot's log.

    Example: warcoach arena match rules examples/bots/army_bot.py --lockstep --seed 7
    """
    require_extra("arena", "warcoach arena", "websockets", "orjson")
    from ..arena.match import MatchPlan, run_match
    from ..arena.pool import stop_on_sigterm

    if not 0 < join_wait <= 86_400:
        raise SetupError(f"--join-wait must be above 0 and at most 86,400, not {join_wait:g}.")
    bots, backend = [read_bot(first), read_bot(second)], open_backend(GAME)

    def drawn(given: str | None, what: str, choices: Sequence[str]) -> str | None:
        return Random(f"{seed}/{what}").choice(choices) if given == "random" else given

    races = {"race": race, "enemy_race": enemy_race}
    setup = Setup(
        game=GAME,
        seed=seed,
        side=side,
        map=drawn(map, "map", backend.info.maps),
        minutes=referee.minutes,
        options={key: drawn(given, key, backend.factions) for key, given in races.items()},
    )
    match_rules = referee.match_rules(settings, lockstep=lockstep)
    users = sum(bot.kind == "file" for bot in bots)
    plan = MatchPlan(
        setup=backend.resolve(setup),
        rules=match_rules,
        bots=bots,
        folder=settings.out_folder,
        label=f"arena-seed{seed}",
        listen=listen,
        port=port,
        join_seconds=join_wait,
        extra_environment=referee.environment(settings, match_rules, users),
    )

    def ready(urls: Sequence[str | None]) -> None:
        if not is_loopback(listen):
            warn(
                f"anyone who can reach {listen} and has a join URL can play. Nothing is encrypted."
            )
        if settings.json:
            emit({"t": "ready", "join": list(urls)})
        else:
            _introduce(plan.setup, bots, urls, lockstep=lockstep)

    stop_on_sigterm()
    report = run_match(plan, ready)
    for slot, bot in enumerate(bots):
        warn_of_trouble(report, slot, bot.name)
    if settings.json:
        emit({"t": "result", **unstructure(report), "rated": False})
    else:
        say(f"\n{sentence(report, [bot.name for bot in bots])}", "bold")
        say(f"Replay: {report.replay}\nLogs: {', '.join(report.logs)}")


def join(
    url: Annotated[str, typer.Argument(help="The join URL from the host, in quotes.")],
    bot: Annotated[str, typer.Argument(help="rules, a Python file or cmd:COMMAND.")],
    settings: Settings,
    strategy: Annotated[str, typer.Option(help="For a bot that uses the model.")] = "",
) -> None:
    """Play a remote slot of someone's match.

    Example: warcoach arena join "ws://192.168.1.20:7777/play?token=TOKEN" my_bot.py
    """
    require_extra("arena", "warcoach arena", "websockets", "orjson")
    chosen = read_bot(bot)
    if chosen.kind in ("idle", "remote"):
        raise SetupError(f"join needs a bot to run, and {chosen.kind} is none.")
    # How long the host will wait is not known here.
    settings = settings.overridden({"timeout": settings.timeout_or(LIVE_TIMEOUT)})
    model = environment.model_environment(settings, load_strategy(strategy).text_alone(), 1)
    told = {**os.environ, **environment.PYTHON, **model, environment.URL: url.strip()}
    command = chosen.command(open_backend(GAME).bot_runner, url.strip())
    raise typer.Exit(subprocess.run(command, env=told, check=False).returncode)


def sentence(report: MatchReport, names: Sequence[str]) -> str:
    who = (
        "A draw" if report.winner is None else f"{names[report.winner - 1]} (slot {report.winner})"
    )
    how = "by victory" if report.ended_by == "victory" else "at the time limit"
    return f"{who}{' wins' if report.winner else ''} {how}, after {clock(report.game_seconds)}."


def warn_of_trouble(report: MatchReport, slot: int, name: str, folder: Path = Path()) -> bool:
    """A bot that fails only loses, so say so where its author is looking."""
    log = folder / report.logs[slot]
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    flagged = dict.fromkeys(line for line in lines if line.startswith(("warning: ", "error: ")))
    counts = (
        (report.errors[slot], "raised {} exception(s)"),
        (report.skipped[slot], "missed {} tick(s)"),
        (report.faults[slot], "had {} message(s) dropped"),
    )
    trouble = [words.format(count) for count, words in counts if count]
    for line in list(flagged)[:_MOST_WARNINGS]:
        warn(f"{name}: {line.partition(' ')[2][:500]}")
    if trouble:
        warn(f"{name} (slot {slot + 1}) {', '.join(trouble)}. See {log}")
    return bool(flagged or trouble)


def _introduce(
    setup: Setup, bots: Sequence[BotSpec], urls: Sequence[str | None], *, lockstep: bool
) -> None:
    pace = "in lockstep" if lockstep else f"in real time, for up to {setup.minutes:g} minutes"
    say(f"{setup.game} on {setup.map}, seed {setup.seed}, {pace}. Unrated.", "bold")
    races = setup.options["race"], setup.options["enemy_race"]
    for slot, (bot, race, url) in enumerate(zip(bots, races, urls, strict=True), 1):
        say(f"Slot {slot}: {bot.name}, {race}.")
        if url:
            say(f'  Waiting for: warcoach arena join "{url}" BOT')
