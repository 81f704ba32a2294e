"""Is "followed" true? Each piece of advice is played alone, and checked against the engine's state.

    python benchmarks/following.py
    python benchmarks/following.py --bot my_bot.py=undead --advice defend expand

For each piece and race it prints two shares of game seconds. Of those in which the advice was
reported as followed: in how many it was so. In brackets, of those in which it was in force: in how
many it was reported as followed. The checks read the engine, and share no code with the coach.
"""

import argparse
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import dist
from pathlib import Path
from typing import Any

from gates import require

from warcoach import Advisor, load_contract
from warcoach.adapters.games.rts.levels import LEVELS, HandicappedBot
from warcoach.adapters.games.warcraft.bot import STYLES
from warcoach.games.rts import MAP_NAMES, ORDER, RACES, BotRunner, Match, load_bot, load_map
from warcoach.games.rts.sim.entity import Entity
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.rts import workers_by_task

EXAMPLES = Path(__file__).parents[1] / "examples"
BOTS = [
    f"{EXAMPLES}/ordinary/human_bot.py=human",
    f"{EXAMPLES}/ordinary/orc_bot.py=orc",
    f"{EXAMPLES}/bots/coached_army_bot.py=undead",
    f"{EXAMPLES}/bots/coached_army_bot.py=nightelf",
]
# A basic soldier, a better one, the building that this needs, and some research.
KITS = {
    "human": ("hfoo", "hrif", "hbla", "Rhme"),
    "orc": ("ogru", "ohun", "ofor", "Rome"),
    "undead": ("ugho", "ucry", "ugrv", "Rura"),
    "nightelf": ("earc", "esen", "edob", "Resm"),
}
POSTURES = ("defend", "hold", "recover", "attack", "creep", "expand")
ADVICE = ("workers", "priority", "keep", "avoid", *POSTURES)
CONTRACT = load_contract("warcraft")


