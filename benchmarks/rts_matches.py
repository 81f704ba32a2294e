"""What rts_advice.py and rts_balance.py share: timed matches, kept in a file to resume from."""

import argparse
import json
import logging
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import attrs

from warcoach import connect, load_contract
from warcoach.adapters.games.rts import RtsGame
from warcoach.application.match.run import play
from warcoach.domain.frozen import JsonObject, digest
from warcoach.domain.game import Setup
from warcoach.domain.llm.options import ModelOptions
from warcoach.domain.study.statistics import wilson
from warcoach.games.rts import MAP_NAMES, RACES

MATCHUPS = [(ours, theirs) for ours in RACES for theirs in RACES]


def nth_setup(n: int, opponent: str, first_seed: int = 3000, **options: bool) -> Setup:
    """Any 144 in a row hold each matchup on each map against each mixed opponent once."""
    race, enemy_race = MATCHUPS[n % 16]
    return Setup(
        game="rts",
        seed=first_seed + n,
        side=n // 16 % 2,
        map=MAP_NAMES[n // 3 % 3],
        opponent=opponent,
        options={"race": race, "enemy_race": enemy_race, **options},
    )


def timed_match(setup: Setup, llm: str, contract: str | None) -> JsonObject:
    logging.disable(logging.WARNING)  # bad advisors are meant to be bad
    started = time.process_time()
    options = ModelOptions(
        llm=llm, sample=f"{setup.seed}/{setup.side}", contract=contract and load_contract(contract)
    )
    result = play(RtsGame(), setup, connect(llm), options)
    return {
        **attrs.asdict(result.outcome),
        "game_seconds": result.game_seconds,
        "cpu_seconds": time.process_time() - started,
    }


class Matches:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        lines = file.read_text(encoding="utf-8").splitlines() if file and file.exists() else []
        self._played = {row["key"]: row for row in map(json.loads, lines)}

    def play(
        self, setups: Sequence[Setup], llm: str = "off", contract: str | None = None
    ) -> list[JsonObject]:
        """On every core, with each match on one."""
        keys = [digest([attrs.asdict(setup), llm, contract]) for setup in setups]
        new = {
            key: setup for key, setup in zip(keys, setups, strict=True) if key not in self._played
        }
        with ProcessPoolExecutor() as pool:
            rows = pool.map(timed_match, new.values(), repeat(llm), repeat(contract))
            for key, row in zip(new, rows, strict=True):
                self._played[key] = row
                if self._file:
                    with self._file.open("a", encoding="utf-8") as file:
                        print(json.dumps({"key": key, **row}), file=file)
        return [self._played[key] for key in keys]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--results", type=Path, help="a file to resume from; delete it after a change to the code"
    )
    return parser


def rate(count: int, total: int) -> str:
    low, high = wilson(count, total, z=1.96)
    return f"{count}/{total} = {count / total:.0%} ({low:.0%} to {high:.0%})"
