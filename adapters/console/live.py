"""Running advisors and policies, as JSON and as Prometheus metrics."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

from ...domain.frozen import Json, JsonObject
from ...domain.llm.alarms import ALARMS, WORST_FIRST, State
from ...domain.llm.status import Status
from ...domain.replay.labels import labelled
from ...domain.structuring import unstructure
from ...domain.text import one_line
from ..storage.live import Sighting

METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_RUNNING = {*get_args(State)} - {"gone", "silent", "damaged", "ended"}

_Samples = Sequence[tuple[Mapping[str, str], float | None]]


def live_json(found: Sequence[Sighting]) -> JsonObject:
    return {"now": time.time(), "entries": [_plain(one) for one in sorted(found, key=_rank)]}


def _rank(sighting: Sighting) -> tuple[int, float]:
    worst = WORST_FIRST.index(sighting.condition.label)
    return worst, -(sighting.entry.started if sighting.entry else 0)


def _plain(sighting: Sighting) -> JsonObject:
    told: dict[str, Json] = {"id": sighting.id, "heard": sighting.heard, "damage": sighting.damage}
    told |= unstructure(sighting.condition)
    told |= {"alarm": sighting.state in ALARMS, "running": sighting.state in _RUNNING}
    if entry := sighting.entry:
        told |= unstructure(entry)
        told |= {"status": entry.status.to_dict()}
        plans = {key: told["status"][key] for key in ("plan", "playbook_plan")}
        plans["last_plan"] = entry.last_plan
        told["labelled"] = {key: labelled(plan, entry.labels) for key, plan in plans.items()}
        del told["ended"], told["labels"]
    return told


def _one(value: float | None) -> _Samples:
    return [({}, value)]


def _by(label: str, counts: Mapping[str, float]) -> _Samples:
    return [({label: name}, count) for name, count in counts.items()]


def _corrections(status: Status) -> _Samples:
    return [
        ({"field": field, "fault": fault}, count)
        for field, faults in status.corrections.items()
        for fault, count in faults.items()
    ]


_METRICS: Sequence[tuple[str, str, Callable[[Status], _Samples]]] = (
    ("requests_total", "Requests made.", lambda s: _one(s.asked)),
    ("usable_total", "Replies that gave a plan or actions.", lambda s: _one(s.ok)),
    ("silent_total", "Usable replies that gave no advice.", lambda s: _one(s.silent)),
    ("failures_total", "Failed requests and unusable replies.", lambda s: _one(s.failed)),
    ("timeouts_total", "Requests that ran out of time.", lambda s: _one(s.timeouts)),
    ("skipped_total", "Requests held back after failures.", lambda s: _one(s.skipped)),
    ("cached_total", "Replies from the cache.", lambda s: _one(s.cached)),
    ("clamped_total", "Values moved within their limits.", lambda s: _one(s.clamped)),
    ("dropped_total", "Values thrown away.", lambda s: _one(s.dropped)),
    ("corrections_total", "Clamped and dropped values.", _corrections),
    ("adopted_total", "Plans that the rules followed.", lambda s: _by("field", s.adopted)),
    ("vetoed_total", "Plans that the rules overruled.", lambda s: _by("field", s.vetoed)),
    ("policy_events_total", "A policy's own counts.", lambda s: _by("event", s.counters)),
    ("replies_total", "Replies that came from a server.", lambda s: _one(s.latency.count)),
    (
        "reply_seconds_total",
        "Wall time of those replies.",
        lambda s: _one(s.latency.count * (s.latency.mean or 0.0)),
    ),
    ("last_reply_seconds", "Wall time of the last one.", lambda s: _one(s.latency.last)),
    (
        "tokens_total",
        "Tokens, as servers reported them.",
        lambda s: _by("direction", {"input": s.tokens.input, "output": s.tokens.output}),
    ),
    ("cost_total", "Money spent, if every reply had a price.", lambda s: _one(s.cost)),
    ("last_success_timestamp_seconds", "The last usable reply.", lambda s: _one(s.last_success)),
    ("plan_age_seconds", "Game seconds since the plan's observation.", lambda s: _one(s.plan_age)),
    ("health_flag", "1 while a flag is raised.", lambda s: _by("flag", dict.fromkeys(s.flags, 1))),
)


def metrics(found: Sequence[Sighting]) -> str:
    """An entry that ended has no series, so that an alert on `warcoach_up == 0` stays quiet."""
    shown = [one for one in found if one.state != "ended"]
    states = [state for state in get_args(State) if state != "ended"]
    lines = [
        *_family(
            "up",
            "1 if the bot runs and a model answers it.",
            [(one, _one(int(_is_up(one)))) for one in shown],
        ),
        *_family(
            "state",
            "1 for the state that it is in.",
            [(one, _by("state", {s: int(s == one.state) for s in states})) for one in shown],
        ),
    ]
    running = [(one, one.entry.status) for one in shown if one.entry and one.state in _RUNNING]
    for name, about, read in _METRICS:
        lines += _family(name, about, [(one, read(status)) for one, status in running])
    return "".join(f"{line}\n" for line in lines)


def _is_up(sighting: Sighting) -> bool:
    return sighting.state == "ok" and sighting.entry is not None and sighting.entry.is_model


def _family(name: str, about: str, series: Sequence[tuple[Sighting, _Samples]]) -> Iterator[str]:
    yield f"# HELP warcoach_{name} {about}"
    yield f"# TYPE warcoach_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    for sighting, samples in series:
        own = {"id": sighting.id}
        if entry := sighting.entry:
            own |= {"name": entry.name, "kind": entry.kind, "adviser": entry.advisor}
        for labels, value in samples:
            if value is not None:
                pairs = ",".join(
                    f'{key}="{_escaped(text)}"' for key, text in {**own, **labels}.items()
                )
                yield f"warcoach_{name}{{{pairs}}} {value}"


def _escaped(text: str) -> str:
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"')
