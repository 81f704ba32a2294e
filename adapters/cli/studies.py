"""What compare and sweep share: running a study, and showing its result."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from pathlib import Path

import attrs
import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from ...application.study.estimate import estimate
from ...application.study.run import run_study
from ...domain.model.budget import Spend
from ...domain.study import wording
from ...domain.study.design import Study
from ...domain.study.records import GameRecord
from ...domain.study.summary import Summary, notes, summarise
from ...ports.game import GameFacade
from ..llm import FakeClient, connect
from ..settings import Settings
from ..storage.results import ResultsWriter, new_folder
from ..workers.broker import StoredLedger
from ..workers.runners import Scale, open_runner, prices_of
from .output import emit, note, plain, say, stdout, warn
from .progress import progress_bar

_STYLES = {"helps": "bold green", "hurts": "bold red"}


def run_and_show(
    study: Study, advisors: Mapping[str, Settings], settings: Settings, scale: Scale
) -> None:
    ledger, out = StoredLedger(settings.budget), settings.out_folder
    # Clients open first, so that a missing key leaves no folder behind.
    with (
        open_runner(advisors, scale, ledger, study.games) as runner,
        ResultsWriter(out if settings.out else new_folder(out, study), study) as results,
    ):
        folder = results.folder
        ledger.resume(results.spent(), results.charge)
        progress = results.progress()
        resumed = f", of which {progress.stored:,} are already played" * bool(progress.stored)
        most = "up to " * bool(study.questions)
        note(f"{study.game}: {most}{study.games:,} games{resumed}. Results go to {folder}.")
        warned = False
        try:
            with progress_bar("games", study.games, progress.stored) as advance:

                def keep(record: GameRecord, replay: bytes) -> None:
                    nonlocal warned
                    results.keep(record, replay)
                    advance()
                    if not warned and (trouble := _trouble(record)):
                        warned = True
                        warn(f"game {record.index}: {trouble}")

                shortfall = run_study(progress, runner, keep)
        except KeyboardInterrupt:
            note(f"Stopped. To go on, run the same command with --out {_quoted(folder)}", "yellow")
            raise typer.Exit(130) from None
        spent = results.spent()
    summary = summarise(progress)
    stopped = (
        "budget"
        if shortfall
        else "no_answers"
        if progress.gave_up
        else "settled"
        if progress.settled
        else "played"
    )
    if settings.json:
        extra = {"stopped": stopped, "spent": attrs.asdict(spent), "out": str(folder)}
        emit({**summary.to_dict(), **extra})
        return
    show_verdict(summary)
    _show_tables(summary)
    say()
    for line in _next_steps(summary, stopped, shortfall, spent, _quoted(folder)):
        say(line)


def _trouble(record: GameRecord) -> str | None:
    if record.error:
        return f"it crashed: {record.error}"
    return (
        f"no request was usable: {record.failure}"
        if record.failure and not record.usage.usable
        else None
    )


def _next_steps(
    summary: Summary, stopped: str, shortfall: str | None, spent: Spend, folder: str
) -> Iterator[str]:
    if shortfall:
        yield f"Stopped early: {shortfall}. The same command with --out {folder} then goes on."
    elif stopped == "no_answers":
        yield "Stopped: no request was answered. Try `warcoach doctor`, then use a new --out."
    elif summary.warnings:
        yield "Finished games are never played again. Once that is mended, use a new --out."
    elif summary.effects and summary.effects[0].more_pairs:
        yield f"To go on, raise --pairs and add --out {folder}"
    if spent.requests and spent.requests != summary.usage.requests - summary.usage.cached:
        cost = "" if spent.unpriced else f", costing {wording.money(spent.cost)}"
        yield f"Sent in all, with retries and unfinished pairs: {spent.requests:,} requests{cost}."
    yield f"For charts: warcoach report {folder}"


def show_verdict(summary: Summary) -> None:
    for warning in summary.warnings:
        say(f"Warning: {warning}", "bold yellow")
    verdict = summary.effects[0].verdict if summary.effects else ""
    say(wording.headline(summary), _STYLES.get(verdict, "bold"))
    for line in wording.details(summary):
        say(line)
    found = [finding for finding in summary.balance if finding.stands_out]
    for finding in found if summary.effects else found[1:]:
        say(f"Balance: {wording.finding_sentence(finding)}")


def _show_tables(summary: Summary) -> None:
    if len(summary.effects) > 1:
        show_table(wording.effects_table(summary), labels=2)
    labels = len(wording.cell_labels(summary)[0])
    show_table(wording.results_table(summary), labels)
    show_table(wording.usage_table(summary), labels)


def show_table(rows: wording.Table, labels: int) -> None:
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


def show_estimate(
    study: Study, game: GameFacade, advisors: Mapping[str, Settings], settings: Settings
) -> None:
    models = [advisor.name for advisor in study.advisors if advisor.is_model]
    prices = {name: prices_of(advisors[name]) for name in models}
    stand_in = connect("heuristic") if game.info.has_heuristic else None
    with redirect_stdout(sys.stderr):
        found = estimate(study, game, stand_in or FakeClient(), prices)
    if settings.json:
        emit({"dry_run": True, "cells": study.cells, **attrs.asdict(found)})
        return
    most = "up to " * bool(study.questions)
    cells, pairs = wording.counted(study.cells, "cell"), wording.counted(study.pairs, "pair")
    say(f"{cells}, {most}{pairs} each: {found.games:,} games.", "bold")
    for line in notes(study):
        say(line.replace("took part, so this says", "takes part, so this will say"))
    if models:
        cost = "unknown (set --input-price and --output-price)"
        say(f"About {found.requests:,} requests in {found.model_games:,} games, before repairs.")
        say(f"Tokens, generously: {found.input_tokens:,} in, {found.output_tokens:,} out.")
        say(f"Cost: {cost if found.cost is None else 'about ' + wording.money(found.cost)}.")
        say("These come from a few games with a stand-in. A model's games may last longer.")
    say("Nothing was sent or stored.")


def _quoted(folder: Path) -> str:
    return f'"{folder}"' if " " in str(folder) else str(folder)
