"""`warcoach.play`"""

from contextlib import ExitStack

import attrs

from ...application.match.run import MatchResult, MatchRun
from ...application.recorder import Recorder
from ...application.sources import source_for
from ...application.watcher import Watcher
from ...domain.errors import SetupError
from ...domain.llm.options import default_timeout
from ...domain.replay.records import Header, Record
from ...ports.game import resolve
from ...ports.llm import LLMClient, forget
from ..flags import flag, options, public
from ..settings import Model, Output
from ..storage.replay_file import JsonlSink
from ..wiring import describe_llm, using_llm
from .match_options import MatchOptions, Repairs, Strategy, strategy_from


@options("Match")
class PlayOptions(Model, Output, Repairs, Strategy, MatchOptions):
    side: int = flag("Your start position or seat: 0 or 1.", default=0)
    realtime: bool = flag("Keep to the clock, and ask in the background.", default=False)
    speed: float | None = flag("Like --realtime, but this many times as fast.", default=None)


@public(PlayOptions)
def play(given: PlayOptions) -> MatchResult:
    """Play one match, as `warcoach play` does, and return how it went. It prints nothing.

    `game` may also be your own `GameFacade`, and `llm` a client. A replay is saved only if you
    give `out`. Any other keyword is an option of the game.

    >>> result = play("skirmish", "fake", seed=3)
    >>> result.outcome.result, result.status.failed
    ('loss', 0)
    """
    speed = 1.0 if given.realtime and given.speed is None else given.speed
    if speed is not None and not speed >= 0.01:
        raise SetupError(f"speed must be 0.01 or more, not {speed:g}.")
    game, watcher, live = given.opened_game, given.watcher, speed is not None
    setup = resolve(game, given.setup())
    model_options = given.model_options(
        llm=given.llm_name,
        model=describe_llm(given).model if given.client else given.model,
        timeout=given.timeout_or(default_timeout(live=live)),
        strategy=strategy_from(given.strategy),
        # Matches that start alike still get a sample each from a cache.
        sample=f"{setup.seed}/{setup.side}",
    )
    with ExitStack() as opened:
        llm, sink = opened.enter_context(using_llm(given)), None
        if given.out is not None:
            label = f"{setup.game}-seed{setup.seed}"
            sink = opened.enter_context(JsonlSink.in_folder(given.out_folder, label))
        recorder = Recorder(sink)

        def write(record: Header | Record) -> None:
            recorder.write(record)
            watcher.recorded(record)

        source = source_for(llm, None if live else model_options.latency)
        # Records that nobody reads are not made.
        recorded = write if sink or type(watcher) is not Watcher else None
        run = MatchRun(game, setup, model_options, source, recorded, header=Header(live=live))
        opened.enter_context(run)
        opened.callback(_forget_junk, llm, run)
        watcher.match_began(run, setup)
        result = run.finish(speed, watcher.stepping)
        watcher.stepping()
    return attrs.evolve(result, replay=sink.path if sink else None)


def _forget_junk(llm: LLMClient | None, run: MatchRun) -> None:
    """Mostly unusable replies leave the cache, so that a server is heard once it is mended."""
    status = run.status()
    if (replies := status.latency.count + status.cached) > 2 * status.ok:
        forget(llm, replies)
