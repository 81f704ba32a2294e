"""What an RTS player's economy wasted, and the refused commands that say why."""

import re
from collections import Counter
from collections.abc import Iterator

import attrs

from ....domain.frozen import JsonObject
from ....domain.review.match import Finding
from ....domain.text import clock
from ....games.rts import RESEARCH, UNITS, UnitType
from ....games.rts.sim.entity import Side
from ....games.rts.tables import BUILDINGS, FOOD_LIMIT, TICKS_PER_SECOND, WORKERS
from .fights import gathered

_MUCH_GOLD, _STALL_GOLD = 800, 400
# A shorter spell is no finding. The default is 20.
_LEAST_SECONDS = {"stall": 45, "blocked": 45, "food": 10}
_WORKER_INCOME, _BUILDING_OUTPUT = 1.5, 1.5  # a second, roughly
_REFUSAL = re.compile(r"(\w+) ?(\S*) \((.*)\)")
# What a bot hears when it asks until the answer is yes.
_POLLING = re.compile(r"^(learn|cast|revive) (?!.*not simulated)|not enough|is busy|queue is full")
_RECENT = 12  # Refusals are recorded every 10 s.
_WORDS = {
    "stall": "With up to {:,} gold, only workers and farms were bought",
    "blocked": "The build stalled",
    "food": "Short of food",
    "idle_workers": "Up to {} worker(s) stood idle",
    "idle_production": "Up to {} building(s) stood idle with gold to train",
    "unspent_gold": f"Unspent gold reached {{:,}}, and was over {_MUCH_GOLD}",
}
_TRAINED_AT = {
    maker: [one for one in UNITS.values() if maker in one.made_by and one.kind == "unit"]
    for maker, kind in UNITS.items()
    if kind.role in ("barracks", "production")
}


@attrs.define
class _Spell:
    """A stretch of time with one kind of waste. *why* is the last reason that was known."""

    kind: str
    start: float
    end: float
    cost: float = 0.0  # as a share of what had been gathered
    peak: int = 0
    why: str = ""


