"""Carry out a plan, field by field, and say of each how far it has come.

The `apply_` functions are for a bot's own loop. Call each every second or two, not every tick.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ....domain.advisor.plan import Verdict
from ....domain.frozen import JsonObject
from ....games.rts import RESEARCH, UNITS, Game, Race
from . import labour, vetoes
from .bot.measures import place_of, within
from .holdings import MINE_REACH
from .observation import Observer
from .offers import expansion_code
from .overrides import Overrides
from .postures import Commander, lead_heroes
from .purchases import Buyer, CannotMakeError
from .situation import Situation, adopted
from .unit_types import NAME, is_building, is_soldier, role
from .workforce import MINE_PLACES

FIELDS = ("workers", "priority", "keep", "posture", "avoid")
_SPLIT_LASTS_SECONDS = 5  # a bot's own loop applies the fields one by one
_ESCORTING = ("expand", "hold", "defend", "creep")


def apply_workers(g: Game, observer: Observer, split: Mapping[str, int]) -> Verdict:
    """Move idle and surplus gatherers towards *split*, with at most five to a mine."""
    return follow(g, observer, {"workers": split})[0]["workers"]


def apply_priority(g: Game, observer: Observer, wanted: list[str]) -> Verdict:
    """Start what can be started of *wanted*, in order, and take it off the list."""
    return follow(g, observer, {"priority": wanted})[0]["priority"]


def apply_keep(g: Game, observer: Observer, counts: Mapping[str, int]) -> Verdict:
    """Make what is lacking of *counts*, in order, with the prerequisites and food that it needs."""
    return follow(g, observer, {"keep": counts})[0]["keep"]


def apply_posture(g: Game, observer: Observer, posture: str, *, aim: bool = True) -> Verdict:
    """Lead the army as *posture* says, unless that would throw it away.

    It keeps together, and in a fight focuses its fire. Without *aim*, targets are left to you.
    """
    return follow(g, observer, {"posture": posture}, aim=aim)[0]["posture"]


def follow(
    g: Game, observer: Observer, plan: JsonObject, *, aim: bool = True, may_lead: bool = False
) -> tuple[dict[str, Verdict], Overrides]:
    """Take one turn for all of *plan*. Returns the verdicts, and what the bot must not undo.

    What is started of its `priority` is taken off that list. If it *may_lead*, it borrows the army
    to clear a mine even with no posture advised.
    """
    escorts = plan.get("posture", "hold" if may_lead else None) in _ESCORTING
    now = Situation(g, observer.memory, can_escort=escorts)
    if (race := now.own.race) is None or not now.own.buildings:
        return {field: Verdict(field, False, "we have no base") for field in plan}, Overrides()
    memory, posture, buyer = now.memory, plan.get("posture"), Buyer(now, race)
    counts = _within_reach(plan.get("keep", {}), race)
    builds = posture == "expand" or "keep" in plan or "priority" in plan
    labour.mind_builders(now, race)
    verdicts = {verdict.field: verdict for verdict in _buy(now, race, buyer, plan, counts)}

    if builds or memory.has_expanded:
        labour.finish_buildings(now, race)
    needs_hands = memory.has_expanded or buyer.lacks_lumber or race.worker in counts
    if "workers" in plan:
        verdicts["workers"] = labour.follow_split(now, race, plan["workers"])
        memory.split_at = now.now
    elif needs_hands and now.now - memory.split_at > _SPLIT_LASTS_SECONDS:
        labour.staff(now, race, lacks_lumber=buyer.lacks_lumber)

    commander = Commander(now, aim=aim)
    if posture:  # Until its hall is begun, the purchase says best what `expand` waits for.
        verdict = commander.follow(posture)
        verdicts["posture"] = verdicts.get("posture", verdict) if verdict.under_way else verdict
    elif may_lead:
        commander.escort()
    if builds:
        lead_heroes(now)

    memory.leads = (posture or "expand") if commander.in_command else None
    memory.in_a_fight = commander.in_command and bool(now.seen.present or g.creeps())
    gathering = "workers" in plan and verdicts["workers"].adopted
    ghouls = [u for u in now.own.army if gathering and u.type == "ugho" and u not in now.army]
    return verdicts, Overrides(
        posture=memory.leads,
        gathering=gathering,
        holds_idle=now.unloading,
        taken=(*memory.builders, *(unit.handle for unit in (*buyer.claimed, *now.sent, *ghouls))),
        avoided=(*buyer.barred, *(code for code in counts if counts[code] and code != race.farm)),
        reserved=(buyer.reserved[0], buyer.reserved[1]),
    )


def _buy(
    now: Situation, race: Race, buyer: Buyer, plan: JsonObject, counts: Mapping[str, int]
) -> Iterator[Verdict]:
    """Spend for each field in turn, so that an earlier one has the first call on the budget."""
    avoided, verdict = _bar(now, race, buyer, plan.get("avoid", ()), counts)
    if "avoid" in plan:
        yield verdict
    if "priority" in plan:
        yield _follow_priority(now, buyer, plan["priority"])
    if plan.get("posture") == "expand" and (wait := _expand(now, race, buyer)):
        yield adopted("posture", [wait])
    if now.memory.has_expanded and race.worker not in counts:
        choppers = labour.USUAL_CHOPPERS if race.lumberjack == race.worker else 0
        buyer.keep({race.worker: MINE_PLACES * len(now.own.mines) + choppers})
    if counts:
        yield adopted("keep", buyer.keep(counts))
    elif "keep" in plan:
        yield Verdict("keep", False, "none of these is ours")
    buyer.replace(avoided, [c for c in _soldiers_of(race) if c not in (*buyer.barred, *counts)])


def _within_reach(counts: Mapping[str, int], race: Race) -> dict[str, int]:
    """Those of our race, with no more of a hero or of research than there is."""
    return {
        code: min(count, len(RESEARCH[code].gold) if code in RESEARCH else count)
        if role(code) != "hero"
        else min(count, 1)
        for code, count in counts.items()
        if (item := UNITS.get(code) or RESEARCH.get(code)) is None or item.race == race.code
    }


def _soldiers_of(race: Race) -> list[str]:
    """In the tables' order, in which the basic ones come first."""
    ours = (kind for kind in UNITS.values() if kind.race == race.code and not kind.is_hero)
    return [kind.code for kind in ours if is_soldier(kind.code) and kind.made_by]


