"""Take out of a playbook the rules that add nothing."""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev

import attrs

from ...domain.advisor.playbook import Rule
from ...domain.learn.effects import Presence, effects, error_of, variants
from ...domain.learn.records import Playbook
from ...domain.review.study import review_in
from ...domain.study.records import GameRecord
from .loop import Rounds
from .trials import Trials

# A rule is idle if up to so many games in which it held end just the same without it.
_SAME_GAMES = 6
_MEASURING = 0.65  # of the games that are left; the rest check the shorter playbook
# In standard errors: what a rule must add to stay, and what the shorter playbook may seem to lose.
_LEAST_GAIN, _MOST_LOSS = 0.5, 0.7
_WORTH_OF_BREVITY = 0.05  # in score: a shorter playbook may win a little more slowly


def that_held(trials: Trials, playbook: Playbook) -> Sequence[Rule]:
    """Its rules, without those that held in none of its games."""
    games = trials.all_records(playbook).values()
    held = [rule for rule in playbook.rules if any(_held(rule, game) for game in games)]
    return held or playbook.rules


def shortened(trials: Trials, playbook: Playbook) -> Rounds[Sequence[Rule]]:
    """The rules that add something, each with its effect. It may spend all the games left.

    Few games can mislead, so the weak rules go only if the playbook does as well without them all.
    """
    rules = yield from active_rules(trials, playbook)
    rules = yield from _measured(trials, rules)
    useful = [rule for rule in rules if _is_useful(rule)]
    if not (0 < len(useful) < len(rules) and trials.left >= 2 * trials.batch):
        return rules
    played = yield from trials.on_new_seeds([[useful, rules]] * (trials.left // 2))
    gains = [trials.score(seed.games[0]) - trials.score(seed.games[1]) for seed in played]
    most_loss = _WORTH_OF_BREVITY + _MOST_LOSS * pstdev(gains) / math.sqrt(len(gains))
    return useful if fmean(gains) >= -most_loss else rules


def active_rules(trials: Trials, playbook: Playbook) -> Rounds[Sequence[Rule]]:
    """Without the rules that change no game. Of two that say the same, the first stays."""
    rules, games = that_held(trials, playbook), trials.all_records(playbook)
    for rule in reversed(rules):
        rest = [one for one in rules if one is not rule]
        most = max(2, min(_SAME_GAMES, trials.left // 2))
        slots = [slot for slot, game in games.items() if _held(rule, game)][-most:]
        for some in (slots[:1], slots[1:]):  # One game is enough for most.
            if not (rest and slots) or trials.left < len(some):
                break
            again = yield from trials.games([trials.task(rest, *slot) for slot in some])
            if [game.ending for game in again] != [games[slot].ending for slot in some]:
                break
        else:
            rules = rest
    return rules


def _measured(trials: Trials, rules: Sequence[Rule]) -> Rounds[Sequence[Rule]]:
    """Each with an effect. One that a search has measured, in far more games, keeps that."""

    def having(had: Presence) -> list[Rule]:
        flags = iter(had)
        return [rule for rule in rules if rule.effect or next(flags)]

    count = sum(not rule.effect for rule in rules)
    games = int(trials.left * (_MEASURING if count > 1 else 0.3))
    seeds = [variants(count, n) for n in range(games // len(variants(count, 0)))]
    if not count or len(seeds) < max(4, count // 2):
        return rules
    played = yield from trials.on_new_seeds([[*map(having, seed)] for seed in seeds])
    scores = [map(trials.score, seed.games) for seed in played]
    found = iter(effects([[*zip(*seed, strict=True)] for seed in zip(seeds, scores, strict=True)]))
    return [attrs.evolve(rule, effect=rule.effect or next(found)) for rule in rules]


def _is_useful(rule: Rule) -> bool:
    return not rule.effect or rule.effect.gain > _LEAST_GAIN * error_of(rule.effect)


def _held(rule: Rule, game: GameRecord) -> bool:
    return not rule.when or any(use.when == rule.when and use.held for use in review_in(game).rules)
