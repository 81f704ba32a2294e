"""Simulated sweeps, whose true win rates are known."""

from warcoach import Setup
from warcoach.domain.llm.ref import ModelRef
from warcoach.domain.study.design import Arm, Study
from warcoach.domain.study.progress import StudyProgress
from warcoach.domain.study.records import GameRecord


def simulated_sweep(chance, rates, *, pairs, maps="x", shared_luck=0.0):
    """Strategy n wins at *rates[n]*. With *shared_luck*, games of one seed and side end alike."""
    off = ModelRef(name="off", llm="off")
    study = Study(
        kind="sweep",
        name="simulated",
        game_version="1",
        seed=0,
        pairs=pairs,
        arms=[Arm(name=str(n), advisor=off, strategy=str(n)) for n in range(len(rates))],
        setups=[Setup(game="toy", map=name, opponent="rush") for name in maps],
    )
    progress, luck = StudyProgress(study), [chance.random() for _ in range(2 * pairs)]
    for index in range(study.games):
        shared = luck[index // study.block_size * 2 + index % 2]
        roll = shared if chance.random() < shared_luck else chance.random()
        won = roll < rates[study.cell_of(index) // len(maps)]
        progress.add(GameRecord(index=index, result="win" if won else "loss"))
    return progress
