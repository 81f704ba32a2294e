"""How often a real model's turn is legal: games played with the schema, and a sample without.

Replies are cached, so a run that is stopped goes on where it was.
"""

import argparse
import json
from collections import Counter
from contextlib import closing
from itertools import count

import attrs

import warcoach
from warcoach.adapters.llm import connect
from warcoach.adapters.wiring import open_game
from warcoach.domain.policy.prompt import turn_prompt
from warcoach.domain.policy.validation import ActionReader

TIMEOUT = 500.0
STRATEGIES = ["", "headhunt", "hold", "berserk", "harry"]


def measure(llm: warcoach.LLMClient, name: str, turns: int, bare_every: int) -> None:
    game, tally = open_game(name), Counter[str]()
    maps = game.info.maps or [None]
    for seed in count(1):
        setup = warcoach.Setup(game=name, seed=seed, side=seed % 2, map=maps[seed % len(maps)])
        match = game.start(game.resolve(setup))
        assert isinstance(match, warcoach.TurnMatch)
        strategy = STRATEGIES[seed % len(STRATEGIES)] if name == "skirmish" else ""
        policy = warcoach.Policy(
            llm, match.rulebook, warcoach.load_strategy(strategy), timeout=TIMEOUT, sample=str(seed)
        )
        while match.outcome is None and tally["turns"] < turns:
            if match.awaits_actions:
                take_turn(llm, match, policy, tally, bare=tally["turns"] % bare_every == 0)
            else:
                match.advance()
        tally[match.outcome.result if match.outcome else "unfinished"] += 1
        print(json.dumps({"game": name, "games": seed, **tally}), flush=True)
        if tally["turns"] >= turns:
            break


def take_turn(
    llm: warcoach.LLMClient,
    match: warcoach.TurnMatch,
    policy: warcoach.Policy,
    tally: Counter[str],
    *,
    bare: bool,
) -> None:
    observation = match.observe()
    decision = policy.decide(observation)
    tally["refused by the engine"] += sum(r.refused for r in match.play(decision.actions).results)
    if not decision.attempts:
        return
    tally["turns"] += 1
    tally["requests"] += len(decision.attempts)
    tally["fallbacks"] += decision.source == "fallback"
    tally["valid at once"] += decision.source == "model" and len(decision.attempts) == 1
    tally.update(f"chose {action.kind}" for action in decision.actions)
    if bare:
        manual, turn = match.rulebook.manual, match.rulebook.turn(observation, policy.strategy)
        reply = llm.complete(attrs.evolve(turn_prompt(manual, turn), schema=None), timeout=TIMEOUT)
        read = ActionReader(manual).read(reply.text, turn, reply.truncated)
        tally["no schema: asked"] += 1
        tally[f"no schema: {read.code if isinstance(read, warcoach.Refusal) else 'valid'}"] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default="llama-cpp-python")
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model")
    parser.add_argument("--cache", required=True)
    parser.add_argument("--games", nargs="+", default=["skirmish", "openspiel:connect_four"])
    parser.add_argument("--turns", type=int, default=55, help="of each game")
    parser.add_argument("--bare-every", type=int, default=2, help="ask again with no schema")
    given = parser.parse_args()
    llm = connect(given.llm, base_url=given.base_url, model=given.model, cache=given.cache)
    assert llm is not None
    with closing(llm):
        for name in given.games:
            measure(llm, name, given.turns, given.bare_every)


if __name__ == "__main__":
    main()
