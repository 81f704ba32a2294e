"""Harvest config/probes/warcraft.toml from matches of the simulated game.

    python benchmarks/harvest_probes.py [--seed 1000] [--out FILE]

The reference bot avoids most of these troubles, so some matches are played under bad advice.
For each race and kind, the first moment that fits is kept. Tune a prompt on another seed.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import attrs

from warcoach.adapters.games.warcraft.bot import STYLES, ReferenceBot
from warcoach.adapters.games.warcraft.describe import describe
from warcoach.adapters.games.warcraft.observation import EVENT_KINDS, Observer
from warcoach.adapters.games.warcraft.offers import expansion_code
from warcoach.adapters.games.warcraft.survey import Survey
from warcoach.domain.advisor.plan import Plan
from warcoach.domain.advisor.probes import FORMAT, Probe
from warcoach.games.rts import MAP_NAMES, RACES, UNITS, BotRunner, Match, Race, load_map

SHIPPED = Path(__file__).parent.parent / "config" / "probes" / "warcraft.toml"
MOST_MATCHES = 56  # for one race
LOOK_EVERY_TICKS = 25
HEADER = """\
# Obvious situations from matches of the simulated game, written by benchmarks/harvest_probes.py.
# The acceptable answers are model-labelled: a model wrote the rules in that script.
"""
KINDS = (
    "base under attack", "army wounded", "food blocked", "mine dry", "no lumber",
    "lumber piled up", "no hero", "outnumbered", "much stronger",
)  # fmt: skip


class ObservedBot(ReferenceBot):
    event_kinds = EVENT_KINDS.union(ReferenceBot.event_kinds)

    def __init__(self, observer: Observer) -> None:
        super().__init__(vetoes=False)
        self.observer = observer

    def on_event(self, g, ev) -> None:
        self.observer.note(ev)
        super().on_event(g, ev)


def label(s: Survey, race: Race) -> tuple[str, dict, dict] | None:
    """The kind of a situation, what to accept and within what ranges; None if it is not obvious."""
    if s.seconds < 180 or not s.on_offer or s.workforce < 6:
        return None
    if s.raiders:
        can_fight = s.raiders >= 10 and s.army_food >= 10 and s.army_health >= 50
        return ("base under attack", {"posture": ["defend"]}, {}) if can_fight else None
    if s.army_food >= 7 and s.army_health <= 45:
        return "army wounded", {"posture": ["recover"]}, {}
    if s.army_food and s.army_health < 65:
        return None
    troubles = list(_troubles(s, race))
    if len(troubles) != 1:
        return None
    # With food nearly full a farm is a fair answer too, and so is waiting while outnumbered.
    kind = troubles[0][0]
    if kind != "food blocked" and s.food_cap + s.food_coming - s.food_used < 2:
        return None
    return None if kind == "mine dry" and s.enemy_food > s.army_food else troubles[0]


def _troubles(s: Survey, race: Race) -> Iterator[tuple[str, dict, dict]]:
    """Each holds with a fit army and a base that is not under attack."""
    choppers = s.workers["lumber"]
    calm = ["creep", "hold"]
    if s.army_food >= max(20, s.enemy_food):
        calm.append("attack")
    elif s.enemy_food > s.army_food:
        calm.append("defend")
    if s.food_cap - s.food_used < 2 and s.food_cap < 100 and not s.food_coming:
        yield "food blocked", {"priority": [race.farm], "posture": calm}, {}
    dry = None not in s.mines and sum(s.mines) <= 1200
    if dry and s.free_mines and not s.expanding and s.army_food >= 10:
        yield "mine dry", {"posture": ["expand"]}, {}
    if s.lumber < 40 and s.gold >= 600 and choppers <= 2:
        split = {"workers.lumber": [max(3, choppers + 2), 20], "workers.gold": [3, 25]}
        yield "no lumber", {"posture": calm}, split
    if s.lumber >= 1000 and s.gold <= 300 and choppers >= 6:
        split = {"workers.lumber": [1, choppers // 2], "workers.gold": [5, 25]}
        yield "lumber piled up", {"posture": calm}, split
    heroes = [code for code in s.on_offer if code in race.heroes]
    if heroes and not s.heroes and not s.hero_coming:
        yield "no hero", {"priority": heroes, "posture": calm}, {}
    fighters = [
        code
        for code in s.on_offer
        if code in UNITS and UNITS[code].speed and not UNITS[code].is_worker
    ]
    if fighters and s.enemy_food >= max(s.army_food + 14, 1.8 * s.army_food):
        yield "outnumbered", {"priority": fighters, "posture": ["hold", "defend"]}, {}
    if s.enemy_food >= 8 and s.enemy_seen <= 30 and s.army_food >= max(30, 2.2 * s.enemy_food):
        yield "much stronger", {"posture": ["attack"]}, {}


def advice_for(race: Race) -> dict[str, dict | None]:
    return {
        "no advice": None,
        "no farms": {"avoid": [race.farm]},
        "all on gold": {"workers": {"gold": 25, "lumber": 1}},
        "all on lumber": {"workers": {"gold": 3, "lumber": 12}},
        "no heroes": {"avoid": list(race.heroes)},
        "never expand": {"posture": "hold", "avoid": [expansion_code(race)]},
        "always attack": {"posture": "attack"},
    }


def moments(race: Race, seed: int) -> Iterator[tuple[str, Survey]]:
    """One match, looked at every five seconds."""

    def pick(choices):
        return list(choices)[seed % len(choices)]

    map_name, enemy, style = pick(MAP_NAMES), pick(RACES), list(STYLES)[seed // 4 % len(STYLES)]
    advice, plan = pick(advice_for(race).items())
    match = Match(load_map(map_name), (race.code, enemy), seed, minutes=25)
    g = match.game(0)
    bot = ObservedBot(Observer(g))
    runners = [BotRunner(bot, g), BotRunner(ReferenceBot(STYLES[style]), match.game(1))]
    source = f"{map_name}, seed {seed}, against {enemy} ({style}), {advice}"
    while match.outcome is None:
        bot.observer.tick()
        if match.tick % LOOK_EVERY_TICKS == 0:
            yield source, bot.observer.survey()
        if plan and match.seconds >= 120 and match.tick % 100 == 0:
            bot.on_advice(g, Plan(plan))
        for runner in runners:
            runner.tick()
        match.step()


def harvest(race: Race, first_seed: int) -> list[Probe]:
    found: dict[str, Probe] = {}
    for seed in range(first_seed, first_seed + MOST_MATCHES):
        if len(found) == len(KINDS):
            break
        taken = 0
        for source, survey in moments(race, seed):
            labelled = label(survey, race)
            if labelled and labelled[0] not in found:
                found[labelled[0]] = _probe(source, survey, *labelled)
                if (taken := taken + 1) == 3:
                    break
    return [found[kind] for kind in KINDS if kind in found]


def _probe(source: str, survey: Survey, kind: str, accept: dict, within: dict) -> Probe:
    seen = describe(survey)
    minutes, seconds = divmod(round(survey.seconds), 60)
    return Probe(
        name=f"{survey.race}: {kind}",
        kind=kind,
        source=f"{source}, at {minutes}:{seconds:02}",
        brief=seen.brief,
        facts={name: value for name, value in seen.facts.items() if value is not None},
        unknown=[name for name, value in seen.facts.items() if value is None],
        options=seen.options,
        totals=seen.totals,
        accept=accept,
        within=within,
        raw=json.dumps(attrs.asdict(survey, recurse=False)),
    )


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{key if key.isidentifier() else json.dumps(key)} = {_toml(item)}"
            for key, item in value.items()
        )
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    return json.dumps(value)


def _table(probe: Probe) -> str:
    entries = attrs.asdict(probe, recurse=False)
    facts, raw = entries.pop("facts"), entries.pop("raw")
    lines = [f"{key} = {_toml(value)}" for key, value in entries.items() if value]
    lines += [f"facts.{name} = {_toml(value)}" for name, value in facts.items()]
    return "\n".join(["", "[[probes]]", *lines, f"raw = '{raw}'", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    text = f'{HEADER}format = {FORMAT}\ncontract = "warcraft"\n'
    for number, race in enumerate(RACES.values()):
        probes = harvest(race, args.seed + 100 * number)
        missing = set(KINDS) - {probe.kind for probe in probes}
        print(f"{race.code}: {len(probes)} probes; not found: {sorted(missing) or 'none'}")
        text += "".join(map(_table, probes))
    args.out.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