class Waste:
    """Follows the economy of *side*."""

    def __init__(self, side: Side) -> None:
        self._side, self._seconds, self._gold = side, 0.0, side.gold
        self._spells: list[_Spell] = []
        self._open: dict[str, _Spell] = {}
        self._refused: dict[str, list[int]] = {}  # the first tick and the count
        self._asked: dict[tuple[str, str], float] = {}  # when a code was last refused for a reason
        self._purchases = 0

    def note_refusals(self, refused: JsonObject, now: float) -> None:
        for what, (tick, count) in refused.items():
            self._refused.setdefault(what, [tick, 0])[1] += count
            if (parts := _REFUSAL.fullmatch(what)) and (parts[2] in UNITS or parts[2] in RESEARCH):
                self._asked[parts[2], parts[3]] = now

    def watch(self, now: float) -> None:
        side, seconds, before = self._side, now - self._seconds, self._open
        self._seconds, self._open = now, {}
        for kind, count, rate, why in self._wasting(now, seconds):
            if (spell := before.get(kind)) is None:
                self._spells.append(spell := _Spell(kind, now, now))
            spell.end, spell.peak, spell.why = now, max(spell.peak, count), why or spell.why
            spell.cost += rate * seconds / gathered(side)
            self._open[kind] = spell
        self._gold, self._purchases = side.gold, len(side.bought)

    def findings(self, decided: float) -> Iterator[Finding]:
        """Only what was wasted before the match was *decided* counts towards the severity."""
        for spell in self._spells:
            if (length := spell.end - spell.start) >= _LEAST_SECONDS.get(spell.kind, 20):
                what = _WORDS[spell.kind].format(spell.peak)
                share = (decided - spell.start) / length if spell.start < decided < spell.end else 1
                yield Finding(
                    kind=spell.kind.replace("blocked", "stall"),
                    at=spell.start,
                    text=f"{what} until {clock(spell.end)}{spell.why and ': ' + spell.why}.",
                    severity=spell.cost * share,
                    figures={"until": spell.end, "seconds": round(length), "peak": spell.peak},
                )

    def refusals(self) -> Iterator[Finding]:
        """Those that are more than a bot's way of waiting."""
        bought = {code for _, code in self._side.bought}
        for what, (tick, count) in self._refused.items():
            verb, code, reason = parts.groups() if (parts := _REFUSAL.fullmatch(what)) else [""] * 3
            at, item = tick / TICKS_PER_SECOND, UNITS.get(code) or RESEARCH.get(code)
            # A maker offers nothing while it is being built.
            is_early = item and bought & {*item.made_by} and "not offer" in reason
            is_early = is_early and self._asked[code, reason] < at + 90
            if code in bought or is_early or _POLLING.search(what):
                continue
            named = _verb(code) + what.removeprefix(verb) if verb == "train" else what
            text = f"Refused {count:,} time(s): {named}."
            yield Finding(kind="refused", at=at, text=text, cause="", figures={"count": count})

    def _wasting(self, now: float, seconds: float) -> Iterator[tuple[str, int, float, str]]:
        """Each kind of waste there is now: how much, its cost a second, and why."""
        side = self._side
        if not side.depots.get("gold") and not side.depots.get("lumber"):
            return  # There is no economy left to run.
        income, room = gathered(side) / max(240.0, now), side.food_cap - side.food_used
        idle, hungry = 0, list[UnitType]()
        for building in side.groups[BUILDINGS]:
            if (code := building.kind.code) not in _TRAINED_AT and not building.jobs:
                continue
            if building.jobs:
                if (job := building.jobs[0]).started is None and job.food > room:
                    hungry.append(UNITS[job.code])
            elif building.finished and (offer := self._affordable(code)):
                asked = [
                    one for one in offer if self._was_refused(one.code, "not enough food", now)
                ]
                wanted = min(asked or offer, key=lambda one: one.food)
                hungry += [wanted] * (wanted.food > room)
                idle += wanted.food <= room
        if hungry and side.food_cap < FOOD_LIMIT:
            needs = f"and each {hungry[0].name} needs {hungry[0].food}"
            yield "food", len(hungry), income / 2, f"at {side.food_used}/{side.food_cap}, {needs}"
        bought = [code for _, code in side.bought[self._purchases :] if not _is_upkeep(code)]
        is_stalled = side.gold >= _STALL_GOLD and not (hungry or bought) and side.food_used < 90
        if lacking := self._lacking(now):
            yield "blocked", side.gold, income / 4, lacking
        if is_stalled:
            yield "stall", side.gold, income / 2, self._stuck(now)
        if idle:
            yield "idle_production", idle, idle * _BUILDING_OUTPUT * (not is_stalled), ""
        if count := sum(not one.order.id and not one.hidden for one in side.groups[WORKERS]):
            yield "idle_workers", count, count * _WORKER_INCOME, ""
        if side.gold >= _MUCH_GOLD:
            growth = 0 if hungry or is_stalled else (side.gold - self._gold) / (seconds or 1)
            yield "unspent_gold", side.gold, growth, ""

    def _affordable(self, maker: str) -> list[UnitType]:
        side = self._side
        return [
            kind
            for kind in _TRAINED_AT[maker]
            if kind.gold <= side.gold
            and kind.lumber <= side.lumber
            and not self._missing(kind.code)
        ]

    def _was_refused(self, code: str, reason: str, now: float) -> bool:
        return now - self._asked.get((code, reason), -_RECENT) < _RECENT

    def _missing(self, code: str) -> list[str]:
        tech = self._side.tech
        if code not in RESEARCH:
            return [need for need in UNITS[code].requires if not tech.get(need)]
        levels_left = RESEARCH[code].requires[tech.get(code, 0) :]
        return [need for needs in levels_left[:1] for need in needs if not tech.get(need)]

    def _making(self) -> Counter[str]:
        buildings = self._side.groups[BUILDINGS]
        rising = Counter(one.kind.code for one in buildings if not one.finished)
        return rising + Counter(job.code for one in buildings for job in one.jobs)

    def _lacking(self, now: float) -> str:
        """A building that is asked for again and again, while nothing makes what it needs."""
        for (code, reason), at in self._asked.items():
            if now - at < _RECENT and "prerequisite" in reason and code in UNITS:
                missing = self._missing(code) if UNITS[code].is_building else ()
                if missing and not any(map(self._making().get, missing)):
                    return self._refusal(code, reason)
        return ""

    def _stuck(self, now: float) -> str:
        """What the bot keeps asking for in vain. Its first hero, once made, is often asked for."""
        asked = [key for key, at in self._asked.items() if now - at < _RECENT]
        asked = [key for key in asked if not _is_upkeep(key[0]) and "not offer" not in key[1]]
        return self._refusal(*max(asked, key=lambda key: "prereq" in key[1])) if asked else ""

    def _refusal(self, code: str, reason: str) -> str:
        if "prerequisite" in reason and (missing := self._missing(code)):
            reason = f"it needs {' and '.join(map(name_of, missing))}"
        elif reason == "it is busy" and self._making()[code]:
            reason = "it was already under way"
        return f"the order to {_verb(code)} {name_of(code)} was refused ({reason})"


def name_of(code: str) -> str:
    return (UNITS.get(code) or RESEARCH[code]).name


def _verb(code: str) -> str:
    """The engine takes research and upgrades as `train`."""
    if (kind := UNITS.get(code)) and kind.is_building:
        return "upgrade" if kind.upgrades_from else "build"
    return "research" if code in RESEARCH else "train"


def _is_upkeep(code: str) -> bool:
    return code in UNITS and UNITS[code].role in ("worker", "food")
