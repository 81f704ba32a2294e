"""How often a model answers the Warcraft probes acceptably, beside answers that read nothing.

python benchmarks/probes.py --llm fake
python benchmarks/probes.py --llm chat --base-url http://127.0.0.1:8080/v1
"""

import argparse
from collections.abc import Sequence
from statistics import mean, median

import warcoach
from warcoach.adapters.storage.contracts import load_probes
from warcoach.application.doctor import ProbeResult, run_probes
from warcoach.domain.advisor.prompt import Prompter
from warcoach.domain.study.statistics import wilson


def share(passes: Sequence[bool]) -> str:
    low, high = wilson(sum(passes), len(passes), z=1.96)
    return f"{sum(passes)} of {len(passes)} ({low:.0%} to {high:.0%})"


def report(results: Sequence[ProbeResult]) -> None:
    print("usable:", share([result.plan is not None for result in results]))
    print("silent where it should be:", share([r.passed for r in results if r.probe.silent]))
    print("right in the others:", share([r.passed for r in results if not r.probe.silent]))
    replies = [r.completion for r in results if r.completion and r.completion.input_tokens]
    if replies:
        print(
            f"tokens: {mean(reply.input_tokens for reply in replies):.0f} in, "
            f"{mean(reply.output_tokens for reply in replies):.0f} out; "
            f"median {median(result.seconds for result in results):.1f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default="chat")
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--timeout", type=float, default=300)
    parser.add_argument("--probes", default="warcraft", help="another harvest, for tuning")
    args = parser.parse_args()
    found, results = load_probes(args.probes), []
    contract = warcoach.load_contract(found.contract)
    server = {"base_url": args.base_url, "model": args.model} if args.base_url else {}
    with warcoach.connect(args.llm, **server) as llm:
        prompt_for = Prompter(contract).prompt
        for result in run_probes(llm, prompt_for, contract, found.probes, args.timeout):
            results.append(result)
            print(f"  {result.probe.name}: {result.why or 'right'}", flush=True)
    report(results)


if __name__ == "__main__":
    main()
