"""`warcoach arena ladder`, `standings`, `host` and `token`"""

import secrets
import tempfile
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import attrs
import typer

from ...application.arena.referee import steps_per_tick
from ...domain.arena.ladder import LadderGame, LadderRules, LadderSchedule
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.game import Setup
from ...domain.llm.budget import Budget
from ...domain.structuring import structure, unstructure
from ..arena.addresses import LOOPBACK, is_loopback, listening_socket, name_from_afar, url_host
from ..arena.backends import open_backend
from ..arena.bots import BotSpec, read_bot
from ..cores import usable_cores
from ..extras import require_extra
from ..settings import Settings
from ..storage.ladder import LADDER_FILE, LadderStore
from ..storage.strategies import load_strategy
from .arena_match import sentence, warn_of_trouble
from .arena_options import BOT_HELP, GAME, RefereeOptions, ladder_folder
from .groups import option
from .output import emit, say, warn

if TYPE_CHECKING:
    from ..arena.local_ladder import LocalLadder

HOSTED_BANK_SECONDS = 600.0
_PACKAGES = ("websockets", "orjson", "openskill", "choix")
_Lockstep = Annotated[
    bool, typer.Option("--lockstep/--realtime", help="Wait for both bots, or keep to the clock.")
]


@attrs.frozen(kw_only=True)
class LadderOptions:
    """The flags that shape a ladder."""

    pairing: str = option("round-robin", "round-robin or rated.", "Ladder", "NAME")
    games: int = option(20, "For each pair; or for each bot, if rated.", "Ladder", "N")
    jobs: int | None = option(None, "Matches at a time. Default: by your cores.", "Ladder", "N")
    seed: int | None = option(None, "Default: 1, or a secret one when hosting.", "Ladder")
    maps: str | None = option(None, "To draw from. Default: all that ship.", "Ladder", "A,B")
    races: str = option("human,orc", "To draw from.", "Ladder", "A,B")

    def job_count(self, *, lockstep: bool) -> int:
        """In real time, each bot and the referee need a core."""
        cores = min(usable_cores(), 16)
        return self.jobs if self.jobs is not None else cores if lockstep else max(1, cores // 3)


def ladder(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help=BOT_HELP)],
    options: LadderOptions,
    referee: RefereeOptions,
    settings: Settings,
    lockstep: _Lockstep = True,
) -> None:
    """Play a ladder of your own bots, and rate them. Run it again to resume or extend it.

    Example: warcoach arena ladder rules idle examples/bots/army_bot.py my_bot.py --games 20
    """
    require_extra("arena", "warcoach arena ladder", *_PACKAGES)
    from ..arena.pool import MatchPool, stop_on_sigterm
    from .arena_tables import show_standings

    if len(bots) < 2:
        raise SetupError("a ladder needs two or more bots, as in: warcoach arena ladder rules idle")
    entrants, folder = [read_bot(bot) for bot in bots], ladder_folder(settings, hosted=False)
    stop_on_sigterm()
    with MatchPool(options.job_count(lockstep=lockstep)) as pool:
        local_ladder = _local_ladder(
            folder, entrants, options, referee, settings, lockstep=lockstep, seed=1
        )
        games, troubled = local_ladder.scheduler(pool), set[str]()
        if not settings.json:
            labels = ", ".join(local_ladder.local)
            say(f"{labels}: {local_ladder.store.game_count()} games so far, in {folder}")
        while games.fill(list(local_ladder.local)):
            try:
                game = games.collect(1.0)
            except BrokenExecutor:
                raise SetupError(
                    "a referee's process was killed. Run this again to resume."
                ) from None
            if game:
                _announce(game, folder, settings)
                _warn_once(game, troubled, folder)
    show_standings(local_ladder.store, as_json=settings.json)


def standings(
    settings: Settings,
    hosted: Annotated[bool, typer.Option("--hosted", help="Of `arena host`.")] = False,
) -> None:
    """Show a ladder's ratings and head-to-head table, and play nothing.

    Example: warcoach arena standings --out warcoach-runs
    """
    require_extra("arena", "warcoach arena standings", *_PACKAGES)
    from .arena_tables import show_standings

    show_standings(LadderStore(ladder_folder(settings, hosted=hosted)), as_json=settings.json)


