"""`warcoach.play`"""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

import attrs

from ...application.match.run import MatchResult, MatchRun, start_match
from ...application.recorder import Recorder
from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions, default_timeout
from ...domain.llm.ref import ClientDescription
from ...domain.policy.strategy import StrategySpec
from ...domain.replay.records import Header, Record
from ...ports.game import GameFacade
from ...ports.llm import LLMClient, describe, forget
from ..llm import connect
from ..storage.contracts import contract_from
from ..storage.paths import user_path
from ..storage.replay_file import JsonlSink
from ..storage.strategies import load_strategy
from .arguments import FilePath, game_and_setup


class Spectator(Protocol):
    """Follows a match as it is played."""

    def start(self, run: MatchRun, setup: Setup) -> None: ...

    def show(self, record: Header | Record) -> None: ...

    def draw(self) -> None:
        """Called before each step, and at the end."""
        ...


def play(
    game: str | GameFacade = "rts",
    llm: str | LLMClient | None = None,
    *,
    seed: int = 1,
    side: int = 0,
    map: FilePath | None = None,
    deployment: str | None = None,
    opponent: str | None = None,
    minutes: float | None = None,
    strategy: StrategySpec | str = "",
    contract: Contract | FilePath | None = None,
    every: float | None = None,
    timeout: float | None = None,
    latency: float = 2.0,
    repairs: int = 2,
    speed: float | None = None,
    out: FilePath | None = None,
    **options: Json,
) -> MatchResult:
    """Play one match, as `warcoach play` does, and return how it went. It prints nothing.

    Args:
        game: A name as for `--game`, or your own `GameFacade`.
        llm: A client from `connect`, or a name that it takes. With None the rules play alone.
        seed: The same seed and the same replies give the same match.
        side: The served player's start position or seat: 0 or 1.
        map: One of the game's maps, or a TOML file.
        deployment: One of the map's deployments.
        opponent: One of the game's opponents.
        minutes: The time limit, in game minutes.
        strategy: Plain language, a shipped name, a file or a `StrategySpec`.
        contract: A shipped name, a file or a `Contract`, in place of the game's or the bot's own.
        every: Game seconds between an advisor's requests. With None it asks on change.
        timeout: The deadline of a request, in wall seconds: 300, or 8 with a *speed*.
        latency: Game seconds until a reply lands, without a *speed*.
        repairs: How often a rejected turn goes back to the model.
        speed: Keep to this many times real time, and ask in the background.
        out: A folder in which to save the replay. With None, none is saved.
        options: The game's own, such as `race="orc"` or `bot="my_bot.py"`.

    >>> result = play("skirmish", "fake", seed=3)
    >>> result.outcome.result, result.status.failed
    ('loss', 0)
    """
    opened, setup = game_and_setup(
        game,
        options,
        seed=seed,
        side=side,
        map=map,
        deployment=deployment,
        opponent=opponent,
        minutes=minutes,
    )
    described = ClientDescription(provider=llm) if isinstance(llm, str) else describe(llm)
    model_options = ModelOptions(
        llm=described.provider,
        model=described.model,
        every=every,
        timeout=default_timeout(live=speed is not None) if timeout is None else timeout,
        latency=latency,
        strategy=strategy if isinstance(strategy, StrategySpec) else load_strategy(strategy),
        repairs=repairs,
        contract=None if contract is None else contract_from(contract, Path()),
    )
    with ExitStack() as stack:
        client = connect(llm) if isinstance(llm, str) else llm
        if client is not None and client is not llm:
            stack.enter_context(closing(client))
        return play_setup(opened, setup, client, model_options, speed=speed, out=out)


def play_setup(
    game: GameFacade,
    setup: Setup,
    llm: LLMClient | None,
    options: ModelOptions,
    *,
    speed: float | None = None,
    out: FilePath | None = None,
    spectator: Spectator | None = None,
) -> MatchResult:
    """`play`, for a caller that has its setup and options already."""
    if speed is not None and not speed >= 0.01:
        raise SetupError(f"speed must be 0.01 or more, not {speed:g}.")
    setup = game.resolve(setup)
    # Matches that start alike still get a sample each from a cache.
    options = attrs.evolve(options, sample=f"{setup.seed}/{setup.side}")
    writers: list[Callable[[Header | Record], None]] = [spectator.show] if spectator else []
    with ExitStack() as stack:
        sink = None
        if out is not None:
            label = f"{setup.game}-seed{setup.seed}"
            sink = stack.enter_context(JsonlSink.in_folder(user_path(out), label))
            writers.insert(0, Recorder(sink).write)

        def write(record: Header | Record) -> None:
            for writer in writers:
                writer(record)

        live = speed is not None
        run = stack.enter_context(
            start_match(game, setup, llm, options, write if writers else None, live=live)
        )
        stack.callback(_forget_junk, llm, run)
        if spectator:
            spectator.start(run, setup)
        result = run.finish(speed, spectator.draw if spectator else None)
        if spectator:
            spectator.draw()
    return attrs.evolve(result, replay=sink.path if sink else None)


def _forget_junk(llm: LLMClient | None, run: MatchRun) -> None:
    """Mostly unusable replies leave the cache, so that a server is heard once it is mended."""
    status = run.status()
    if (replies := status.latency.count + status.cached) > 2 * status.ok:
        forget(llm, replies)
