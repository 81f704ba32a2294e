"""Does advice win matches? Each arm plays the same matches against the mixed opponents.

python benchmarks/rts_advice.py --pairs 864 --other-pairs 216
"""

import json
from collections import Counter
from collections.abc import Sequence

from rts_matches import Matches, arguments, nth_setup, rate

from warcoach.adapters.games.rts.setups import style_of
from warcoach.adapters.llm.fake import FakeClient
from warcoach.adapters.llm.heuristic import HeuristicClient
from warcoach.domain.frozen import JsonObject
from warcoach.domain.model.exchange import Completion, Prompt
from warcoach.domain.study.statistics import fixed_interval
from warcoach.games.rts import UNITS
from warcoach.ports.llm import LLMClient


class HarmfulClient:
    """Valid plans that are meant to lose: no gold, no soldiers, and the worst posture."""

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        assert prompt.observation is not None
        seen = prompt.observation
        roles = {code: UNITS[code].role for code in seen.options["priority"] if code in UNITS}
        outnumbered = seen.facts["army_food"] < seen.facts["enemy_food"] + 10
        plan = {
            "workers": {"gold": 2, "lumber": max(1, seen.totals["workers"] - 2)},
            "priority": [c for c, role in roles.items() if role in ("food", "barracks", "worker")],
            "posture": "attack" if outnumbered else "recover",
            "avoid": [c for c, role in roles.items() if role in ("melee", "ranged")][:2],
        }
        return Completion(json.dumps(plan))

    def close(self) -> None:
        pass


ARMS: dict[str, tuple[LLMClient | None, dict[str, bool]]] = {
    "heuristic": (HeuristicClient(), {}),
    "placebo": (FakeClient(), {}),
    "harmful": (HarmfulClient(), {}),
    "harmful, vetoes off": (HarmfulClient(), {"vetoes": False}),
    "placebo, vetoes off": (FakeClient(), {"vetoes": False}),
    "rules with full sight": (None, {"full_sight": True}),
    "heuristic, vetoes off": (HeuristicClient(), {"vetoes": False}),
}


def report(name: str, pairs: Sequence[tuple[JsonObject, JsonObject]]) -> None:
    """A draw counts as no win. Intervals are 95%."""
    wins = [(rules["result"] == "win", arm["result"] == "win") for rules, arm in pairs]
    alone, advised = (sum(column) for column in zip(*wins, strict=True))
    low, high = fixed_interval(Counter(float(arm - rules) for rules, arm in wins))
    gain = 100 * (advised - alone) / len(pairs)
    print(
        f"{name}: {rate(advised, len(pairs))}; rules alone {alone / len(pairs):.0%}; "
        f"gain {gain:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})",
        flush=True,
    )


def report_speed(rows: Sequence[JsonObject]) -> None:
    whole = sum(row["game_seconds"] for row in rows) / sum(row["cpu_seconds"] for row in rows)
    slowest = min(row["game_seconds"] / row["cpu_seconds"] for row in rows)
    print(f"  speed: {whole:.0f} times real time in all, and {slowest:.0f} in the slowest match")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=864, help="for the heuristic")
    parser.add_argument("--other-pairs", type=int, default=216, help="for each other arm")
    args = parser.parse_args()
    matches = Matches(args.results)
    for name, (llm, options) in ARMS.items():
        numbers = range(args.pairs if name == "heuristic" else args.other_pairs)
        setups = [nth_setup(n, "mixed") for n in numbers]
        advised = matches.play([nth_setup(n, "mixed", **options) for n in numbers], llm)
        pairs = list(zip(matches.play(setups), advised, strict=True))
        if pairs:
            report(name, pairs)
        if pairs and name == "heuristic":
            styles = [style_of(setup) for setup in setups]
            for style in sorted(set(styles)):
                against = [pair for pair, each in zip(pairs, styles, strict=True) if each == style]
                report(f"  against {style}", against)
            report_speed(advised)


if __name__ == "__main__":
    main()
