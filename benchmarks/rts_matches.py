"""What rts_advice.py and rts_balance.py share: timed matches, kept in a file to resume from."""

import argparse
import json
import logging
import time
from pathlib import Path

import attrs

from warcoach.adapters.games.rts import RtsGame
from warcoach.application.match import play
from warcoach.application.seats import Counsel
from warcoach.domain.frozen import JsonObject, digest
from warcoach.domain.game import Setup
from warcoach.domain.study.statistics import wilson
from warcoach.games.rts import MAP_NAMES, RACES
from warcoach.ports.llm import LLMClient

MATCHUPS = [(ours, theirs) for ours in RACES for theirs in RACES]
FIRST_SEED = 0  # the bot and the heuristic were tuned on seeds from 100,000 up


def nth_setup(n: int, opponent: str, **options: bool) -> Setup:
    """Any 144 in a row hold each matchup on each map against each mixed opponent once."""
    race, enemy_race = MATCHUPS[n % 16]
    return Setup(
        game="rts",
        seed=FIRST_SEED + n,
        side=n // 16 % 2,
        map=MAP_NAMES[n // 3 % 3],
        opponent=opponent,
        options={"race": race, "enemy_race": enemy_race, **options},
    )


class Matches:
    def __init__(self, file: Path | None) -> None:
        logging.disable(logging.WARNING)  # bad advisers are meant to be bad
        self._file = file
        lines = file.read_text(encoding="utf-8").splitlines() if file and file.exists() else []
        self._played = {row["key"]: row for row in map(json.loads, lines)}

    def play(self, setup: Setup, llm: LLMClient | None = None) -> JsonObject:
        key = digest([attrs.asdict(setup), type(llm).__name__])
        if key not in self._played:
            started = time.process_time()
            result = play(RtsGame(), setup, Counsel(llm=llm))
            self._played[key] = row = {
                "key": key,
                **attrs.asdict(result.outcome),
                "game_seconds": result.game_seconds,
                "cpu_seconds": time.process_time() - started,
            }
            if self._file:
                with self._file.open("a", encoding="utf-8") as file:
                    print(json.dumps(row), file=file)
        return self._played[key]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--results", type=Path, help="a file to resume from; delete it after a change to the code"
    )
    return parser


def rate(count: int, total: int) -> str:
    low, high = wilson(count, total, z=1.96)
    return f"{count}/{total} = {count / total:.0%} ({low:.0%} to {high:.0%})"
