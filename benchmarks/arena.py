"""The referee's work a tick, the speed of lockstep, and a good bot's ticks under a flood.

python benchmarks/arena.py

The last two are in wall time, so run it on an idle machine.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from gates import require

from warcoach.adapters.arena.bots import read_bot
from warcoach.adapters.arena.match import MatchPlan, run_match
from warcoach.adapters.games.rts_arena.backend import RtsArena, RtsField
from warcoach.domain.arena.rules import MatchRules
from warcoach.domain.game import Setup
from warcoach.games.rts import UNITS
from warcoach.games.rts.sim.orders import spawn

UNITS_A_SIDE = 100
CLIENT = f'cmd:"{sys.executable}" "{Path(__file__).with_name("arena_bots.py")}"'


def play(first, second, minutes, *, lockstep):
    with tempfile.TemporaryDirectory() as folder:
        plan = MatchPlan(
            setup=Setup(game="rts", seed=1, minutes=minutes),
            rules=MatchRules(lockstep=lockstep),
            bots=[read_bot(first), read_bot(second)],
            folder=Path(folder),
        )
        return run_match(plan)


class Brawl(RtsField):
    """Two armies that fight in sight of each other and never die. It times what is not the game."""

    def __init__(self, setup):
        super().__init__(setup)
        self.referee_ms, self.game_ms, self.stepped_at = [], [], None
        world = self.match.world
        for side, code in zip(world.players, ("hrif", "ohun"), strict=True):
            for number in range(UNITS_A_SIDE - sum(map(len, side.groups))):
                x, y = 50 * (number % 12) - 300, (100 + 40 * (number // 12)) * (2 * side.index - 1)
                spawn(world, UNITS[code], side, float(x), float(y))

    def step(self):
        began = time.thread_time()
        super().step()
        if self.stepped_at is not None:
            self.referee_ms.append(1000 * (began - self.stepped_at))
            self.game_ms.append(1000 * (time.thread_time() - began))
        for unit in self.match.world.entities():
            if unit.hp < 1e5:
                unit.hp, unit.snapshot = 1e6 / 3, None
        self.stepped_at = time.thread_time()


def referee_work(squads):
    fields = []
    with patch.object(RtsArena, "start", lambda _, s: fields.append(Brawl(s)) or fields[0]):
        report = play(f"{CLIENT} {squads}", f"{CLIENT} {squads}", 1.5, lockstep=True)
    (brawl,) = fields
    assert report.skipped == [0, 0]
    games = [brawl.match.game(slot) for slot in (0, 1)]
    units, seen = (sum(len(g.units(whose)) for g in games) for whose in ("me", "enemy"))
    print(
        f"CPU a tick: {units} units, {seen} in the enemy's sight, {squads} actions from each bot:"
    )
    for name, times in (
        ("the referee", brawl.referee_ms),
        ("the game", brawl.game_ms),
    ):
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[98]
        print(f"  {name}: median {median:.2f} ms, p99 {p99:.2f} ms over {len(times)} ticks")


def lockstep_speed():
    began, cpu_before = time.perf_counter(), sum(os.times()[:4])
    report = play("rules", "rules", 8.0, lockstep=True)
    wall, cpu = time.perf_counter() - began, sum(os.times()[:4]) - cpu_before
    assert report.skipped == report.errors == [0, 0]
    print(f"Lockstep, rules against rules, {report.game_seconds:.0f} game seconds, start included:")
    print(f"  {report.game_seconds / wall:.0f} times real time, in {wall:.1f} s")
    if os.name == "posix":
        print(f"  {report.game_seconds / cpu:.0f} times by the CPU time of all three processes")


def flooded_ticks():
    cpu_before = time.process_time()
    report = play("rules", f"{CLIENT} flood", 10 / 60, lockstep=False)
    ticks, cpu = round(5 * report.game_seconds), time.process_time() - cpu_before
    print("Real time, against floods of empty frames, pings, large acts, huge messages and joins:")
    print(f"  the good bot missed {report.skipped[0]} of {ticks} ticks")
    print(f"  the referee dropped {report.faults[1]:,} messages, and used {cpu:.2f} s of CPU")
    require({"a flood costs the other bot no tick": report.skipped[0] == 0})


if __name__ == "__main__":
    referee_work(squads=4)
    referee_work(squads=32)  # the whole budget
    lockstep_speed()
    flooded_ticks()
