"""Coach real matches with a real model, and count the replies that are whole plans.

Fails unless 95% of the `chat` requests give workers, priority and posture, every other client
gives some plan, and every match replays identically.
"""

import argparse
import itertools
import os
import statistics
import sys
from contextlib import closing
from pathlib import Path

import warcoach
from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.storage.replay_file import read_replay
from warcoach.adapters.wiring import open_game
from warcoach.application.match.run import play
from warcoach.application.match.verify import verify
from warcoach.domain.model.options import ModelOptions
from warcoach.domain.replay.records import ReplyRecord

NEEDED = ("workers", "priority", "posture")
TARGET = 0.95


def replies_of(client: str, options: argparse.Namespace) -> list:
    """Play from seed 1 upwards until there are enough requests."""
    replies: list = []
    model_options = ModelOptions(llm=client, model=options.model, timeout=options.timeout)
    with closing(warcoach.connect(client, base_url=options.base_url, model=options.model)) as llm:
        for seed in itertools.count(1):
            missing = options.requests - len(replies)
            if missing <= 0:
                break
            setup = warcoach.Setup(game="rts", seed=seed, minutes=min(30, missing / 3))
            with warcoach.JsonlSink.in_folder(options.out, f"{client}-seed{seed}") as sink:
                result = play(open_game("rts"), setup, llm, model_options, sink)
            recording = read_replay(sink.path)
            if (verdict := verify(recording, open_game, open_backend).verdict) != "identical":
                sys.exit(f"{sink.path}: the replay is {verdict}")
            if not result.status.ok:
                sys.exit(f"{client} gave no plan at all: {result.status.last_failure}")
            replies += recording.of_type(ReplyRecord)
    return replies


def report(client: str, records: list) -> float:
    whole = sum(all((record.plan or {}).get(name) for name in NEEDED) for record in records)
    answered = [record.reply for record in records if record.reply.completion]
    tokens = [
        statistics.mean(getattr(reply.completion, count) or 0 for reply in answered)
        for count in ("input_tokens", "output_tokens")
    ]
    print(
        f"{client}: {whole} of {len(records)} requests gave {', '.join(NEEDED)}; "
        f"{sum(bool(record.plan) for record in records)} gave some plan, "
        f"{sum(bool(record.corrections) for record in records)} needed a correction; "
        f"median {statistics.median(reply.seconds for reply in answered):.1f} s, "
        f"mean {tokens[0]:.0f} tokens in and {tokens[1]:.0f} out",
        flush=True,
    )
    return whole / len(records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    url = os.environ.get("WARCOACH_BASE_URL")
    parser.add_argument("--base-url", default=url, required=url is None)
    parser.add_argument("--model", default=os.environ.get("WARCOACH_MODEL"))
    parser.add_argument("--clients", nargs="+", default=["chat", "chatml"])
    parser.add_argument("--requests", type=int, default=40, help="for each client")
    parser.add_argument("--timeout", type=float, default=180.0)
    parser.add_argument("--out", type=Path, default=Path("warcoach-runs"))
    options = parser.parse_args()
    shares = {client: report(client, replies_of(client, options)) for client in options.clients}
    if shares.get("chat", 1.0) < TARGET:
        sys.exit(f"chat is below the target of {TARGET:.0%}")


if __name__ == "__main__":
    main()
