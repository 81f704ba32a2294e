"""Harvest config/probes/warcraft.toml from matches of the simulated game.

    python benchmarks/harvest_probes.py [--seed 120000] [--out FILE]

Half of the probes are moments in which a rule of the reference bot's playbook starts to hold, and
its advice is the right answer. In the others no rule holds, though most have an alert, and the
right answer is silence. Tune a prompt on another seed.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import attrs
import tomlkit
from rts_matches import nth_setup

import warcoach
from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.storage.learned_contract import inline
from warcoach.application.match.run import play
from warcoach.application.recorder import MemorySink
from warcoach.domain.advisor.probes import FORMAT, Probe, probe_of
from warcoach.domain.llm.options import ModelOptions

SHIPPED = Path(__file__).parent.parent / "config" / "probes" / "warcraft.toml"
CONTRACT = warcoach.load_contract("warcraft-reference")
EACH_HALF, MOST_OF_A_KIND = 12, 2
HEADER = """\
# Moments of the reference bot's matches, written by benchmarks/harvest_probes.py.
# The right answers are those of its playbook, whose rules were measured in paired games.
"""


def probes_in(number: int, first_seed: int) -> Iterator[Probe]:
    """Of a match that is played by the playbook, the moments at which no plan was in force."""
    setup, sink = nth_setup(5 * number, "mixed", first_seed), MemorySink()
    options = ModelOptions(llm="heuristic", contract=CONTRACT)
    play(RtsGame(), setup, warcoach.connect("heuristic"), options, sink)
    for decision in sink.recording().decisions():
        view = decision.observation
        if view.facts["last_plan"] or view.facts["minute"] < 2:
            continue
        advice = CONTRACT.advised(view)
        held = [rule.when for rule in CONTRACT.lessons if rule.holds(view)]
        kind = held[-1] if advice else next(iter(view.facts["alerts"]), "calm")
        name = f"{view.brief}: {kind}, seed {setup.seed} at {decision.asked_at:.0f} s"
        if probe := probe_of(CONTRACT, view, advice, name, kind):
            yield probe


def harvest(first_seed: int) -> list[Probe]:
    """From each match, at most one probe for each half."""
    found: list[Probe] = []
    for number in count():
        halves = {
            half for half in (True, False) if sum(p.silent is half for p in found) < EACH_HALF
        }
        if not halves:
            break
        kinds = Counter(probe.kind for probe in found)
        for probe in sorted(probes_in(number, first_seed), key=lambda probe: kinds[probe.kind]):
            if probe.silent in halves and kinds[probe.kind] < MOST_OF_A_KIND + number // 8:
                halves.remove(probe.silent)
                found.append(probe)
    return sorted(found, key=lambda probe: probe.brief)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=120_000)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    tables = [
        {key: inline(value) for key, value in attrs.asdict(probe).items() if value}
        for probe in harvest(args.seed)
    ]
    text = tomlkit.dumps({"format": FORMAT, "contract": CONTRACT.name, "probes": tables})
    args.out.write_text(HEADER + text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
