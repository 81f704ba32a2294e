"""What one decision costs, beside bare httpx, instructor and pydantic-ai, on one loopback server.

    pip install instructor "pydantic-ai-slim[openai]"
    python benchmarks/overhead.py

Every client sends the same messages and a schema of the same plan, and gets the same reply.
The peers are handed finished messages; warcoach builds its view, prompt and schema each time.
The server is another process, so CPU time is the client's alone.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from typing import Literal

import attrs
import httpx
import instructor
import openai
import pydantic
import pydantic_ai
from gates import require
from pydantic_ai import messages as ai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from stub_server import PLAN, stub_server

import warcoach
from warcoach.adapters.llm import connect
from warcoach.adapters.storage.contracts import load_probes
from warcoach.domain.advisor.prompt import Prompter

CONTRACT = warcoach.load_contract("warcraft")
MOMENT = next(one for one in load_probes("warcraft").probes if one.brief == "human").observation
MOST_SHARES = {"decision": 0.6, "import": 0.5}


class Workers(pydantic.BaseModel):
    gold: int = pydantic.Field(ge=2, le=25)
    lumber: int = pydantic.Field(ge=1, le=20)


class Advice(pydantic.BaseModel):
    diagnosis: str
    workers: Workers
    priority: list[str] = pydantic.Field(max_length=4)
    posture: Literal["attack", "defend", "creep", "expand", "recover", "hold"]
    avoid: list[str] = pydantic.Field(max_length=2)


def messages_of(prompter):
    return [{"role": one.role, "content": one.content} for one in prompter.prompt(MOMENT).messages]


def with_warcoach(url, prompter):
    llm = connect("chat", base_url=url, model="stub")

    def decide():
        seen = warcoach.Observation(MOMENT.facts, MOMENT.options, MOMENT.totals, MOMENT.brief)
        reply = llm.complete(prompter.prompt(seen), timeout=8)
        return warcoach.read_plan(reply.text, CONTRACT, seen, reply.truncated).plan["posture"]

    return decide


def with_httpx(url, messages):
    client = httpx.Client(trust_env=False)
    schema = {"type": "json_schema", "json_schema": {"schema": Advice.model_json_schema()}}

    def decide():
        body = {"model": "stub", "messages": messages, "response_format": schema}
        reply = client.post(f"{url}/chat/completions", json=body).json()
        return json.loads(reply["choices"][0]["message"]["content"])["posture"]

    return decide


def with_instructor(url, messages):
    sdk = openai.OpenAI(base_url=url, api_key="none")
    client = instructor.from_openai(sdk, mode=instructor.Mode.JSON_SCHEMA)

    def decide():
        copies = [dict(message) for message in messages]  # It may edit them.
        return client.create(model="stub", messages=copies, response_model=Advice).posture

    return decide


def with_pydantic_ai(url, messages):
    model = OpenAIChatModel("stub", provider=OpenAIProvider(base_url=url, api_key="none"))
    system, *examples, view = (message["content"] for message in messages)
    output = pydantic_ai.NativeOutput(Advice)
    agent = pydantic_ai.Agent(model, output_type=output, instructions=system)
    history = [
        ai.ModelResponse([ai.TextPart(text)])
        if at % 2
        else ai.ModelRequest([ai.UserPromptPart(text)])
        for at, text in enumerate(examples)
    ]
    return lambda: agent.run_sync(view, message_history=history).output.posture


def time_decisions(url, prompter, rounds, calls):
    """Median milliseconds of CPU and of wall time. Rounds take turns, so drift hits all alike."""
    messages = messages_of(prompter)
    deciders = {
        "bare httpx": with_httpx(url, messages),
        "warcoach": with_warcoach(url, prompter),
        "instructor": with_instructor(url, messages),
        "pydantic-ai": with_pydantic_ai(url, messages),
    }
    samples = {name: [] for name in deciders}
    for _ in range(rounds + 1):
        for name, decide in deciders.items():
            cpu, wall = time.process_time(), time.perf_counter()
            for _ in range(calls):
                assert decide() == PLAN["posture"]
            samples[name].append((time.process_time() - cpu, time.perf_counter() - wall))
    return {
        name: [1000 * statistics.median(column) / calls for column in zip(*rows[1:], strict=True)]
        for name, rows in samples.items()
    }


def time_import(statement):
    code = f"import time; t = time.process_time(); {statement}; print(time.process_time() - t)"
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5)]
    return 1000 * statistics.median(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--calls", type=int, default=60)
    options = parser.parse_args()
    shares = []
    with stub_server() as url:
        # With the worked examples and without, since the peers pay for each message.
        for contract in (CONTRACT, attrs.evolve(CONTRACT, examples=())):
            prompter = Prompter(contract)
            decisions = time_decisions(url, prompter, options.rounds, options.calls)
            shares.append(decisions["warcoach"][0] / decisions["instructor"][0])
            print(f"{len(messages_of(prompter))} messages: {shares[-1]:.2f} of instructor's time")
            print(f"  {decisions['warcoach'][0] / decisions['bare httpx'][0]:.1f} times bare httpx")
            for name, (cpu, wall) in decisions.items():
                print(f"  {name:<12}{cpu:7.2f} ms CPU{wall:8.2f} ms wall")
    statements = ("from warcoach import Advisor", "import instructor, openai")
    ours, theirs = map(time_import, statements)
    print(f"{statements[0]}: {ours:.0f} ms CPU; {statements[1]}: {theirs:.0f} ms CPU")
    ratios = {"decision": max(shares), "import": ours / theirs}
    for name, ratio in ratios.items():
        print(f"{name}: {ratio:.2f} of instructor's")
    require({f"{name}: at most {most}": ratios[name] <= most for name, most in MOST_SHARES.items()})


if __name__ == "__main__":
    main()
