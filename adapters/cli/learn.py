"""`warcoach learn`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..library.learn import LearnFlags, run_learning
from ..settings import Settings
from ..wiring import open_game
from ..workers.runners import Scale
from .options import MatchOptions
from .output import emit, note, say
from .progress import progress_bar
from .studies import quoted, show_verdict

if TYPE_CHECKING:
    from ...application.study.learn import Progress


def learn(
    match: MatchOptions,
    flags: LearnFlags,
    settings: Settings,
    scale: Scale,
    replays: Annotated[
        list[str] | None,
        typer.Argument(help="Replays of a model's matches, or their folders. Its advice is tried."),
    ] = None,
) -> None:
    """Find the advice that wins for a bot, test it on fresh seeds, and write it as a contract.

    It needs no model. With --llm, one reads reviews of lost matches and proposes rules to try.

    Example: warcoach learn --bot my_bot.py --to learned.toml
    """
    folders: list[Path] = []

    def watch(folder: Path) -> "Progress":
        folders.append(folder)
        note(f"{match.game}: {flags.games:,} games, and then a test. Results go to {folder}.")
        return progress_bar

    game, pace = open_game(match.game), match.model_options(settings, live=False)
    try:
        learned = run_learning(
            game, match.setup(), pace, flags, replays or (), settings, scale, watch
        )
    except KeyboardInterrupt:
        for folder in folders:
            note(f"Stopped. To go on, run the same command with --out {quoted(folder)}", "yellow")
        raise typer.Exit(130) from None
    if settings.json:
        emit(learned.to_dict())
        return
    say("\n".join(learned.findings()) + "\n")
    show_verdict(learned.test.summary)
    say(f"\n{learned.conclusion()}", "bold")
    if learned.test.summary.effects[0].more_pairs:
        say(f"To go on with the test, raise --pairs and add --out {quoted(learned.out)}")
    say(f"For charts: warcoach report {quoted(learned.out)}")
