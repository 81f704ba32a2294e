"""`warcoach doctor`"""

import json
from typing import TYPE_CHECKING, Annotated

import attrs
import typer

from ...application.doctor import Checkup, Doctor, ProbeResult
from ...domain.advisor.probes import sample
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.llm.doctor import CheckResult
from ...domain.llm.options import HEADLESS_TIMEOUT, LIVE_TIMEOUT, ModelOptions
from ..llm import is_model
from ..llm.schemas import fits
from ..settings import Settings
from ..storage.paths import user_path
from ..storage.probes import probes_and_contract
from ..storage.strategies import load_strategy
from ..wiring import open_llm, settings_file_for
from .output import emit, say

if TYPE_CHECKING:
    from ..llm.client import HttpClient

_STYLES = {"ok": "green", "warn": "yellow", "fail": "bold red", "unknown": "dim"}


def doctor(
    settings: Settings,
    probes: Annotated[
        str | None, typer.Option(metavar="NAME", help="A TOML file of probes. Default: warcraft.")
    ] = None,
    contract: Annotated[
        str | None, typer.Option(metavar="FILE", help="Ask with this contract, not the probes'.")
    ] = None,
    count: Annotated[int, typer.Option(min=0, help="How many probes to ask; 0 for all.")] = 10,
    every: Annotated[
        float, typer.Option(metavar="SECONDS", help="The interval that you mean to play with.")
    ] = 20.0,
    strategy: Annotated[str, typer.Option(metavar="TEXT", help="As for play.")] = "",
) -> None:
    """Try a model server with real requests, and say what works and what to change.

    Each request may take the --timeout that you set, or else 300 s. Exits 1 if a check fails.

    Example: warcoach doctor --llm ollama --model qwen3
    """
    if settings.cache_only:
        raise SetupError("doctor makes real requests, so it cannot go with --cache-only.")
    model_options = ModelOptions(
        every=every, timeout=settings.timeout_or(LIVE_TIMEOUT), strategy=load_strategy(strategy)
    )
    in_use, situations = probes_and_contract(probes, contract)
    chosen = sample(situations, count or len(situations))
    llm = open_llm(settings.overridden({"no_cache": True}))
    if llm is None:
        raise SetupError("--llm off leaves nothing to try. Give a provider, such as --llm ollama.")
    with llm:
        server = _server_behind(llm.unwrapped)
        if not settings.json:
            _introduce(settings, server, len(chosen))
        checkup = Doctor(
            llm=llm,
            server=server,
            fits=fits,
            watch=_emit_step if settings.json else _show_step,
            timeout=model_options.timeout,
            every=every,
            patience=settings.timeout_or(HEADLESS_TIMEOUT),
        ).examine(in_use, chosen, model_options.strategy.text_alone())
    advised = _settings_to_use(settings, server, checkup)
    interval = checkup.timing.interval(every) if checkup.timing else every
    if settings.json:
        emit(_result(checkup, settings, advised, interval))
    else:
        _conclude(checkup, settings, advised, interval if interval > every else None)
    if not checkup.works:
        raise typer.Exit(1)


def _server_behind(client: object) -> "HttpClient | None":
    from ..llm.client import HttpClient

    return client if isinstance(client, HttpClient) else None


def _introduce(settings: Settings, server: "HttpClient | None", count: int) -> None:
    name = settings.llm_name
    if not is_model(name):
        say(
            f"No model is in use: {name} is offline, and these figures are not a model's.", "yellow"
        )
    where = f" at {server.address.base}" if server else ""
    say(f"Trying {name}{where} on {count} probes.\n", "bold")


def _show_step(step: CheckResult | ProbeResult) -> None:
    if isinstance(step, CheckResult):
        label = step.check.replace("_", " ")
        say(f"{step.verdict:<8}{label:<17}{step.detail}", _STYLES[step.verdict])
    else:
        say(f"{'':<8}{step.seconds:6.2f} s  {step.probe.name}: {step.why or 'right'}", "dim")


def _emit_step(step: CheckResult | ProbeResult) -> None:
    if isinstance(step, CheckResult):
        emit({"t": "check", **attrs.asdict(step)})
    else:
        outcome = {"passed": step.passed, "why": step.why, "seconds": round(step.seconds, 3)}
        emit({"t": "probe", "name": step.probe.name, **outcome})


def _settings_to_use(
    settings: Settings, server: "HttpClient | None", checkup: Checkup
) -> JsonObject:
    if not (checkup.works and is_model(settings.llm_name)):
        return {}
    listed = checkup.listed or ()
    # A timeout in a file holds headless too, so one that only live play needs is left out.
    timeout = checkup.timing and checkup.timing.timeout(settings.timeout_or(HEADLESS_TIMEOUT))
    profiles = settings.profiles
    if profiles and settings_file_for(settings).is_absolute():
        profiles = str(user_path(profiles).absolute())
    advised: dict[str, Json] = {
        "llm": settings.llm_name,
        "profiles": profiles,
        "base_url": server.address.shareable if server else None,
        "model": settings.model or (listed[0] if len(listed) == 1 else None),
        "temperature": settings.temperature,
        "thinking": settings.thinking or None,
        "thinking_budget": settings.thinking_budget,
        "timeout": None if timeout == HEADLESS_TIMEOUT else timeout,
    }
    return {name: value for name, value in advised.items() if value is not None}


def _cost(checkup: Checkup) -> float | None:
    costs = [result.completion.cost for result in checkup.results if result.completion]
    return sum(filter(None, costs)) / len(costs) if costs and None not in costs else None


def _result(checkup: Checkup, settings: Settings, advised: JsonObject, every: float) -> JsonObject:
    return {
        "t": "result",
        "ok": checkup.works,
        "llm": settings.llm_name,
        "is_model": is_model(settings.llm_name),
        "checks": {finding.check: finding.verdict for finding in checkup.findings},
        "problems": [one.detail for one in checkup.findings if one.verdict in ("warn", "fail")],
        "asked": len(checkup.results),
        "usable": sum(result.plan is not None for result in checkup.results),
        "passed": sum(result.passed for result in checkup.results),
        "latency": attrs.asdict(checkup.timing) if checkup.timing else None,
        "cost_per_request": _cost(checkup),
        "settings": advised,
        "settings_file": str(settings_file_for(settings)) if advised else None,
        "live_timeout": checkup.timing and checkup.timing.timeout(LIVE_TIMEOUT),
        "every": every,
    }


def _conclude(
    checkup: Checkup, settings: Settings, advised: JsonObject, slower: float | None
) -> None:
    if not is_model(settings.llm_name):
        say("\nTo try a model: warcoach doctor --base-url http://127.0.0.1:1234/v1 --model NAME")
        return
    if not checkup.works:
        say("\nIt does not work yet. Fix what failed, and run this again.", "bold red")
        return
    cost = _cost(checkup)
    say(f"\nCost of a request: {'unknown' if cost is None else f'{cost:.3g}'}")
    say(f"\nSettings to use, for {settings_file_for(settings)}:\n", "bold")
    for name, value in advised.items():
        say(f"{name} = {json.dumps(value, ensure_ascii=False)}")
    live = checkup.timing.timeout(LIVE_TIMEOUT) if checkup.timing else LIVE_TIMEOUT
    if live > LIVE_TIMEOUT and "timeout" not in advised:
        say(f"\nIn real time, allow a request longer: --timeout {live:g}")
    if slower:
        say(f"\nIn real time, also ask less often: --every {slower:g}")
