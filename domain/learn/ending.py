"""How a run of `learn` ends, whether it got as far as its test or not."""

from ..study.design import BOT, BUILT_IN_BOT
from ..study.ending import Ending, Step, charts_step, resume_step
from ..study.formatting import headline
from ..study.summary import Summary
from ..text import file_name
from .records import Learning


def bot_name(summary: Summary) -> str:
    """What a sentence calls a study's first bot."""
    name = file_name(summary.measured_on[BOT][0])
    return "the built-in bot" if name == BUILT_IN_BOT else name


def learning_ending(learning: Learning, last: Summary, folder: str) -> Ending:
    """Of a run that is not running.

    *last* is its test or, before that, its survey. *folder* is quoted for a shell.
    """
    bot = bot_name(last)
    if learning.stage != "done":
        why = f": {learning.error}" if learning.error else "."
        first = [Step("Mend that first.")] * bool(learning.error)
        return Ending(
            f"Stopped during the {learning.stage}{why}",
            [f"No advice was written for {bot}, since the run did not end."],
            [*first, resume_step(folder)],
        )
    effect, unwritten = last.effects[0], f"so no advice was written for {bot}."
    steps = [Step("Try more --games, or a strong model with --llm, and use a new --out.")]
    if learning.file:
        outcome = f"Wrote {learning.file} for {bot}."
        outcome += " It follows your strategy, and is not shown to gain." * (
            effect.verdict != "helps"
        )
        steps = [Step("Name it with --contract, or as your bot's coach_contract.")]
    elif effect.reason:
        outcome = f"The test could give no verdict, {unwritten}"
    elif effect.verdict == "undecided":
        outcome = f"A gain is not yet proven, {unwritten}"
    else:
        outcome = f"The test on fresh seeds showed no gain, {unwritten}"
    if effect.more_pairs:
        steps.insert(0, Step(f"To go on with the test, raise --pairs and add --out {folder}"))
    return Ending(headline(last), [outcome], [*steps, charts_step(folder)])
