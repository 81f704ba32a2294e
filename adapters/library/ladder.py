"""`warcoach.arena_ladder`, `arena_standings`, `arena_host` and `arena_token`"""

import logging
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from ...application.arena.referee import steps_per_tick
from ...domain.arena.ladder import LadderGame, LadderRules, LadderSchedule, MatchReport
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.game import Setup
from ...domain.llm.budget import Budget
from ...domain.structuring import structure, unstructure
from ..arena.addresses import LOOPBACK, is_loopback, listening_socket, name_from_afar, url_host
from ..arena.backends import open_backend
from ..arena.bots import BotSpec, read_bot
from ..extras import require_extra
from ..flags import FilePath, flag, options, public
from ..processes import usable_cores
from ..settings import Output
from ..storage.ladder import LADDER_FILE, LadderStore
from ..storage.strategies import load_strategy
from ..wiring import describe_llm
from .arena import BOT_HELP, GAME, PACE_FLAGS, PACE_HELP, RefereeOptions, warn_of_trouble

if TYPE_CHECKING:
    from ...domain.arena.ratings import Standings
    from ..arena.local_ladder import LocalLadder

log = logging.getLogger("warcoach")

LOCAL, HOSTED = "ladder", "host"  # the folders in --out
HOSTED_BANK_SECONDS = 600.0
_PACKAGES = ("websockets", "orjson", "openskill", "choix")


