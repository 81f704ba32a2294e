"""`warcoach.review`"""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import attrs

from ...application.match import review as use_case
from ...application.study.loop import Loop
from ...domain.errors import SetupError, unknown_name
from ...domain.llm.budget import Budget
from ...domain.review.match import Review
from ...domain.review.study import StudyReview, review_games
from ...ports.game import GameFacade
from ...ports.runner import WorkerContext
from ..arena.backends import open_backend
from ..flags import FilePath, flag, options, public
from ..llm import LocalLedger
from ..settings import StoredGames
from ..storage.paths import user_path
from ..storage.replay_file import players_in, read_replay
from ..storage.results import STUDY_FILE, Results
from ..wiring import stored_games
from ..workers.local import MAX_WORKERS
from .studies import StudyOptions

_OWN_GAME = "the caller's game"
_UNKNOWN = Review(result=None, game_seconds=0)


@options("Review")
class _Arguments:
    path: FilePath = flag(
        "A replay, or a folder: a study, a ladder or any replays.",
        "PATH",
        is_argument=True,
        kw_only=False,
    )
    game: GameFacade | None = attrs.field(default=None, kw_only=False)


@options("Review")
class ReviewOptions(StoredGames, _Arguments):
    player: str | None = flag(
        "Only this arm of a study, or this bot in the Arena.", "NAME", default=None
    )
    workers: int | None = flag(
        "Processes that play replays again. Default: one a core.",
        default=None,
        within=(1, MAX_WORKERS),
    )


@public(ReviewOptions)
def review(given: ReviewOptions) -> Review | StudyReview:
    """Why a match, or the matches in a folder, went as they did. It needs no model.

    Give your own `game`, if the replays are of one. A replay alone never loads code.
    """
    path, game = user_path(given.path), given.game
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where it may not look
        return _review_folder(path, given)
    recording = read_replay(given.path)
    bots = [*recording.header.arena.bots] if recording.header.arena else []
    slot = bots.index(_known(given.player, Counter(bots))) if given.player else 0
    open_game = (lambda _: game) if game else stored_games(given)
    found = use_case.review(recording, open_game, open_backend, slot)
    return attrs.evolve(found, replay=str(given.path))


@attrs.frozen
class _PlayAgain:
    """A task: review a replay. What is *known* of the game stands in if that cannot be done."""

    known: Review
    slot: int
    allow_game: str | None

    def __call__(self, context: WorkerContext) -> Review:
        def open_game(name: str) -> GameFacade:
            if self.allow_game == _OWN_GAME:
                return context.game(_OWN_GAME)
            return stored_games(StoredGames(allow_game=self.allow_game))(name)

        known, path = self.known, str(self.known.replay)
        try:
            found = use_case.review(read_replay(path), open_game, open_backend, self.slot)
        except SetupError as error:
            return attrs.evolve(known, caveat=str(error).removeprefix(f"{path}: "))
        return attrs.evolve(found, conditions={**found.conditions, **known.conditions}, replay=path)


def _review_folder(folder: Path, given: ReviewOptions) -> StudyReview:
    if not (total := sum(1 for _ in _games(folder, given))):
        raise SetupError(f"{folder}: holds no finished game of a study, and no replay.")

    def reviews(loop: Loop) -> Iterator[Review]:
        stored = (one for one in _games(folder, given) if isinstance(one, Review))
        tasks = (one for one in _games(folder, given) if isinstance(one, _PlayAgain))
        with given.watcher.counting("games", total, 0) as advance:
            for one in chain(stored, (one for _, one in loop.runner.run(enumerate(tasks)))):
                advance()
                yield one if isinstance(one, Review) else attrs.evolve(_UNKNOWN, caveat=one.reason)

    own = {_OWN_GAME: given.game} if given.game else {}
    with StudyOptions.of(given).open_loop({}, LocalLedger(Budget()), total, own) as loop:
        whole = review_games(reviews(loop))
    if not whole.games:
        raise SetupError(f"{folder}: no game can be reviewed: {next(iter(whole.caveats))}")
    return whole


def _games(folder: Path, given: ReviewOptions) -> Iterator[Review | _PlayAgain]:
    """The review of each of the player's games, or the task that makes it."""
    arms, bots = Counter[str](), Counter[str]()
    for found in _contents(folder):
        if isinstance(found, Results):
            arms.update(arm.name for arm in found.study.arms)
        else:
            bots.update(found[1])
    named = _known(given.player, arms + bots) if given.player else None
    # The Arena serves no player, so the default is the bot that has played most.
    bot = named or min(bots, key=lambda one: (-bots[one], one), default="")
    allowed = _OWN_GAME if given.game else given.allow_game
    for found in _contents(folder):
        if isinstance(found, Results):
            for record, known in found.reviews(named):
                is_whole = record.review or record.error or not known.replay
                yield known if is_whole else _PlayAgain(known, 0, allowed)
        elif bot in found[1] or not (named or found[1]):
            slot = found[1].index(bot) if found[1] else 0
            yield _PlayAgain(attrs.evolve(_UNKNOWN, replay=str(found[0])), slot, allowed)


def _contents(folder: Path) -> Iterator[Results | tuple[Path, list[str]]]:
    """Each study, and each other replay with its Arena bots. It follows no link."""
    for inside, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if STUDY_FILE in files:
            folders.clear()
            yield Results(inside)
            continue
        for path in (Path(inside, name) for name in sorted(files) if name.endswith(".jsonl")):
            if (bots := players_in(path)) is not None:
                yield path, bots


def _known(name: str, known: Counter[str]) -> str:
    """A bot of a ladder may be named without its version, which is then the last."""
    versions = sorted(
        (one for one in known if one.rpartition("@")[0] == name), key=lambda one: (len(one), one)
    )
    if name not in known and not versions:
        raise SetupError(f"--player: {unknown_name('arm or bot', name, known)}")
    return name if name in known else versions[-1]