def _bar(
    now: Situation, race: Race, buyer: Buyer, notes: Sequence[str], counts: Mapping[str, int]
) -> tuple[list[str], Verdict]:
    """Bar what is avoided or has reached its count. Returns the first, and `avoid`'s verdict."""
    if not (notes or counts):
        return [], adopted("avoid", [])
    own = now.own
    wants_hero = [code for code, count in counts.items() if count and role(code) == "hero"]
    fault_in = partial(
        vetoes.against_avoiding,
        race=race,
        spare_food=(own.stock.get("food_cap") or 0) - (own.stock.get("food_used") or 0),
        short_of_workers=buyer.have(race.worker) < MINE_PLACES,
        owned=buyer.count,
        has_hero=bool(wants_hero) or any(unit.is_hero for unit in own.army),
    )
    full = [code for code, n in counts.items() if buyer.count(code) >= n and not fault_in(code)]
    if any(code not in now.memory.heroes for code in wants_hero):
        full += [code for code in race.heroes if code not in counts]  # it would take the place
    codes = vetoes.codes_in(notes)
    faults = {code: fault_in(code) for code in codes}
    waits: list[str | None] = [
        f"an end to the need for {NAME[code]}" for code in codes if faults[code]
    ]
    others = [c for c in _soldiers_of(race) if race.barracks in UNITS[c].made_by]
    left = [code for code in others if code not in codes]
    if left and others[0] in codes and not any(map(buyer.can_train, left)):
        # Its barracks would stand idle, so the bot goes on until there is something else to train.
        faults[others[0]] = "is the only soldier that can be trained"
        buyer.barred = [*codes, *full]
        if buyer.have(race.barracks):
            waits += [buyer.reach(need, 1) for need in UNITS[left[0]].requires]
        waits.append("another soldier to train")
    avoided = [code for code in codes if not faults[code]]
    waits += [f"{NAME[code]} begun earlier" for code in avoided if buyer.coming(code)]
    buyer.barred = [*avoided, *full]
    if all(map(fault_in, codes)):
        return [], Verdict("avoid", False, vetoes.sift("", codes, fault_in)[1] or vetoes.NO_CODE)
    return avoided, adopted("avoid", waits)


def _follow_priority(now: Situation, buyer: Buyer, wanted: list[str]) -> Verdict:
    """A building is started once its foundation stands, since a builder may fail on the way."""
    waits, missing, making, asked = [], [], now.own.making(), len(wanted)
    for code in list(wanted):
        is_single = role(code) == "hero" or code in RESEARCH or is_building(code)
        try:
            if (is_single and making[code]) or (role(code) == "hero" and buyer.have(code)):
                wait = None
            elif code in buyer.barred:
                raise CannotMakeError(code)
            else:
                wait = buyer.start(code, queued=True)
                if code in UNITS and is_building(code) and not UNITS[code].upgrades_from:
                    wait = wait or "a builder to arrive"
        except CannotMakeError:
            missing.append(f"a way to make {NAME.get(code, code)}")
            continue
        waits.append(wait)
        if wait is None:
            wanted.remove(code)
    if asked and len(missing) == asked:
        return Verdict("priority", False, "none of these can be started now")
    return adopted("priority", [*waits, *missing])


def _expand(now: Situation, race: Race, buyer: Buyer) -> str | None:
    """Choose the mine for the posture `expand`, and build there until a hall stands."""
    memory, code = now.memory, expansion_code(race)
    if not (memory.expansion and within(now.bases, memory.expansion, MINE_REACH)):
        rising = [b for b in now.own.foundations if b.type in (code, "egol")]
        mine = now.g.nearest(now.own.known_mines, rising[0]) if rising else None
        memory.expansion = place_of(mine) if mine else now.next_mine()
        if memory.expansion and not rising:
            return buyer.reach(code, buyer.have(code) + 1)
    memory.has_expanded |= memory.expansion is not None
    return None