@options("Ladder")
class LadderShape(RefereeOptions):
    """Those of any ladder, hosted or not."""

    lockstep: bool = flag(PACE_HELP, default=True, spelling=PACE_FLAGS)
    pairing: str = flag("round-robin or rated.", "NAME", default="round-robin")
    games: int = flag("Games for each pair of bots, or each bot if rated.", "N", default=20)
    jobs: int | None = flag(
        "Matches at a time. Default: by your cores.", "N", default=None, within=(1, 60)
    )
    seed: int | None = flag("Decides the games. Default: 1, or secret when hosting.", default=None)
    maps: str | None = flag("The maps to play on. Default: all that ship.", "A,B", default=None)
    races: str = flag("The races that the bots play.", "A,B", default="human,orc")

    def job_count(self) -> int:
        """In real time, each bot and the referee need a core."""
        cores = min(usable_cores(), 16)
        usual = cores if self.lockstep else max(1, cores // 3)
        return usual if self.jobs is None else self.jobs

    def tell(self, game: LadderGame, folder: Path) -> MatchReport:
        """Show the watcher a game. Returns its report, with paths that start where we are."""
        replay, *logs = (str(folder / path) for path in (game.report.replay, *game.report.logs))
        report, bots = attrs.evolve(game.report, replay=replay, logs=logs), [*game.fixture[1:]]
        self.watcher.event({"t": "game", "id": game.id, "bots": bots, **unstructure(report)})
        return report


@options("Ladder")
class _Entrants:
    bots: Sequence[FilePath] = flag(BOT_HELP, "BOT...", is_argument=True, kw_only=False)


@options("Ladder")
class LadderOptions(LadderShape, _Entrants):
    pass


@public(LadderOptions)
def arena_ladder(given: LadderOptions) -> "Standings":
    """Play or resume a ladder, as `warcoach arena ladder` does. Each game is an event."""
    require_extra("arena", "warcoach arena ladder", *_PACKAGES)
    from ..arena.local_ladder import MatchPool, read_standings

    if len(given.bots) < 2:
        raise SetupError("a ladder needs two or more bots, as in: warcoach arena ladder rules idle")
    bots, folder = [*map(read_bot, given.bots)], given.out_folder / LOCAL
    with MatchPool(given.job_count()) as pool:
        ladder = _local_ladder(given, folder, bots, seed=1)
        games, troubled = ladder.scheduler(pool), set[str]()
        given.watcher.announce(
            f"{', '.join(ladder.local)}: {ladder.store.game_count()} games so far, in {folder}"
        )
        while games.fill(list(ladder.local)):
            if game := games.collect(1.0):
                report = given.tell(game, folder)
                for slot, label in enumerate(game.fixture[1:]):
                    # A broken bot breaks in every game.
                    if label not in troubled and warn_of_trouble(report, slot, label):
                        troubled.add(label)
    return read_standings(ladder.store)


@options("Ladder")
class StandingsOptions(Output):
    hosted: bool = flag("Show the ladder of `arena host`.", default=False)

    @property
    def folder(self) -> Path:
        return self.out_folder / (HOSTED if self.hosted else LOCAL)


@public(StandingsOptions)
def arena_standings(given: StandingsOptions) -> "Standings":
    """Rate a stored ladder and play nothing, as `warcoach arena standings` does."""
    require_extra("arena", "warcoach arena standings", *_PACKAGES)
    from ..arena.local_ladder import read_standings

    return read_standings(LadderStore(given.folder))


@options("Hosting")
class _House:
    house: Sequence[FilePath] | None = flag(
        "Your own bots, not sandboxed. Default: rules.",
        "[BOT]...",
        default=None,
        is_argument=True,
        kw_only=False,
    )


@options("Hosting")
class HostOptions(LadderShape, _House):
    port: int = flag("The port to listen on. 0 takes any free one.", default=8770)
    listen: str = flag("Where to listen.", "ADDRESS", default=LOOPBACK)
    memory: int = flag("The most memory for an uploaded bot.", "MIB", default=512)
    cpu: int = flag("The most CPU time for an uploaded bot in a match.", "SECONDS", default=300)


@public(HostOptions)
def arena_host(given: HostOptions) -> None:
    """Host a ladder until Ctrl+C, as `warcoach arena host` does. An event gives its URL."""
    require_extra("arena", "warcoach arena host", *_PACKAGES, "starlette", "uvicorn")
    from ..arena.local_ladder import MatchPool
    from ..arena.sandbox import Sandbox
    from ..arena.service import host

    folder, house = given.out_folder / HOSTED, map(read_bot, given.house or ["rules"])
    bots = [attrs.evolve(bot, name=f"house:{bot.name}") for bot in house]
    sandbox = Sandbox(memory_mib=given.memory, cpu_seconds=given.cpu)
    sandbox.check(open_backend(GAME).bot_runner, [folder, Path(tempfile.gettempdir())])
    if given.budget != Budget():
        raise SetupError("a hosted ladder has no last game, so it cannot keep to a model's budget.")
    if given.time_bank is None:
        given = given.overridden({"time_bank": HOSTED_BANK_SECONDS})
    with listening_socket(given.listen, given.port) as bound, MatchPool(given.job_count()) as pool:
        ladder = attrs.evolve(_local_ladder(given, folder, bots, seed=None), sandbox=sandbox)
        url = f"http://{url_host(name_from_afar(given.listen))}:{bound.getsockname()[1]}"
        if not is_loopback(given.listen):
            log.warning("tokens travel unencrypted. Put a TLS proxy in front.")
        given.watcher.announce(
            f"Hosting the ladder in {folder} at {url}\n"
            "Give each player a token: warcoach arena token NAME"
        )
        given.watcher.event({"t": "ready", "url": url})
        host(ladder, pool, bound, lambda game: given.tell(game, folder))


@options("Hosting")
class TokenOptions(Output):
    name: str = flag("The player's name.", is_argument=True, kw_only=False)
    revoke: bool = flag("Withdraw this player's token and bot.", default=False)


@public(TokenOptions)
def arena_token(given: TokenOptions) -> str | None:
    """Issue or revoke a player's token, as `warcoach arena token` does. Returns the new one."""
    store = LadderStore(given.out_folder / HOSTED, writable=True)
    if given.revoke and not store.revoke_token(given.name):
        raise SetupError(f"no player in {store.folder} is called {given.name!r}.")
    return None if given.revoke else store.issue_token(given.name)


def _local_ladder(
    given: LadderShape, folder: Path, bots: Sequence[BotSpec], seed: int | None
) -> "LocalLadder":
    """*seed* is the default: None for the ladder's own, or else a secret new one."""
    from ..arena.local_ladder import LocalLadder, enter_bots

    exists = (folder / LADDER_FILE).exists()
    earlier = LadderStore(folder, writable=True).rules() if exists else None
    if earlier and given.wait is None and given.timeout is None:
        given = given.overridden({"wait": earlier.match_rules.wait_seconds})
    backend, match_rules = open_backend(GAME), given.match_rules()
    steps_per_tick(backend, match_rules)
    schedule = structure({"pairing": given.pairing, "games": given.games}, LadderSchedule)
    maps, races = _listed(given.maps, backend.info.maps), _listed(given.races, backend.factions)
    trials = [
        backend.resolve(Setup(game=GAME, map=name, minutes=given.minutes, options={"race": race}))
        for name in maps
        for race in races
    ]
    users = min(2, sum(bot.kind == "file" for bot in bots))
    environment = given.environment(users * schedule.most_games(len(bots)))
    store = LadderStore(folder, writable=True)
    if (seed := seed if given.seed is None else given.seed) is None:
        seed = earlier.seed if earlier else secrets.randbits(128)
    minutes = trials[0].minutes or 0
    rules = LadderRules(
        game=GAME, seed=seed, minutes=minutes, maps=maps, factions=races, match_rules=match_rules
    )
    store.set_rules(rules)
    local = enter_bots(store, bots, GAME, _model_digest(given), describe_llm(given).digest)
    return LocalLadder(
        store=store, rules=rules, schedule=schedule, local=local, extra_environment=environment
    )


def _model_digest(given: LadderShape) -> str:
    """Ladders store this, so its keys and their order must stay, or each bot is a new version."""
    advisor = (given.llm_name, given.base_url, given.model, given.temperature)
    unset = {"text": "", "aggression": None, "target": None, "retreat_below": 0.0}
    return digest([advisor, {**unset, **load_strategy(given.strategy).to_dict()}])


def _listed(names: str | None, otherwise: Sequence[str]) -> Sequence[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()] or otherwise
