"""`warcoach doctor`"""

import json

import attrs
import typer

from ...application.doctor import Diagnosis
from ...domain.frozen import JsonObject
from ...domain.llm.options import LIVE_TIMEOUT
from ..library import doctor as library
from .output import emit, say
from .watcher import EventWatcher, watched

_STYLES = {"ok": "green", "warn": "yellow", "fail": "bold red", "unknown": "dim"}


def doctor(given: library.DoctorOptions, as_json: bool) -> None:
    """Try a model server with real requests, and say what works and what to change.

    Each request may take the --timeout that you set, or else 300 s. Exits 1 if a check fails.

    Example: warcoach doctor --llm ollama --model qwen3
    """
    found = watched(library.doctor, given, EventWatcher(as_json, _show_step))
    if as_json:
        emit({"t": "result", **attrs.asdict(found)})
    elif not found.is_model:
        say("\nTo try a model: warcoach doctor --base-url http://127.0.0.1:1234/v1 --model NAME")
    elif not found.ok:
        say("\nIt does not work yet. Fix what failed, and run this again.", "bold red")
    else:
        _advise(found, given.every)
    if not found.ok:
        raise typer.Exit(1)


def _show_step(step: JsonObject) -> None:
    if step["t"] == "check":
        label = step["check"].replace("_", " ")
        say(f"{step['verdict']:<8}{label:<17}{step['detail']}", _STYLES[step["verdict"]])
    else:
        say(f"{'':<8}{step['seconds']:6.2f} s  {step['name']}: {step['why'] or 'right'}", "dim")


def _advise(found: Diagnosis, every: float) -> None:
    cost, live = found.cost_per_request, found.live_timeout or LIVE_TIMEOUT
    say(f"\nCost of a request: {'unknown' if cost is None else f'{cost:.3g}'}")
    say(f"\nSettings to use, for {found.settings_file}:\n", "bold")
    for name, value in found.settings.items():
        say(f"{name} = {json.dumps(value, ensure_ascii=False)}")
    if live > LIVE_TIMEOUT and "timeout" not in found.settings:
        say(f"\nIn real time, allow a request longer: --timeout {live:g}")
    if found.every > every:
        say(f"\nIn real time, also ask less often: --every {found.every:g}")