def plan_for(advice: str, race: str, minute: int) -> dict[str, Any]:
    (basic, better, smith, research), kit = KITS[race], RACES[race]
    if minute < 3:
        return {}
    wishes = ([smith, basic], [kit.halls[1], better], [research, kit.barracks])
    return {
        "workers": {
            "workers": ({"gold": 3, "lumber": 4}, {"gold": 5, "lumber": 2})[minute // 2 % 2]
        },
        "priority": {"priority": wishes[minute // 3 % 3]},
        "keep": {"keep": {kit.heroes[0]: 1, basic: 4, better: 3, kit.barracks: 2, research: 1}},
        "avoid": {"avoid": [basic, research]},
    }.get(advice, {"posture": advice})


class Referee:
    """Says from the engine's own records whether a piece of advice is so now, for player 0."""

    def __init__(self, match: Match) -> None:
        self.match, self.us, self.them = match, *match.world.players
        self.paid_for: set[str] = set()  # under the plan in force
        self.first_mine = min(self.mines(), key=lambda mine: gap(mine, self.buildings[0]))

    @property
    def buildings(self) -> list[Entity]:
        return list(self.us.groups[2])

    def mines(self) -> list[Entity]:
        return list(self.match.world.sides[3].groups[1])

    def soldiers(self, side: Any) -> list[Entity]:
        fighters = (u for u in side.groups[1] if u.kind.food and u.kind.role != "militia")
        return [unit for unit in fighters if unit.order.id != ORDER["harvest"]]

    def making(self) -> Counter[str]:
        jobs = [job.code for building in self.buildings for job in building.jobs]
        return Counter([*jobs, *(b.kind.code for b in self.buildings if not b.finished)])

    def new_plan(self) -> None:
        """What is being made as a plan lands counts as paid for under it."""
        self.paid_for = set(self.making())

    def share_near(self, others: Iterable[Entity], radius: float) -> float:
        ours, others = self.soldiers(self.us), list(others)
        return sum(any(gap(u, one) <= radius for one in others) for u in ours) / (len(ours) or 1)

    def workers(self, split: Mapping[str, int]) -> bool:
        tasks = workers_by_task(self.match, 0)
        return all(tasks[task] >= count for task, count in split.items())

    def priority(self, codes: list[str]) -> bool:
        return self.paid_for >= set(codes)

    def keep(self, counts: Mapping[str, int]) -> bool:
        owned = Counter(u.kind.code for group in self.us.groups[:2] for u in group)
        owned.update(self.us.tech)
        return all(owned[code] >= n and not self.making()[code] for code, n in counts.items())

    def avoid(self, codes: list[str]) -> bool:
        return not any(self.making()[code] for code in codes)

    def defend(self, _: str) -> bool:
        """Three in four are at our bases, and if raiders are there, half are at the raid."""
        raiders = [
            unit
            for unit in self.soldiers(self.them)
            if any(gap(unit, building) < 600 for building in self.buildings)
        ]
        meets_them = len(raiders) < 2 or self.share_near(raiders, 1800) >= 0.5
        return self.share_near(self.buildings, 1300) >= 0.75 and meets_them

    hold = defend

    def recover(self, _: str) -> bool:
        return self.share_near(self.buildings, 900) >= 0.75

    def attack(self, _: str) -> bool:
        """Half of the army is at the enemy's buildings or soldiers."""
        return self.share_near([*self.them.groups[2], *self.soldiers(self.them)], 1800) >= 0.5

    def creep(self, _: str) -> bool:
        creeps = self.match.world.sides[2].groups[1]
        return self.share_near((creep for creep in creeps if creep.camp.roused), 1200) >= 0.5

    def expand(self, _: str) -> bool:
        """Three or more workers mine somewhere other than at the start."""
        targets = [u.order.target for u in self.us.groups[0] if u.order.id == ORDER["harvest"]]
        return sum(one is not None and gap(one, self.first_mine) > 1 for one in targets) >= 3


def gap(a: Entity, b: Entity) -> float:
    return dist((a.x, a.y), (b.x, b.y))


class Reports:
    """A replay sink that keeps what the model would be told of the plan in force."""

    def __init__(self, on_plan: Callable[[], None]) -> None:
        self.followed, self._on_plan = False, on_plan

    def write(self, record: Mapping[str, Any]) -> None:
        if "adopted" in record:
            self.followed = record["adopted"] and not record.get("under_way")
        elif "corrections" in record:
            self.followed = False
            self._on_plan()

    def close(self) -> None:
        pass


def play(path: str, race: str, advice: str, seed: int, opponent: str) -> Counter[str]:
    races = race, list(RACES)[seed % 4]
    match = Match(load_map(MAP_NAMES[seed % 3]), races, seed, minutes=14)
    referee, seconds = Referee(match), Counter[str]()
    reports = Reports(referee.new_plan)
    llm = ScriptedClient([lambda _: json.dumps(plan_for(advice, race, int(match.seconds // 60)))])
    advisor = Advisor(llm, CONTRACT, every=60, latency=2.0, sink=reports)
    bot = type("Coached", (load_bot(path),), {"make_advisor": lambda self, g: advisor})()
    enemy = HandicappedBot(STYLES[("rush", "expand", "tech")[seed // 2 % 3]], LEVELS[opponent])
    runners = [BotRunner(one, match.game(at), strict=not at) for at, one in enumerate((bot, enemy))]
    field = "posture" if advice in POSTURES else advice
    while match.outcome is None:
        for runner in runners:
            runner.tick()
        match.step()
        if match.tick % 5 == 0 and (value := (bot.advice or {}).get(field)):
            referee.paid_for.update(referee.making())
            seconds["advised"] += 1
            seconds["followed"] += reports.followed
            seconds["true"] += reports.followed and getattr(referee, advice)(value)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bot", nargs="+", default=BOTS, help="FILE=RACE, with the mixin")
    parser.add_argument("--advice", nargs="+", default=ADVICE, choices=ADVICE)
    parser.add_argument("--matches", type=int, default=4, help="for each piece and bot")
    parser.add_argument("--seed", type=int, default=240_000)
    parser.add_argument("--opponent", default="level-2", choices=list(LEVELS))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    claims = {}
    for advice in (one for one in args.advice if one in (*POSTURES, *CONTRACT.fields)):
        by_race = defaultdict[str, Counter[str]](Counter)
        for path, race in (bot.rsplit("=", 1) for bot in args.bot):
            for seed in range(args.seed, args.seed + args.matches):
                by_race[race] += play(path, race, advice, seed, args.opponent)
        cells = [
            f"{race} {one['true'] / one['followed']:.1%} ({one['followed'] / one['advised']:.0%})"
            if one["followed"]
            else f"{race} never followed"
            for race, one in by_race.items()
        ]
        print(f"{advice:<9}", *cells, sep=" | ", flush=True)
        for race, one in by_race.items():
            is_true = one["true"] >= 0.95 * one["followed"] > 0
            claims[f"{advice}, as {race}: it is followed, and that is true 95% of the time"] = (
                is_true
            )
    require(claims)


if __name__ == "__main__":
    main()
