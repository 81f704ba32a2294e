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
from warcoach.adapters.llm.scripted import ScriptedClient
from warcoach.adapters.storage.probes import load_probes
from warcoach.application.probes import ProbeResult, run_probes
from warcoach.domain.advisor.probes import Probe
from warcoach.domain.advisor.prompt import Prompter
from warcoach.domain.frozen import digest
from warcoach.domain.model.exchange import Completion, Message, Prompt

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


def ask(llm, prompt_for: Arm, probe: Probe, timeout: float, log: Path | None) -> ProbeResult:
    """Unlike the response cache, the log keeps the seconds that each reply took."""
    key = digest([message.content for message in prompt_for(probe.observation).messages])
    lines = log.read_text(encoding="utf-8").splitlines() if log and log.exists() else []
    if kept := next((entry for entry in map(json.loads, lines) if entry["key"] == key), None):
        earlier = ScriptedClient([Completion(**kept["reply"])])
        (result,) = run_probes(earlier, prompt_for, CONTRACT, [probe])
        return attrs.evolve(result, seconds=kept["seconds"])
    (result,) = run_probes(llm, prompt_for, CONTRACT, [probe], timeout)
    if log and result.completion:
        reply = attrs.asdict(result.completion)
        entry = {"key": key, "probe": probe.name, "seconds": result.seconds, "reply": reply}
        with log.open("a", encoding="utf-8") as file:
            print(json.dumps(entry), file=file)
    return result


def share(passed: float, total: int) -> str:
    return f"{passed:.3g} of {total} ({passed / total:.0%})"


def summary(results: Sequence[ProbeResult]) -> Iterator[str]:
    yield share(sum(result.passed for result in results), len(results))
    replies = [result.completion for result in results if result.completion]
    if replies and all(reply.input_tokens and reply.output_tokens for reply in replies):
        yield f"{mean(reply.input_tokens for reply in replies):.0f} tokens in"
        yield f"{mean(reply.output_tokens for reply in replies):.0f} out"
    if seconds := [r.seconds for r in results if r.completion]:
        yield f"median {median(seconds):.1f} s, slowest {max(seconds):.1f} s"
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
    parser.add_argument("--log", type=Path, help="keeps one model's replies, so a run can resume")
    args = parser.parse_args()
    probes = [p for p in load_probes(args.probes).probes if args.race in (None, p.brief)]

    print("random answers:", share(random_score(probes), len(probes)))
    print("best constant answer:", share(best_constant(probes), len(probes)))
    if args.base_url is None and args.llm == "chat":
        return
    llm = warcoach.connect(args.llm, base_url=args.base_url, model=args.model)
    for arm in args.arms:
        results = []
        prompt_for = arms(probes)[arm]
        for probe in probes:
            results.append(ask(llm, prompt_for, probe, args.timeout, args.log))
            print(f"  {arm}, {probe.name}: {results[-1].why or 'right'}", flush=True)
        print(f"{arm}:", "; ".join(summary(results)))
    llm.close()


if __name__ == "__main__":
    main()
