"""Coach real matches with a real model, and count the replies that are usable.

Fails unless 95% of the `chat` replies are usable, every other client gives some usable reply, and
every match replays identically.
"""

import argparse
import itertools
import os
import statistics
import sys
from pathlib import Path

import warcoach
from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.wiring import open_game
from warcoach.application.match.verify import verify
from warcoach.domain.replay.records import ReplyRecord

TARGET = 0.95


def replies_of(client: str, options: argparse.Namespace) -> list:
    """Play from seed 1 upwards until there are enough requests."""
    replies: list = []
    with warcoach.connect(client, base_url=options.base_url, model=options.model) as llm:
        for seed in itertools.count(1):
            if (missing := options.requests - len(replies)) <= 0:
                break
            result = warcoach.play(
                llm=llm,
                seed=seed,
                minutes=min(30, missing),
                timeout=options.timeout,
                out=options.out,
            )
            recording = warcoach.read_replay(result.replay)
            if (verdict := verify(recording, open_game, open_backend).verdict) != "identical":
                sys.exit(f"{result.replay}: the replay is {verdict}")
            if not result.status.ok:
                sys.exit(f"{client} gave no usable reply: {result.status.last_failure}")
            replies += recording.of_type(ReplyRecord)
    return replies


def report(client: str, records: list) -> float:
    usable = sum(record.plan is not None for record in records)
    answered = [record.reply for record in records if record.reply.completion]
    tokens = [
        statistics.mean(getattr(reply.completion, count) or 0 for reply in answered)
        for count in ("input_tokens", "output_tokens")
    ]
    print(
        f"{client}: {usable} of {len(records)} replies were usable, and "
        f"{sum(bool(record.corrections) for record in records)} needed a correction; "
        f"median {statistics.median(reply.seconds for reply in answered):.1f} s, "
        f"mean {tokens[0]:.0f} tokens in and {tokens[1]:.0f} out",
        flush=True,
    )
    return usable / len(records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    url = os.environ.get("WARCOACH_BASE_URL")
    parser.add_argument("--base-url", default=url, required=url is None)
    parser.add_argument("--model", default=os.environ.get("WARCOACH_MODEL"))
    parser.add_argument("--clients", nargs="+", default=["chat", "chatml"])
    parser.add_argument("--requests", type=int, default=40, help="for each client")
    parser.add_argument("--timeout", type=float, default=300.0)
    parser.add_argument("--out", type=Path, default=Path("warcoach-runs"))
    options = parser.parse_args()
    shares = {client: report(client, replies_of(client, options)) for client in options.clients}
    if shares.get("chat", 1.0) < TARGET:
        sys.exit(f"chat is below the target of {TARGET:.0%}")


if __name__ == "__main__":
    main()
