"""What a study plays: every arm in every setup, from each side, once for each seed.

`what_changed` says whether a stored study and a new one are the same experiment.
"""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

import attrs

from ..draws import drawn
from ..errors import SetupError
from ..frozen import Json, JsonObject, freeze, freeze_object
from ..game import Setup
from ..llm.options import ModelOptions
from ..llm.ref import PLACEBO, ModelRef
from ..structuring import stored_as, unstructure
from ..text import one_line, quote, shorten
from .records import GameRecord, Measure

MAX_GAMES = 2_000_000
MAX_CELLS = 2_000
_APART = 100_000  # More seeds than a search or a test plays.
# The options by which a game takes a file for each player, and the name of its own bot.
BOT, ENEMY_BOT, BUILT_IN_BOT = "bot", "enemy_bot", "built-in"
CONSTANT = "constant"  # the option with other values for the constants of the first
# How the name of a game starts if a user's function plays it, bot and all.
FUNCTION = "function-"
# The name of a fingerprint, which a study has if the heuristic plays in it.
PLAYBOOK_PACE = "how often a playbook observes the game"


@attrs.frozen(kw_only=True)
class Arm:
    """One way to play.

    Args:
        strategy: The name of the one in *model_options*.
        contract: The same for the contract, if arms differ in it.
        bot: The name of its bot, if arms differ in it.
        options, files: What that bot adds to each of the study's setups.
    """

    name: str
    advisor: ModelRef = stored_as("adviser")
    strategy: str = "none"
    model_options: ModelOptions = stored_as("coaching", ModelOptions())
    contract: str | None = None
    bot: str | None = None
    options: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    files: JsonObject = attrs.field(factory=dict, converter=freeze_object)

    def playing(self, setup: Setup) -> Setup:
        """*setup*, with this arm's bot in it."""
        if not (self.options or self.files):
            return setup
        options, files = {**setup.options, **self.options}, {**setup.files, **self.files}
        return attrs.evolve(setup, options=options, files=files)


@attrs.frozen
class Question:
    """One thing that a comparison asks: how much better *arm* does than *baseline*, by index."""

    kind: Literal["main", "placebo", "field", "latency"]
    arm: int
    baseline: int


