"""`warcoach fork`"""

import json

from ...application.study.fork import Fork
from ...domain.frozen import Json
from ...domain.study import formatting
from ...domain.study.forks import ForkEffect
from ...domain.text import clock, shorten
from ..library import fork as library
from .output import emit, say
from .studies import show_table
from .watcher import watched


def fork(given: library.ForkOptions, as_json: bool) -> None:
    """Change one decision of a match, play on over many seeds, and see what it was worth.

    Example: warcoach fork match.jsonl --decision 7 --with '{"posture": "attack"}'
    """
    forked = watched(library.fork, given)
    if as_json:
        emit(forked.to_dict())
    elif forked.is_ranking:
        _show_ranking(forked)
    elif forked.forks:
        _show_fork(*forked.forks[0], forked)
    else:
        for one in forked.decisions:
            say(f"{one.number:4} {clock(one.asked_at):>6}  {_shown(one.choice, 200)}")
        say(f"With no change, the match repeats exactly: a {forked.end.result}.", "green")
        if forked.decisions:
            say("Add --decision N to change one, or --rank to weigh them all.")
        else:
            say("It has no decisions to change: nobody was asked in this match.")


def _shown(choice: Json, most: int = 400) -> str:
    return "none" if choice is None else shorten(json.dumps(choice, ensure_ascii=False), most)


def _show_fork(one: Fork, effect: ForkEffect, forked: library.Forked) -> None:
    branch, number, end, then = one.same_dice, one.was.number, forked.end, forked.then
    identical = branch.state_hash == end.state_hash
    say(f"Decision {number}, at {clock(one.was.asked_at)}", "bold")
    say(f"  was: {_shown(one.was.choice)}\n  now: {_shown(one.now.choice)}")
    for correction in one.now.corrections:
        say(f"  corrected: {correction}", "yellow")
    for veto in one.vetoes:
        say(f"  vetoed: {veto}", "yellow")
    say(
        f"Winning chance: {effect.kept:.0%} as played, {effect.changed:.0%} changed: "
        f"{formatting.points(effect.difference)} points "
        f"(95% interval {formatting.span(effect.interval)}) "
        f"over {formatting.counted(effect.seeds, 'seed')}.",
        "bold",
    )
    say(f"Final lead: {formatting.points(effect.lead_difference)} points. Played on by {then}.")
    outcome = "the match repeats exactly" if identical else f"a {branch.outcome.result}"
    say(f"With the match's own dice: {outcome} (it was a {end.result}). Replay: {forked.replay}")


def _show_ranking(forked: library.Forked) -> None:
    other, then, unchanged = (
        forked.asked or "none",
        forked.then,
        len(forked.decisions) - len(forked.forks),
    )
    say(f"Points of winning chance that each decision won, against {other} in its place.", "bold")
    rows = [
        [
            f"{one.was.number} at {clock(one.was.asked_at)}",
            _shown(one.was.choice, 100),
            formatting.points(-effect.difference),
            formatting.span((-effect.interval[1], -effect.interval[0])),
            formatting.points(-effect.lead_difference),
        ]
        for one, effect in forked.forks
    ]
    show_table([["Decision", "Choice", "Won", "Interval", "Lead"], *rows] if rows else [], labels=2)
    say(f"\nPlayed on by {then}. Left out, as the same either way: {unchanged}.")
    say("The ends of a ranking owe much to luck. Confirm one with --decision N --seed 2.")
