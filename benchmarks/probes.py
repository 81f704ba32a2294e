"""How often a model answers the Warcraft probes acceptably, beside answers that read nothing.

    python benchmarks/probes.py                                      # the baselines alone
    python benchmarks/probes.py --base-url http://127.0.0.1:8080/v1  # and a model

The arms: `view` is the shipped prompt. `raw` has the same reply format, race brief and schema,
but the state as JSON and no examples. `no-alerts` is `view` with its line of alerts left out.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from statistics import mean, median

import attrs

import warcoach
from warcoach.adapters.storage.probes import load_probes
from warcoach.application.probes import ProbeResult, run_probes
from warcoach.domain.exchange import Message, Prompt
from warcoach.domain.probes import Probe
from warcoach.domain.prompt import Prompter

CONTRACT = warcoach.load_contract("warcraft")
POSTURES = CONTRACT.fields["posture"].options
Arm = Callable[[warcoach.Observation], Prompt]


def arms(probes: Sequence[Probe]) -> dict[str, Arm]:
    task = CONTRACT.instructions.splitlines()[0]
    bare = Prompter(attrs.evolve(CONTRACT, instructions=task, examples=()))
    states = {probe.observation: probe.raw for probe in probes}

    def raw(observation: warcoach.Observation) -> Prompt:
        prompt = bare.prompt(observation)
        state = Message("user", states[observation])
        return attrs.evolve(prompt, messages=(*prompt.messages[:-1], state))

    def silenced(seen):
        return attrs.evolve(seen, facts={k: v for k, v in seen.facts.items() if k != "alerts"})

    instructions = CONTRACT.instructions.replace("Deal with the first alert first. ", "")
    examples = [silenced(example) for example in CONTRACT.examples]
    quiet = Prompter(attrs.evolve(CONTRACT, instructions=instructions, examples=examples))
    return {
        "view": Prompter(CONTRACT).prompt,
        "raw": raw,
        "no-alerts": lambda observation: quiet.prompt(silenced(observation)),
    }


def passes(probe: Probe, gold: int, lumber: int, first: str, posture: str) -> bool:
    answer = {"workers": {"gold": gold, "lumber": lumber}, "priority": [first], "posture": posture}
    return not probe.fault(warcoach.clamp(answer, CONTRACT, probe.observation).plan)


def best_constant(probes: Sequence[Probe]) -> int:
    """The score of the best fixed answer for each race, chosen with hindsight."""
    score = 0
    for _, same_race in groupby(probes, lambda probe: probe.brief):
        group = list(same_race)
        codes = {code for probe in group for code in probe.accept.get("priority", ())} or {""}
        answers = product((3, 5), range(1, 8), codes, POSTURES)
        score += max(sum(passes(probe, *answer) for probe in group) for answer in answers)
    return score


def random_score(probes: Sequence[Probe], draws: int = 300) -> float:
    """The expected score of answers drawn evenly from what the schema allows."""
    rng = random.Random(0)

    def draw(probe: Probe) -> bool:
        total = probe.totals["workers"]
        split = rng.randint(2, min(25, total - 1)), rng.randint(1, min(20, total - 2))
        return passes(probe, *split, rng.choice(probe.options["priority"]), rng.choice(POSTURES))

    return sum(draw(probe) for probe in probes for _ in range(draws)) / draws


def share(passed: float, total: int) -> str:
    return f"{passed:.3g} of {total} ({passed / total:.0%})"


def summary(results: Sequence[ProbeResult]) -> Iterator[str]:
    yield share(sum(result.passed for result in results), len(results))
    replies = [result.completion for result in results if result.completion]
    if replies and all(reply.input_tokens and reply.output_tokens for reply in replies):
        yield f"{mean(reply.input_tokens for reply in replies):.0f} tokens in"
        yield f"{mean(reply.output_tokens for reply in replies):.0f} out"
    if fresh := [r.seconds for r in results if r.completion and not r.completion.cached]:
        yield f"median {median(fresh):.1f} s, slowest {max(fresh):.1f} s"
    if missed := Counter(result.probe.kind for result in results if not result.passed):
        yield f"missed {dict(missed)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default="chat")
    parser.add_argument("--base-url")
    parser.add_argument("--model", default="local")
    parser.add_argument("--timeout", type=float, default=300)
    parser.add_argument("--arms", nargs="+", default=["view", "raw"], choices=list(arms(())))
    parser.add_argument("--probes", default="warcraft", help="another harvest, for tuning")
    parser.add_argument("--race", help="only this race's probes")
    parser.add_argument("--log", type=Path, help="append each reply to this JSONL file")
    args = parser.parse_args()
    probes = [p for p in load_probes(args.probes).probes if args.race in (None, p.brief)]

    print("random answers:", share(random_score(probes), len(probes)))
    print("best constant answer:", share(best_constant(probes), len(probes)))
    if args.base_url is None and args.llm == "chat":
        return
    llm = warcoach.connect(args.llm, base_url=args.base_url, model=args.model)
    for arm in args.arms:
        results = []
        for result in run_probes(llm, arms(probes)[arm], CONTRACT, probes, args.timeout):
            results.append(result)
            print(f"  {arm}, {result.probe.name}: {result.why or 'right'}", flush=True)
            if args.log:
                with args.log.open("a", encoding="utf-8") as log:
                    reply = result.completion and attrs.asdict(result.completion)
                    entry = {"arm": arm, "probe": result.probe.name, "why": result.why}
                    print(
                        json.dumps({**entry, "seconds": result.seconds, "reply": reply}), file=log
                    )
        print(f"{arm}:", "; ".join(summary(results)))
    llm.close()


if __name__ == "__main__":
    main()
