"""CPU time of whole RTS matches here and in another checkout, and whether their hashes agree.

python benchmarks/rts_speed.py ../older/warcoach

Each checkout plays in a process of its own. They take turns, so that load falls on both alike.
A match is timed from loading the bot to its last hash, with the advisor's work. With --replay
it is the whole of `warcoach play`, which also records. Imports are never timed.
"""

import argparse
import io
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import warcoach
from warcoach.adapters import cli
from warcoach.adapters.games.rts import RtsGame

HERE = Path(__file__).resolve().parents[1]
RACES = ("human", "orc", "undead", "nightelf")
MAPS = ("crossing", "highlands", "marsh")
OPPONENTS = ("rules", "rush", "expand", "tech", "mixed")

Json = dict[str, Any]


def nth_setup(n: int, first_seed: int, bot: str | None) -> Json:
    """Any 16 in a row hold every matchup, map and opponent."""
    options = {"race": RACES[n % 4], "enemy_race": RACES[n // 4 % 4]}
    return {
        "seed": first_seed + n,
        "side": n // 2 % 2,
        "map": MAPS[n % 3],
        "opponent": OPPONENTS[n % 5],
        "options": options | ({"bot": bot} if bot else {}),
    }


def play_unrecorded(setup: Json, llm: str) -> Json:
    match = RtsGame().start(warcoach.Setup(game="rts", **setup))
    assert match.contract is not None, "the bot must take advice"
    client = None if llm == "off" else warcoach.connect(llm)
    with warcoach.Advisor(client, match.contract, latency=2.0) as advisor:
        while match.outcome is None:
            for verdict in match.step(advisor.tick(match.game_seconds, match.observe)).verdicts:
                advisor.judge(verdict)
    return {"game_seconds": match.game_seconds, "state_hash": match.state_hash()}


def play_recorded(setup: Json, llm: str) -> Json:
    flags = {"llm": llm, **setup.pop("options"), **setup}
    sys.argv[1:] = ["play", "--json", *(f"--{k.replace('_', '-')}={v}" for k, v in flags.items())]
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), suppress(SystemExit):
        cli.main()
    if not out.getvalue():
        sys.exit(err.getvalue())
    result: Json = json.loads(out.getvalue().splitlines()[-1])
    return result


def serve() -> None:
    """Play a match for each line of input, with whichever warcoach is on the path."""
    logging.disable(logging.WARNING)
    for line in sys.stdin:
        setup, llm, replay = json.loads(line)
        started = time.process_time()
        result = (play_recorded if replay else play_unrecorded)(setup, llm)
        print(json.dumps(result | {"cpu": time.process_time() - started}), flush=True)


@contextmanager
def player(checkout: Path) -> Iterator[subprocess.Popen[str]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, str(Path(__file__).resolve()), "--serve"],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(checkout.parent)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        yield process


def ask(process: subprocess.Popen[str], setup: Json, args: argparse.Namespace) -> Json:
    assert process.stdin and process.stdout
    print(json.dumps([setup, args.llm, args.replay]), file=process.stdin, flush=True)
    answer = process.stdout.readline()
    if not answer:
        sys.exit(f"This match failed: {setup}")
    result: Json = json.loads(answer)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="another checkout, in a folder named warcoach")
    parser.add_argument("--matches", type=int, default=32)
    parser.add_argument("--seed", type=int, default=90_000, help="the first match's")
    parser.add_argument("--llm", default="heuristic", choices=["heuristic", "fake", "off"])
    parser.add_argument(
        "--bot", default="examples/coached_bot.py", help="a file in the peer, or `reference`"
    )
    parser.add_argument("--replay", action="store_true", help="time all of `warcoach play`")
    args = parser.parse_args()
    peer = args.peer.resolve()
    for checkout in (peer, HERE):
        if checkout.name != "warcoach" or not (checkout / "__init__.py").is_file():
            parser.error(f"{checkout} is not a checkout in a folder named warcoach")
    bot = None if args.bot == "reference" else str(peer / args.bot)

    cpu, agreed, minutes = {"peer": 0.0, "here": 0.0}, 0, 0.0
    with player(peer) as theirs, player(HERE) as ours:
        turns = [("peer", theirs), ("here", ours)]
        for _, process in turns:
            ask(process, nth_setup(0, args.seed, bot) | {"minutes": 0.1}, args)  # for late imports
        for n in range(args.matches):
            setup = nth_setup(n, args.seed, bot)
            turns.reverse()
            results = {name: ask(process, setup, args) for name, process in turns}
            for name, result in results.items():
                cpu[name] += result["cpu"]
            minutes += results["peer"]["game_seconds"] / 60
            if results["peer"]["state_hash"] == results["here"]["state_hash"]:
                agreed += 1
            else:
                print(f"Hashes differ: {setup}")
    print(f"{args.matches} matches, {minutes:.0f} game minutes in all")
    print(f"CPU seconds: peer {cpu['peer']:.2f}, here {cpu['here']:.2f}")
    print(f"{cpu['peer'] / cpu['here']:.2f} times as fast; hashes agree in {agreed} matches")
    sys.exit(agreed != args.matches)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
