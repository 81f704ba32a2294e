"""How a run of `learn` or `tune` ends, whether it got as far as its test or not."""

from ..study.design import BOT, BUILT_IN_BOT, FUNCTION
from ..study.ending import Ending, Step, charts_step, resume_step
from ..study.formatting import headline
from ..study.summary import Summary
from ..text import file_name
from .formatting import values_in
from .records import Learning

OLD_SEARCH = "the search of warcoach 0.2.0"  # as a run's method


def bot_name(summary: Summary) -> str:
    """What a sentence calls a study's first bot."""
    name = file_name(summary.measured_on[BOT][0])
    return "the built-in bot" if name == BUILT_IN_BOT else name


def learning_ending(learning: Learning, last: Summary, folder: str) -> Ending:
    """Of a run that is not running.

    *last* is its test or, before that, its survey. *folder* is quoted for a shell.
    """
    bot, tunes = bot_name(last), bool(learning.constants)
    nothing = (
        f"there is nothing to change in {bot}" if tunes else f"no advice was written for {bot}"
    )
    if learning.stage != "done":
        why = f": {learning.error}" if learning.error else "."
        steps = [*[Step("Mend that first.")] * bool(learning.error), resume_step(folder)]
        if OLD_SEARCH in learning.method:
            steps = [Step(f"This release cannot resume {OLD_SEARCH}. Run learn with a new --out.")]
        outcome = [f"The run did not end, so {nothing}."]
        return Ending(f"Stopped during the {learning.stage}{why}", outcome, steps)
    effect = last.effects[0]
    other = "other constants with --constant" if tunes else "a strong model with --llm"
    steps = [Step(f"Try more --games, or {other}, and use a new --out.")]
    if learning.changes:
        outcome = ["To keep the gain, change these lines. No file was edited."]
        outcome += [f"  {one.file}, line {one.line}: {one.now}" for one in learning.changes]
        flags = " ".join(
            f"--constant {name}={one}" for name, one in values_in(learning.rules).items()
        )
        steps = [Step(f"To try them first, give play, compare or learn {flags}")]
    elif learning.file:
        unproven = " It follows your strategy, and is not shown to gain."
        outcome = [f"Wrote {learning.file} for {bot}.{unproven * (effect.verdict != 'helps')}"]
        steps = [Step("Name it with --contract, or as your bot's coach_contract.")]
        if bot.startswith(FUNCTION):
            steps = [
                Step("Pass it as contract=, or make plain Python of it with warcoach compile.")
            ]
    elif not learning.rules:
        outcome = [f"No other value did better, so {nothing}."]
    elif effect.reason:
        outcome = [f"The test could give no verdict, so {nothing}."]
    elif effect.verdict == "undecided":
        outcome = [f"A gain is not yet proven, so {nothing}."]
    else:
        outcome = [f"The test on fresh seeds showed no gain, so {nothing}."]
    if learning.rules and effect.more_pairs and OLD_SEARCH not in learning.method:
        steps.insert(0, Step(f"To go on with the test, raise --pairs and add --out {folder}"))
    return Ending(headline(last), outcome, [*steps, charts_step(folder)])
