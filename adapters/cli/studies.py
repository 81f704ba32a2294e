"""What compare and sweep share: showing a study's progress and its result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import attrs
import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from ...application.study.run import StudyResult
from ...domain.study import formatting
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...domain.study.summary import Summary, notes
from ..library.studies import PreparedStudy
from ..settings import Settings
from ..workers.runners import Scale
from .output import emit, note, plain, say, stdout, warn
from .progress import progress_bar

_STYLES = {"helps": "bold green", "hurts": "bold red"}


def run_and_show(prepared: PreparedStudy, settings: Settings, scale: Scale) -> None:
    result = prepared.run(settings, scale, _show_progress)
    if settings.json:
        emit(result.to_dict())
        return
    show_verdict(result.summary)
    _show_tables(result.summary)
    say()
    for line in _next_steps(result):
        say(line)


@contextmanager
def _show_progress(progress: StudyProgress, folder: Path) -> Iterator[Callable[[GameRecord], None]]:
    study, warned = progress.study, False
    resumed = f", of which {progress.stored:,} are already played" * bool(progress.stored)
    most = "up to " * bool(study.questions)
    note(f"{study.game}: {most}{study.games:,} games{resumed}. Results go to {folder}.")
    try:
        with progress_bar("games", study.games, progress.stored) as advance:

            def show(record: GameRecord) -> None:
                nonlocal warned
                advance()
                if not warned and (trouble := _trouble(record)):
                    warned = True
                    warn(f"game {record.index}: {trouble}")

            yield show
    except KeyboardInterrupt:
        note(f"Stopped. To go on, run the same command with --out {quoted(folder)}", "yellow")
        raise typer.Exit(130) from None


def _trouble(record: GameRecord) -> str | None:
    if record.error:
        return f"it crashed: {record.error}"
    if record.traceback:
        return f"a bot raised {record.traceback.splitlines()[-1]}"
    if record.failure and not record.usage.usable:
        return f"no request was usable: {record.failure}"
    return None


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


def show_estimate(prepared: PreparedStudy, settings: Settings) -> None:
    study, found = prepared.study, prepared.estimate()
    if settings.json:
        emit({"dry_run": True, "cells": study.cells, **attrs.asdict(found)})
        return
    most = "up to " * bool(study.questions)
    cells, pairs = formatting.counted(study.cells, "cell"), formatting.counted(study.pairs, "pair")
    say(f"{cells}, {most}{pairs} each: {found.games:,} games.", "bold")
    for line in notes(study):
        say(line.replace("took part, so this says", "takes part, so this will say"))
    if found.model_games:
        cost = "unknown (set --input-price and --output-price)"
        say(f"About {found.requests:,} requests in {found.model_games:,} games, before repairs.")
        say(f"Tokens, generously: {found.input_tokens:,} in, {found.output_tokens:,} out.")
        say(f"Cost: {cost if found.cost is None else 'about ' + formatting.money(found.cost)}.")
        say("These come from a few games with a stand-in. A model's games may last longer.")
    say("Nothing was sent or stored.")


def quoted(folder: Path | None) -> str:
    return f'"{folder}"' if " " in str(folder) else str(folder)