@attrs.frozen(kw_only=True)
class Study:
    """The design of a comparison or a sweep.

    A cell is one arm in one of the resolved *setups*. A comparison has one setup, and its first
    question is the main one. A block holds all the games of one seed, and *pairs* is the number of
    blocks. No verdict stops it before *min_pairs*. Games are numbered block by block, so a study
    that stops early has played every cell about as often. *fingerprints* has a digest, by name, of
    each thing outside the design that decides how games go: code, contracts, prompts and models. In
    a comparison with a *mix* of opponents, they take turns, block by block, in place of the
    setup's. *draws* has the choices for whatever a setup leaves "random", and *levels* the game's
    ladder of opponents. *sides* and *repeats* are as in its `GameInfo`.
    """

    kind: Literal["compare", "sweep"]
    name: str
    game_version: str
    seed: int
    pairs: int
    arms: Sequence[Arm]
    setups: Sequence[Setup] = stored_as("grounds")
    questions: Sequence[Question] = ()
    min_pairs: int = 0
    margin: float = 0.1
    measure: Measure = "result"
    mix: Sequence[str] = ()
    draws: Mapping[str, Sequence[str]] = attrs.field(factory=dict, converter=freeze_object)
    levels: Sequence[str] = ()
    sides: int = attrs.field(default=2, validator=attrs.validators.in_((1, 2)))
    repeats: bool = True
    fingerprints: Mapping[str, str] = attrs.field(factory=dict, hash=False)

    def __attrs_post_init__(self) -> None:
        check_size(self.cells, self.pairs)
        if self.min_pairs < 0:
            raise SetupError(f"min-pairs must be 0 or more, not {self.min_pairs}")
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
        return self.setups[0].game

    @property
    def cells(self) -> int:
        return len(self.arms) * len(self.setups)

    @property
    def block_size(self) -> int:
        return self.sides * self.cells

    @property
    def games(self) -> int:
        return self.pairs * self.block_size

    @property
    def advisors(self) -> Sequence[ModelRef]:
        return list(dict.fromkeys(arm.advisor for arm in self.arms))

    @property
    def checked_games(self) -> Sequence[int]:
        """Those that are played again, to see that matches repeat: the first of each bot."""
        firsts = {arm.bot: at for at, arm in reversed(list(enumerate(self.arms)))}.values()
        return sorted(at * len(self.setups) * self.sides for at in firsts) if self.repeats else ()

    def cell_of(self, index: int) -> int:
        return index % self.block_size // self.sides

    def arm_of(self, index: int) -> Arm:
        return self.arms[self.cell_of(index) // len(self.setups)]

    def side_of(self, index: int) -> int:
        return index % self.sides

    def games_of(self, cell: int) -> range:
        """The cell's places within a block, side 0 first."""
        return range(self.sides * cell, self.sides * (cell + 1))

    def cell(self, cell: int) -> tuple[Arm, Setup]:
        arm, setup = divmod(cell, len(self.setups))
        return self.arms[arm], self.arms[arm].playing(self.setups[setup])

    def cell_name(self, cell: int) -> str:
        arm, setup = self.cell(cell)
        if len(self.setups) == 1:
            return arm.name
        where = ", ".join(filter(None, (setup.map, setup.deployment, setup.opponent)))
        return f"{arm.name} ({where})"

    def seed_of(self, index: int) -> int:
        """Studies with neighbouring seeds share no game."""
        return spread_seed(self.seed, index // self.block_size)

    def match(self, index: int) -> tuple[Setup, ModelOptions]:
        arm, setup = self.cell(self.cell_of(index))
        seed, side = self.seed_of(index), self.side_of(index)
        # Arms that share a model share its luck. The placebo has its own.
        sample = f"{PLACEBO}/" * (arm.advisor.name == PLACEBO) + f"{seed}/{side}"
        setup = self.in_block(attrs.evolve(setup, side=side), index // self.block_size)
        return setup, attrs.evolve(arm.model_options, sample=sample)

    def in_block(self, setup: Setup, block: int) -> Setup:
        """*setup* with the seed, the opponent and the draws of that block."""
        opponent = self.mix[block % len(self.mix)] if self.mix else setup.opponent
        seed = spread_seed(self.seed, block)
        return drawn(attrs.evolve(setup, seed=seed, opponent=opponent), self.draws)


def constants_label(options: JsonObject) -> str:
    """As in " with WAVE=8, RADIUS=900", to follow a bot's name. It is empty for one as written."""
    values = ", ".join(f"{name}={value}" for name, value in options.get(CONSTANT, {}).items())
    return values and f" with {values}"


def strategy_label(written: str) -> str:
    """A short name for a strategy that was given as a name, a file or a sentence."""
    return shorten(one_line(written).strip().removesuffix(".toml"), 40) or "none"


def spread_seed(seed: int, number: int) -> int:
    return (seed * 1_000_000 + number) % 2**31


def unused_seed(wish: int, used: Collection[int]) -> int:
    """A study's seed, from *wish* on, whose games are far from the matches of the seeds *used*."""
    return next(
        seed
        for seed in itertools.count(wish % 2**31)
        if all(_APART < (spread_seed(seed, 0) - one) % 2**31 < 2**31 - _APART for one in used)
    )


def check_size(cells: int, pairs: int) -> None:
    if pairs < 1:
        raise SetupError(f"pairs must be 1 or more, not {pairs}")
    if not 1 <= cells <= MAX_CELLS:
        raise SetupError(f"a study has from 1 to {MAX_CELLS:,} cells, and this one has {cells:,}")
    if 2 * cells * pairs > MAX_GAMES:
        raise SetupError(f"a study has at most {MAX_GAMES:,} games; lower pairs")


def what_changed(was: Study, study: Study, games: Iterable[GameRecord]) -> str | None:
    """The first thing that keeps *study* from going on with the *games* of *was*, if any."""
    had_playbook = any(arm.advisor.llm == "heuristic" for arm in was.arms)
    if had_playbook and PLAYBOOK_PACE in study.fingerprints.keys() - was.fingerprints.keys():
        return (
            "the release that began it gave a playbook a model's delay, and this one plays it at "
            "once, so its games may have changed"
        )
    # The most pairs that a comparison may play is a cap, like its budget.
    pairs = study.pairs if study.kind == was.kind == "compare" else was.pairs
    arms = list(was.arms)
    # More time would have changed no game in which every request was answered.
    if not any(game.usage.unanswered for game in games):
        for at, (old, new) in enumerate(zip(was.arms, study.arms, strict=False)):
            longer = max(old.model_options.timeout, new.model_options.timeout)
            options = attrs.evolve(old.model_options, timeout=longer)
            arms[at] = attrs.evolve(old, model_options=options)
    same = attrs.evolve(
        was,
        name=study.name,
        pairs=pairs,
        min_pairs=study.min_pairs,
        arms=arms,
        levels=study.levels,
        fingerprints=study.fingerprints,
    )
    if change := _edited_file(was, study) or _first_change(
        freeze(unstructure(same)), freeze(unstructure(study)), ""
    ):
        return change
    before, now = was.fingerprints, study.fingerprints
    changed = [name for name in {**before, **now} if before.get(name) != now.get(name)]
    if changed and not before:
        return f"the release that began it kept no record of {changed[0]}, which may have changed"
    if changed:
        return f"{' and '.join(changed[:3])} {'have' if changed[1:] else 'has'} changed"
    return None


def _edited_file(was: Study, now: Study) -> str | None:
    """A bot or a contract that has the same name as before, and other content."""
    for cell in range(now.cells if was.cells == now.cells else 0):
        (old_arm, old_setup), (arm, setup) = was.cell(cell), now.cell(cell)
        before, after = (freeze(unstructure(one.model_options)) for one in (old_arm, arm))
        if (
            arm.contract
            and arm.contract == old_arm.contract
            and before["contract"] != after["contract"]
        ):
            return f"the contract {arm.contract} has changed"
        for role, file in setup.files.items():
            old = old_setup.files.get(role)
            if not (isinstance(old, dict) and isinstance(file, dict)):
                continue
            if old.get("path") == file.get("path") and old.get("sha256") != file.get("sha256"):
                return f"the {role} {file.get('source')} has changed"
    return None


def _first_change(was: Json, now: Json, path: str) -> str | None:
    parts: Sequence[tuple[str, Json, Json]]
    if was == now:
        return None
    if isinstance(was, dict) and isinstance(now, dict):
        parts = [(f"{path}.{key}", was.get(key), now.get(key)) for key in {**was, **now}]
    elif isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now):
            return f"it has {len(was)} {path[1:]}, and this one has {len(now)}"
        parts = [(f"{path}[{at + 1}]", was[at], now[at]) for at in range(len(was))]
    else:
        return f"{path[1:]} is {quote(was)} there, and {quote(now)} here"
    return next(filter(None, (_first_change(old, new, at) for at, old, new in parts)), None)
