"""Our optimizer beside Optuna, which this needs installed. Neither is shown the other's games.

    python benchmarks/optimizers.py

The first part is `learn` in a small game with four numbers, whose final lead tells much. The second
is the optimizer alone, and the screening with which `tune` begins, on made-up bots whose games are
mostly luck, as a real bot's are. Optuna's answer is the better of its best trial and the median
of its last trials, chosen in hindsight.
"""

import math
import random
import tempfile
from collections.abc import Callable, Sequence
from statistics import fmean, median

import optuna
from gates import require

import warcoach
from warcoach.domain.learn.optimizer import Optimizer, Range
from warcoach.domain.learn.screening import Screening
from warcoach.tests.helpers.learning_games import VOYAGE, VoyageMatch

Values = Sequence[float]
FRESH_SEEDS = range(900_000, 902_000)


def optuna_answers(
    ranges: Sequence[Range], play: Callable[[Values, int], float], games: int, seed: int
) -> list[Values]:
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    tried = []
    for game in range(games):
        trial = study.ask()
        suggest = {True: trial.suggest_int, False: trial.suggest_float}
        tried.append([suggest[r.whole](str(at), r.low, r.high) for at, r in enumerate(ranges)])
        study.tell(trial, play(tried[-1], 10_000 * seed + game))
    return [[*study.best_params.values()], [*map(median, zip(*tried[-games // 4 :], strict=True))]]


def voyage(advise: Callable[[warcoach.Observation], dict], seed: int) -> warcoach.Outcome:
    match = VoyageMatch(seed)
    while match.outcome is None:
        match.step(advise(match.observe()))
    return match.outcome


def four_numbers(seed: int) -> tuple[float, float, float]:
    """The win rate alone, with the playbook of `learn`, and with Optuna's values."""

    def wins(advise: Callable[[warcoach.Observation], dict]) -> float:
        return fmean(voyage(advise, fresh).result == "win" for fresh in FRESH_SEEDS)

    def always(values: Values) -> Callable[[warcoach.Observation], dict]:
        return lambda _: dict(zip(fields, values, strict=True))

    fields = VoyageMatch.contract.fields
    ranges = [Range(0, *field.range, field.whole) for field in fields.values()]
    with tempfile.TemporaryDirectory() as folder:
        ours = warcoach.learn(VOYAGE, seed=seed, out=folder, to=f"{folder}/new.toml").contract
    theirs = optuna_answers(ranges, lambda values, n: voyage(always(values), n).margin, 800, seed)
    return (
        wins(lambda _: {}),
        wins(ours.advised) if ours else 0,
        max(map(wins, map(always, theirs))),
    )


def eight_numbers(seed: int, games: int = 360) -> tuple[float, float, float, float]:
    """The same for a made-up bot: three numbers are wrong, two are right, and three do nothing."""
    chance, ranges = random.Random(seed), [Range(0.5, 0, 1, whole=False)] * 8
    best = [0.5 + chance.choice((-1, 1)) * chance.uniform(0.15, 0.35) for _ in range(3)] + [0.5] * 2

    def skill(values: Values) -> float:
        parts = zip((2.4, 1.2, 0.7, 2.0, 1.5), values, best, strict=False)
        return sum(worth * math.exp(-((one - top) ** 2) / 0.1) for worth, one, top in parts)

    def play(values: Values, game_seed: int) -> float:
        """Half of the luck is the seed's, and half is the game's own."""
        luck = random.Random(game_seed).gauss(0, 1.3) + chance.gauss(0, 1.3)
        edge = skill(values) - skill([0.5] * 8) - 0.7 + luck
        return math.copysign(0.65 + 0.03 * abs(edge), edge)

    def wins(values: Values) -> float:
        return fmean(play(values, fresh) > 0 for fresh in FRESH_SEEDS)

    def found_by(search: Optimizer | Screening) -> Values:
        seeds = iter(range(4 * 10_000 * seed, 10**9))
        for _ in range(games // search.size):
            search.tell([play(values, next(seeds) // 4) for values in search.ask()])
        return search.best()

    ours = found_by(Optimizer(ranges, games, seed))
    theirs = optuna_answers(ranges, play, games, seed)
    screened = found_by(Screening(ranges, games, seed))
    return wins([0.5] * 8), wins(ours), wins(screened), max(map(wins, theirs))


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = {seed: four_numbers(seed) for seed in range(601, 606)}
    for seed, (alone, ours, theirs) in rows.items():
        print(
            f"Four numbers, seed {seed}: alone {alone:.1%}, learn {ours:.1%}, Optuna {theirs:.1%}"
        )
    bots = map(eight_numbers, range(701, 721))
    alone, ours, screened, theirs = map(fmean, zip(*bots, strict=True))
    print(
        f"Eight numbers, mean of 20 bots: alone {alone:.1%}, CMA-ES {ours:.1%}, "
        f"screening {screened:.1%}, Optuna {theirs:.1%}"
    )
    is_close = all(row[1] >= row[2] - 0.05 for row in rows.values())
    require(
        {
            "learn is within 5 points of Optuna": is_close,
            "ours copes with luck": min(ours, screened) >= theirs,
        }
    )


if __name__ == "__main__":
    main()
