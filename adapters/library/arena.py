"""`warcoach.arena_match` and `arena_join`. They import the extra's packages only when called."""

import logging
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from ...domain.arena.ladder import MatchReport
from ...domain.arena.rules import MatchRules
from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.llm.options import HEADLESS_TIMEOUT, LIVE_TIMEOUT, default_timeout
from ..arena import environment
from ..arena.addresses import LOOPBACK, is_loopback
from ..arena.backends import open_backend
from ..arena.bots import read_bot
from ..extras import require_extra
from ..flags import FilePath, flag, options, public
from ..llm import is_model
from ..settings import Model, Output
from ..storage.strategies import load_strategy
from ..wiring import open_llm

log = logging.getLogger("warcoach")

GAME = "rts"
BOT_HELP = "rules, idle, a Python file or cmd:COMMAND. NAME=BOT gives it a name."
PACE_HELP, PACE_FLAGS = "Wait for both bots, or keep to the clock.", "--lockstep/--realtime"
_MOST_WARNINGS = 3
_USUAL = MatchRules()


@options("Model")
class BotsModel(Model):
    """The model of the bots that use one. Each asks it from its own process."""

    strategy: str = flag("A strategy in words, for bots that use the model.", "TEXT", default="")

    def for_bots(self, processes: int, timeout: float) -> Mapping[str, str]:
        """The variables that tell it to *processes* bots. *timeout* is the default."""
        if self.client:
            raise SetupError("a client cannot go to a bot's process. Give llm as a name.")
        model = self.overridden({"timeout": self.timeout_or(timeout)})
        strategy = load_strategy(self.strategy).text_alone()
        return environment.model_environment(model, strategy, processes)


@options("Referee")
class RefereeOptions(BotsModel, Output):
    """Those that set the rules of a match."""

    lockstep: bool = flag(PACE_HELP, default=False, spelling=PACE_FLAGS)
    minutes: float | None = flag("The limit in game minutes. Default: 30.", default=None)
    tick_ms: int = flag("Game time between observations.", "MS", default=_USUAL.tick_ms)
    actions_per_tick: int = flag(
        "The most actions that a bot may give in a tick.", "N", default=_USUAL.actions_per_tick
    )
    actions_per_minute: int | None = flag("The most in a game minute.", "N", default=None)
    wait: float | None = flag(
        "How long lockstep waits for an act. Default: 30, or twice a model's --timeout.",
        "SECONDS",
        default=None,
    )
    time_bank: float | None = flag(
        "How long lockstep waits for a bot in a whole match.", "SECONDS", default=None
    )

    def match_rules(self) -> MatchRules:
        waits_for_model = self.lockstep and is_model(self.llm_name)
        timeout = self.timeout_or(default_timeout(live=not waits_for_model))
        return MatchRules(
            lockstep=self.lockstep,
            tick_ms=self.tick_ms,
            actions_per_tick=self.actions_per_tick,
            actions_per_minute=self.actions_per_minute,
            wait_seconds=max(_USUAL.wait_seconds, 2 * timeout) if self.wait is None else self.wait,
            bank_seconds=self.time_bank,
        )

    def environment(self, processes: int) -> Mapping[str, str]:
        """Tries the model's settings here, where a mistake is seen, and not in a bot's log."""
        if not self.client and (llm := open_llm(self)):
            llm.close()
        # A bot that waited for its model for longer than the referee waits for it would lose ticks.
        patience = min(HEADLESS_TIMEOUT, self.match_rules().wait_seconds / 2)
        return self.for_bots(processes, patience if self.lockstep else LIVE_TIMEOUT)


@options("Match")
class _TwoBots:
    first: FilePath = flag(f"remote, {BOT_HELP}", "BOT", is_argument=True, kw_only=False)
    second: FilePath = flag("The other bot.", "BOT", is_argument=True, kw_only=False)


@options("Match")
class ArenaMatchOptions(RefereeOptions, _TwoBots):
    seed: int = flag("In lockstep, the same seed gives the same match.", default=1)
    map: str | None = flag("A shipped map, a TOML file or random.", default=None)
    race: str = flag("The first bot's race, or random.", default="human")
    enemy_race: str = flag("The second bot's race, or random.", default="orc")
    side: int = flag("The first bot's start position: 0 or 1.", default=0)
    port: int = flag("The referee's port; 0 takes any free one.", default=0)
    listen: str = flag("Let remote bots join from other machines.", "ADDRESS", default=LOOPBACK)
    join_wait: float = flag(
        "How long to wait for a bot to connect, before starting without it.",
        "SECONDS",
        default=300.0,
    )


