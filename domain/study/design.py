"""What a study plays: every arm on every ground, from both sides, once for each seed."""

from collections.abc import Sequence
from typing import Literal

import attrs

from ..errors import SetupError
from ..game import Setup
from ..model.options import ModelOptions
from ..model.ref import PLACEBO, ModelRef
from ..structuring import stored_as

MAX_GAMES = 2_000_000
MAX_CELLS = 2_000


@attrs.frozen(kw_only=True)
class Arm:
    """One way to play. *strategy* is the name of the one in *model_options*."""

    name: str
    advisor: ModelRef = stored_as("adviser")
    strategy: str = "none"
    model_options: ModelOptions = stored_as("coaching", ModelOptions())


@attrs.frozen
class Question:
    """How much better the arm at index *arm* does than the one at *baseline*."""

    kind: Literal["main", "placebo", "field", "latency"]
    arm: int
    baseline: int


@attrs.frozen(kw_only=True)
class Study:
    """*grounds* are resolved setups. A comparison has one, and its first question is the main one.

    A block holds all the games of one seed. Games are numbered block by block, so a study that
    stops early has played every cell about as often. *pairs* is the number of blocks.
    """

    kind: Literal["compare", "sweep"]
    name: str
    game_version: str
    seed: int
    pairs: int
    arms: Sequence[Arm]
    grounds: Sequence[Setup]
    questions: Sequence[Question] = ()
    margin: float = 0.1
    measure: Literal["result", "lead"] = "result"

    def __attrs_post_init__(self) -> None:
        check_size(self.cells, self.pairs)
        if not 0 < self.margin < 1:
            raise SetupError(
                f"margin must be above 0 and below 1, as in 0.1 for 10 points, not {self.margin:g}"
            )
        arms = range(len(self.arms))
        if (self.kind == "compare") != bool(self.questions) or not all(
            question.arm in arms and question.baseline in arms for question in self.questions
        ):
            raise SetupError("a comparison needs questions about its arms, and a sweep has none")

    @property
    def game(self) -> str:
        return self.grounds[0].game

    @property
    def cells(self) -> int:
        return len(self.arms) * len(self.grounds)

    @property
    def block_size(self) -> int:
        return 2 * self.cells

    @property
    def games(self) -> int:
        return self.pairs * self.block_size

    @property
    def advisors(self) -> Sequence[ModelRef]:
        return list(dict.fromkeys(arm.advisor for arm in self.arms))

    def cell_of(self, index: int) -> int:
        return index % self.block_size // 2

    def cell(self, cell: int) -> tuple[Arm, Setup]:
        arm, ground = divmod(cell, len(self.grounds))
        return self.arms[arm], self.grounds[ground]

    def seed_of(self, index: int) -> int:
        """Studies with neighbouring seeds share no game."""
        return spread_seed(self.seed, index // self.block_size)

    def match(self, index: int) -> tuple[Setup, ModelOptions]:
        arm, ground = self.cell(self.cell_of(index))
        seed, side = self.seed_of(index), index % 2
        # Arms that share a model share its luck. The placebo has its own.
        sample = f"{PLACEBO}/" * (arm.advisor.name == PLACEBO) + f"{seed}/{side}"
        return attrs.evolve(ground, seed=seed, side=side), attrs.evolve(
            arm.model_options, sample=sample
        )


def spread_seed(seed: int, number: int) -> int:
    return (seed * 1_000_000 + number) % 2**31


def check_size(cells: int, pairs: int) -> None:
    if pairs < 1:
        raise SetupError(f"pairs must be 1 or more, not {pairs}")
    if not 1 <= cells <= MAX_CELLS:
        raise SetupError(f"a study has from 1 to {MAX_CELLS:,} cells, and this one has {cells:,}")
    if 2 * cells * pairs > MAX_GAMES:
        raise SetupError(f"a study has at most {MAX_GAMES:,} games; lower pairs")
