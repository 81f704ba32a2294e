"""The games of the searches that need no model: for numbers, and for rules."""

from collections.abc import Callable, Sequence

from ...domain.advisor.playbook import Rule
from ...domain.learn.effects import GAMES_A_SEED
from ...domain.learn.optimizer import Optimizer
from ...domain.learn.screening import Screening
from ...domain.learn.search import Search
from ...domain.learn.suggestions import SuggestionSearch
from ...domain.review.study import review_in
from ...domain.study.records import GameRecord
from .loop import Rounds
from .trials import Trials

_ROUNDS, _SMALLEST_ROUND = 16, 16
_VETO_COST = 0.3
_MOVES_UP_UNTIL = 0.6  # of a search's games; the rest settle on the last opponents


def search_numbers(
    trials: Trials,
    optimizer: Optimizer | Screening,
    rules_for: Callable[[Sequence[float]], Sequence[Rule]],
    games: int,
    show: Callable[[Sequence[Rule]], None],
) -> Rounds[None]:
    """Teach *optimizer* what its values are worth, in so many *games*."""
    for done in range(optimizer.size, games + 1, optimizer.size):
        scores, _ = yield from _played(trials, [*map(rules_for, optimizer.ask())], done / games)
        optimizer.tell(scores)
        show(rules_for(optimizer.best()))


def search_rules(
    trials: Trials,
    search: Search | SuggestionSearch,
    base: Sequence[Rule],
    games: int,
    show: Callable[[Sequence[Rule]], None],
) -> Rounds[None]:
    """Teach *search* what its rules add to *base*, in so many *games*."""
    done, size = 0, max(_SMALLEST_ROUND, games // _ROUNDS // GAMES_A_SEED * GAMES_A_SEED)
    while count := min(size, games - done):
        asked = [[*base, *rules] for rules in search.ask(count, done / games)]
        search.tell(*(yield from _played(trials, asked, (done + count) / games)))
        done += count
        show([*base, *search.best(1.0)])


def _played(
    trials: Trials, playbooks: Sequence[Sequence[Rule]], progress: float
) -> Rounds[tuple[list[float], list[str]]]:
    """Play each once, a few to a seed. Returns their scores, and their opponents."""
    starts = range(0, len(playbooks), GAMES_A_SEED)
    seeds = yield from trials.on_new_seeds([playbooks[at : at + GAMES_A_SEED] for at in starts])
    games = [game for seed in seeds for game in seed.games]
    if progress < _MOVES_UP_UNTIL:
        trials.move_up(sum(game.result == "win" for game in games), len(games))
    opponents = [seed.opponent for seed in seeds for _ in seed.games]
    return [trials.score(game) - _vetoed(game) for game in games], opponents


def _vetoed(record: GameRecord) -> float:
    """What a game's vetoes cost its score, so that no rule leaves it to them to say when."""
    seconds = sum(use.seconds.get("vetoed", 0) for use in review_in(record).rules)
    return _VETO_COST * min(1.0, seconds / (record.game_seconds or 1))