@public(ArenaMatchOptions)
def arena_match(given: ArenaMatchOptions) -> MatchReport:
    """Referee one unrated match, as `warcoach arena match` does. An event gives the join URLs."""
    require_extra("arena", "warcoach arena", "websockets", "orjson")
    from ..arena.match import MatchPlan, run_match

    if not 0 < (wait := given.join_wait) <= 86_400:
        raise SetupError(f"--join-wait must be above 0 and at most 86,400, not {wait:g}.")
    bots, backend = [read_bot(given.first), read_bot(given.second)], open_backend(GAME)
    asked = Setup(game=GAME, seed=given.seed, side=given.side, map=given.map, minutes=given.minutes)
    races = {"race": given.race, "enemy_race": given.enemy_race}
    plan = MatchPlan(
        setup=(setup := backend.resolve(attrs.evolve(asked, options=races))),
        rules=given.match_rules(),
        bots=bots,
        folder=given.out_folder,
        label=f"arena-seed{given.seed}",
        listen=given.listen,
        port=given.port,
        join_seconds=wait,
        extra_environment=given.environment(sum(bot.kind == "file" for bot in bots)),
    )

    def ready(urls: Sequence[str | None]) -> None:
        if not is_loopback(given.listen):
            told = "anyone who can reach %s and has a join URL can play. Nothing is encrypted."
            log.warning(told, given.listen)
        limit = f"in real time, for up to {setup.minutes:g} minutes"
        pace = "in lockstep" if given.lockstep else limit
        lines = [f"{setup.game} on {setup.map}, seed {setup.seed}, {pace}. Unrated."]
        for slot, key in enumerate(backend.faction_options):
            lines.append(f"Slot {slot + 1}: {bots[slot].name}, {setup.options[key]}.")
            if urls[slot]:
                lines.append(f'  Waiting for: warcoach arena join "{urls[slot]}" BOT')
        given.watcher.announce("\n".join(lines))
        given.watcher.event({"t": "ready", "join": list(urls)})

    report = run_match(plan, ready)
    for slot, bot in enumerate(bots):
        warn_of_trouble(report, slot, bot.name)
    return report


@options("Match")
class _Slot:
    url: str = flag("The join URL from the host, in quotes.", is_argument=True, kw_only=False)
    bot: FilePath = flag("rules, a Python file or cmd:COMMAND.", is_argument=True, kw_only=False)


@options("Match")
class JoinOptions(BotsModel, _Slot):
    pass


@public(JoinOptions)
def arena_join(given: JoinOptions) -> int:
    """Play a remote slot, as `warcoach arena join` does. Returns the exit code of the bot."""
    require_extra("arena", "warcoach arena", "websockets", "orjson")
    bot, url = read_bot(given.bot), given.url.strip()
    if bot.kind in ("idle", "remote"):
        raise SetupError(f"join needs a bot to run, and {bot.kind} is none.")
    model = given.for_bots(1, LIVE_TIMEOUT)  # How long the host will wait is not known here.
    told = {**os.environ, **environment.PYTHON, **model, environment.URL: url}
    command = bot.command(open_backend(GAME).bot_runner, url)
    return subprocess.run(command, env=told, check=False).returncode


def warn_of_trouble(report: MatchReport, slot: int, name: str) -> bool:
    """A bot that fails only loses, so say so where its author is looking."""
    path = Path(report.logs[slot])
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    flagged = dict.fromkeys(line for line in lines if line.startswith(("warning: ", "error: ")))
    counts = (
        (report.errors[slot], "raised {} exception(s)"),
        (report.skipped[slot], "missed {} tick(s)"),
        (report.faults[slot], "had {} message(s) dropped"),
    )
    trouble = [words.format(count) for count, words in counts if count]
    for line in list(flagged)[:_MOST_WARNINGS]:
        log.warning("%s: %s", name, line.partition(" ")[2][:500])
    if trouble:
        log.warning("%s (slot %d) %s. See %s", name, slot + 1, ", ".join(trouble), path)
    return bool(flagged or trouble)
