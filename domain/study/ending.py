"""How a study ends: its conclusion, what it wrote, and what to do next.

The terminal and the console both show this value, and word none of it themselves.
"""

from collections.abc import Sequence

import attrs

from ..replay.records import ForkOrigin
from .formatting import counted, headline, points, span
from .summary import Summary


@attrs.frozen
class Step:
    """Something to do next. Its *command* runs as it stands."""

    text: str
    command: str = ""


@attrs.frozen
class Ending:
    """The last words of a comparison, a sweep, a fork or a search.

    Attributes:
        conclusion: What it found, in a sentence.
        outcome: What it wrote or why it wrote nothing, and why it stopped if that was early.
        steps: What to do next.
    """

    conclusion: str
    outcome: Sequence[str] = ()
    steps: Sequence[Step] = ()

    def lines(self) -> list[str]:
        """All that follows the conclusion."""
        return [*self.outcome, *(f"{step.text} {step.command}".rstrip() for step in self.steps)]


def resume_step(folder: str) -> Step:
    return Step(f"To go on, run the same command with --out {folder}")


def charts_step(folder: str) -> Step:
    return Step("For charts:", f"warcoach report {folder}")


def study_ending(summary: Summary, stopped: str, interruption: str | None, folder: str) -> Ending:
    """Of a comparison or a sweep that is not running.

    *stopped* and *interruption* are as in `StudyResult`. *folder* is quoted for a shell.
    """
    outcome, steps = list[str](), list[Step]()
    if interruption:
        outcome = [f"Stopped early: {interruption}. The games that this touched were not scored."]
        steps = [resume_step(folder)]
    elif not summary.finished:
        outcome, steps = ["Stopped before its end. Its games are kept."], [resume_step(folder)]
    elif stopped == "no_answers":
        outcome = ["Stopped: no request was answered."]
        steps = [Step("Try `warcoach doctor` on that server, and then use a new --out.")]
    elif stopped == "no_verdict":
        outcome = ["Stopped, since more games would bring no verdict."]
        steps = [Step("Mend that, and then use a new --out.")]
    elif summary.effects and summary.effects[0].more_pairs:
        steps = [Step(f"To go on, raise --pairs and add --out {folder}")]
    if summary.games:
        steps += [Step("For the causes of losses:", f"warcoach review {folder}")]
        steps += [charts_step(folder)]
    return Ending(headline(summary), outcome, steps)


def fork_ending(fork: ForkOrigin, result: str, state_hash: str, replay: str) -> Ending | None:
    """Of the fork whose own *replay* ends so. One that was stored with no figures has none."""
    if not (effect := fork.effect):
        return None
    now = "the match repeats exactly" if state_hash == fork.state_hash else f"a {result}"
    return Ending(
        f"Winning chance: {effect.kept:.0%} as played, {effect.changed:.0%} changed: "
        f"{points(effect.difference)} points (95% interval {span(effect.interval)}) "
        f"over {counted(effect.seeds, 'seed')}.",
        [
            f"Final lead: {points(effect.lead_difference)} points. Played on by {fork.then}.",
            f"With the match's own dice: {now} (it was a {fork.result}). Replay: {replay}",
        ],
        [Step("To narrow the interval, raise --seeds. To weigh every decision, use --rank.")],
    )