def host(
    options: LadderOptions,
    referee: RefereeOptions,
    settings: Settings,
    house: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT]...", help="Your own bots, not sandboxed. Default: rules."),
    ] = None,
    lockstep: _Lockstep = True,
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 8770,
    listen: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = LOOPBACK,
    memory: Annotated[int, typer.Option(metavar="MIB", help="Of an uploaded bot.")] = 512,
    cpu: Annotated[int, typer.Option(metavar="SECONDS", help="Of a bot, in a match.")] = 300,
) -> None:
    """Host a ladder that players upload to. Uploaded code runs only in a sandbox.

    Example: warcoach arena host --port 8770
    """
    require_extra("arena", "warcoach arena host", *_PACKAGES, "starlette", "uvicorn")
    from ..arena import hosting
    from ..arena.pool import MatchPool, stop_on_sigterm
    from ..arena.sandbox import Sandbox

    folder = ladder_folder(settings, hosted=True)
    bots = [
        attrs.evolve(bot, name=f"house:{bot.name}") for bot in map(read_bot, house or ["rules"])
    ]
    sandbox = Sandbox(memory_mib=memory, cpu_seconds=cpu)
    sandbox.check(open_backend(GAME).bot_runner, [folder, Path(tempfile.gettempdir())])
    if settings.budget != Budget():
        raise SetupError("a hosted ladder has no last game, so it cannot keep to a model's budget.")
    if referee.time_bank is None:
        referee = attrs.evolve(referee, time_bank=HOSTED_BANK_SECONDS)
    stop_on_sigterm()
    with (
        listening_socket(listen, port) as bound,
        MatchPool(options.job_count(lockstep=lockstep)) as pool,
    ):
        local_ladder = _local_ladder(
            folder, bots, options, referee, settings, lockstep=lockstep, seed=None
        )
        url = f"http://{url_host(name_from_afar(listen))}:{bound.getsockname()[1]}"
        if not is_loopback(listen):
            warn("tokens travel unencrypted. Put a TLS proxy in front.")
        if settings.json:
            emit({"t": "ready", "url": url})
        else:
            say(f"Hosting the ladder in {folder} at {url}", "bold")
            say("Give each player a token: warcoach arena token NAME")
        local_ladder = attrs.evolve(local_ladder, sandbox=sandbox)
        hosting.host(local_ladder, pool, bound, lambda game: _announce(game, folder, settings))


def token(
    name: Annotated[str, typer.Argument(help="The player.")],
    settings: Settings,
    revoke: Annotated[bool, typer.Option("--revoke", help="Withdraw it, and the bot.")] = False,
) -> None:
    """Issue a player's token for `arena host`. It is shown once, and replaces any earlier one.

    Example: warcoach arena token alice
    """
    store = LadderStore(ladder_folder(settings, hosted=True), writable=True)
    if revoke and not store.revoke_token(name):
        raise SetupError(f"no player in {store.folder} is called {name!r}.")
    issued = None if revoke else store.issue_token(name)
    if settings.json:
        emit({"player": name, "token": issued})
    else:
        say(issued or f"{name} has no token now.")


def _local_ladder(
    folder: Path,
    bots: Sequence[BotSpec],
    options: LadderOptions,
    referee: RefereeOptions,
    settings: Settings,
    *,
    lockstep: bool,
    seed: int | None,
) -> "LocalLadder":
    """*seed* is the default: None for the ladder's own, or else a secret new one."""
    from ..arena.local_ladder import LocalLadder, enter_bots
    from ..wiring import describe_llm

    earlier = (
        LadderStore(folder, writable=True).rules() if (folder / LADDER_FILE).exists() else None
    )
    if earlier and referee.wait is None and settings.timeout is None:
        referee = attrs.evolve(referee, wait=earlier.match_rules.wait_seconds)
    backend, match_rules = open_backend(GAME), referee.match_rules(settings, lockstep=lockstep)
    steps_per_tick(backend, match_rules)
    schedule = structure({"pairing": options.pairing, "games": options.games}, LadderSchedule)
    maps, races = (
        _listed(options.maps) or backend.info.maps,
        _listed(options.races) or backend.factions,
    )
    trials = [
        backend.resolve(Setup(game=GAME, map=name, minutes=referee.minutes, options={"race": race}))
        for name in maps
        for race in races
    ]
    users = min(2, sum(bot.kind == "file" for bot in bots))
    environment = referee.environment(settings, match_rules, users * schedule.most_games(len(bots)))
    store = LadderStore(folder, writable=True)
    if (seed := seed if options.seed is None else options.seed) is None:
        seed = earlier.seed if earlier else secrets.randbits(128)
    minutes = trials[0].minutes or 0
    rules = LadderRules(
        game=GAME, seed=seed, minutes=minutes, maps=maps, factions=races, match_rules=match_rules
    )
    store.set_rules(rules)
    advisor = (settings.llm_name, settings.base_url, settings.model, settings.temperature)
    # The keys of version 0.1.0, in its order, so that a stored ladder's bots keep their versions.
    unset = {"text": "", "aggression": None, "target": None, "retreat_below": 0.0}
    strategy = {**unset, **load_strategy(referee.strategy).to_dict()}
    local = enter_bots(
        store, bots, GAME, digest([advisor, strategy]), describe_llm(settings).digest
    )
    return LocalLadder(
        store=store, rules=rules, schedule=schedule, local=local, extra_environment=environment
    )


def _listed(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]


def _announce(game: LadderGame, folder: Path, settings: Settings) -> None:
    bots = [game.fixture.first, game.fixture.second]
    if settings.json:
        replay, *logs = (str(folder / path) for path in (game.report.replay, *game.report.logs))
        report = attrs.evolve(game.report, replay=replay, logs=logs)
        emit({"t": "game", "id": game.id, "bots": bots, **unstructure(report)})
    else:
        say(f"{game.id:>4}  {' v '.join(bots)} on {game.report.map}: {sentence(game.report, bots)}")


def _warn_once(game: LadderGame, troubled: set[str], folder: Path) -> None:
    """A broken bot breaks in every game."""
    for slot, label in enumerate((game.fixture.first, game.fixture.second)):
        if label not in troubled and warn_of_trouble(game.report, slot, label, folder):
            troubled.add(label)
