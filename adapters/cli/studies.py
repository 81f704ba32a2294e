"""`warcoach compare`, `sweep` and `learn`"""

from collections.abc import Iterator

import attrs
from rich import box
from rich.console import Console
from rich.table import Column, Table

from ...application.study.estimate import Estimate
from ...application.study.run import StudyResult
from ...domain.study import formatting
from ...domain.study.summary import Summary
from ..library import compare as comparing
from ..library import learn as learning
from ..library import sweep as sweeping
from .output import emit, plain, quoted, say, stdout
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
    learned = watched(learning.learn, given)
    if as_json:
        emit(learned.to_dict())
        return
    say("\n".join(learned.findings()) + "\n")
    show_verdict(learned.test.summary)
    say(f"\n{learned.conclusion()}", "bold")
    if learned.test.summary.effects[0].more_pairs:
        say(f"To go on with the test, raise --pairs and add --out {quoted(learned.out)}")
    say(f"For charts: warcoach report {quoted(learned.out)}")


def _show(result: StudyResult, as_json: bool) -> None:
    if as_json:
        emit(
            {"dry_run": True, **attrs.asdict(result.estimate)}
            if result.estimate
            else result.to_dict()
        )
    elif result.estimate:
        _show_estimate(result.estimate, result.summary)
    else:
        show_verdict(result.summary)
        _show_tables(result.summary)
        say("\n" + "\n".join(_next_steps(result)))


def _next_steps(result: StudyResult) -> Iterator[str]:
    summary, spent, folder = result.summary, result.spent, quoted(result.out)
    if result.interruption:
        yield (
            f"Stopped early: {result.interruption}. The games that this touched were not scored, "
            f"and the same command with --out {folder} goes on."
        )
    elif result.stopped == "no_answers":
        yield "Stopped: no request was answered. Try `warcoach doctor`, then use a new --out."
    elif result.stopped == "no_verdict":
        yield "Stopped, since more games would bring no verdict. Mend that, then use a new --out."
    elif summary.effects and summary.effects[0].more_pairs:
        yield f"To go on, raise --pairs and add --out {folder}"
    if spent.requests and spent.requests != summary.usage.requests - summary.usage.cached:
        cost = "" if spent.unpriced else f", costing {formatting.money(spent.cost)}"
        yield f"Sent in all, with retries and unfinished pairs: {spent.requests:,} requests{cost}."
    yield f"For the causes of losses: warcoach review {folder}"
    yield f"For charts: warcoach report {folder}"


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
