"""`warcoach compare`, `sweep`, `learn` and `fork`"""

import json

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ...application.study.checks import Estimate
from ...application.study.fork import Fork
from ...application.study.run import StudyResult
from ...domain.frozen import Json
from ...domain.study import formatting
from ...domain.study.ending import Ending
from ...domain.study.summary import Summary
from ...domain.text import clock, shorten
from ..library import compare as comparing
from ..library import fork as forking
from ..library import learn as learning
from ..library import sweep as sweeping
from ..library import tune as tuning
from ..storage.paths import quoted
from .output import emit, plain, say, stdout
from .watcher import watched

_STYLES = {"helps": "bold green", "hurts": "bold red"}


def compare(given: comparing.CompareOptions, as_json: bool) -> None:
    """Does this model help? Plays it against rules alone on the same seeds, until that is clear.

    Or is this bot or contract better than that one? See --against-bot and --against-contract.

    Example: warcoach compare --game skirmish --llm fake
    """
    _show(watched(comparing.compare, given), as_json)


def sweep(given: sweeping.SweepOptions, as_json: bool) -> None:
    """Play every strategy on every map and deployment. The same --out resumes a stopped sweep.

    Example: warcoach sweep skirmish --out first-sweep
    """
    _show(watched(sweeping.sweep, given), as_json)


def learn(given: learning.LearnOptions, as_json: bool) -> None:
    """Find the advice that wins for a bot, test it on fresh seeds, and write it as a contract.

    With --llm, a model studies the games and writes the playbook. With none, a search finds one.

    Example: warcoach learn --bot my_bot.py --to learned.toml
    """
    _show_found(watched(learning.learn, given), as_json)


def tune(given: tuning.TuneOptions, as_json: bool) -> None:
    """Find better values for the constants in a bot's files, and test them on fresh seeds.

    It prints the lines to change, and edits nothing. The bot needs no mixin and no contract.

    Example: warcoach tune --bot my_bot.py --games 400
    """
    _show_found(watched(tuning.tune, given), as_json)


def _show_found(found: learning.Learned | tuning.Tuned, as_json: bool) -> None:
    if as_json:
        emit(found.to_dict())
        return
    say("\n".join(found.findings) + "\n")
    show_verdict(found.test.summary)
    say("\n" + "\n".join(found.ending.lines()))


def _show(result: StudyResult, as_json: bool) -> None:
    if as_json:
        emit(result.to_dict())
    elif result.estimate:
        _show_estimate(result.estimate, result.summary)
    else:
        show_verdict(result.summary)
        _show_tables(result.summary)
        _show_spending(result)
        say("\n" + "\n".join(result.ending(quoted(result.out or "")).lines()))


def _show_spending(result: StudyResult) -> None:
    spent, usage = result.spent, result.summary.usage
    if spent.requests and spent.requests != usage.requests - usage.cached:
        cost = "" if spent.unpriced else f", costing {formatting.money(spent.cost)}"
        say(f"\nSent in all, with retries and unfinished pairs: {spent.requests:,} requests{cost}.")


def show_verdict(summary: Summary) -> None:
    for warning in summary.warnings:
        say(f"Warning: {warning}", "bold yellow")
    verdict = summary.effects[0].verdict if summary.effects else ""
    say(formatting.headline(summary), _STYLES.get(verdict, "bold"))
    for line in formatting.details(summary):
        say(line)
    show_table(formatting.ranking_table(summary), labels=2)
    if findings := formatting.other_findings(summary):
        say("".join(f"\nBalance: {finding}" for finding in findings))
    if summary.traceback:
        say(f"\nThe first exception:\n{summary.traceback}")


def _show_tables(summary: Summary) -> None:
    if len(summary.effects) > 1:
        show_table(formatting.effects_table(summary), labels=2)
    labels = len(formatting.cell_labels(summary)[0])
    show_table(formatting.results_table(summary), labels)
    show_table(formatting.usage_table(summary), labels)


def show_table(rows: formatting.Table, labels: int) -> None:
    """The first *labels* columns are text, and may wrap. The others are figures."""
    if not rows:
        return
    columns = (
        Column(plain(title), overflow="fold", justify="left" if at < labels else "right")
        for at, title in enumerate(rows[0])
    )
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in rows[1:]:
        table.add_row(*map(plain, row))
    say()
    # In a pipe there is no screen to fit.
    (stdout if stdout.is_terminal else Console(width=400)).print(table)


def _show_estimate(found: Estimate, summary: Summary) -> None:
    most = "up to " * bool(summary.effects)
    cells, pairs = formatting.counted(found.cells, "cell"), formatting.counted(found.pairs, "pair")
    say(f"{cells}, {most}{pairs} each: {found.games:,} games.", "bold")
    for line in summary.notes:
        say(line.replace("took part, so this says", "takes part, so this will say"))
    if found.model_games:
        cost = "unknown (set --input-price and --output-price)"
        say(f"About {found.requests:,} requests in {found.model_games:,} games, before repairs.")
        say(f"Tokens, generously: {found.input_tokens:,} in, {found.output_tokens:,} out.")
        say(f"Cost: {cost if found.cost is None else 'about ' + formatting.money(found.cost)}.")
        say("These come from a few games with a stand-in. A model's games may last longer.")
    say("Nothing was sent or stored.")


def fork(given: forking.ForkOptions, as_json: bool) -> None:
    """Change one decision of a match, play on over many seeds, and see what it was worth.

    Example: warcoach fork match.jsonl --decision 7 --with '{"posture": "attack"}'
    """
    forked = watched(forking.fork, given)
    if as_json:
        emit(forked.to_dict())
    elif forked.is_ranking:
        _show_ranking(forked)
    elif forked.ending:
        _show_fork(forked.forks[0][0], forked.ending)
    else:
        for one in forked.decisions:
            say(f"{one.number:4} {clock(one.asked_at):>6}  {_shown(one.choice, 200)}")
        say(f"With no change, the match repeats exactly: a {forked.end.result}.", "green")
        if forked.decisions:
            say("Add --decision N to change one, or --rank to weigh them all.")
        else:
            say("It has no decisions to change: nobody was asked in this match.")


def _shown(choice: Json, most: int = 400) -> str:
    if isinstance(choice, dict):  # Sentences go last, so that it is they that are cut short.
        choice = dict(sorted(choice.items(), key=lambda one: type(one[1]) is str and " " in one[1]))
    return "none" if choice is None else shorten(json.dumps(choice, ensure_ascii=False), most)


def _show_fork(one: Fork, ending: Ending) -> None:
    say(f"Decision {one.was.number}, at {clock(one.was.asked_at)}", "bold")
    say(f"  was: {_shown(one.was.choice)}\n  now: {_shown(one.now.choice)}")
    for correction in one.now.corrections:
        say(f"  corrected: {correction}", "yellow")
    for veto in one.vetoes:
        say(f"  vetoed: {veto}", "yellow")
    say(ending.conclusion, "bold")
    say("\n".join(ending.lines()))


def _show_ranking(forked: forking.Forked) -> None:
    other, then = forked.asked or "none", forked.then
    unchanged = len(forked.decisions) - len(forked.forks)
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
