"""The ladder of opponents, and what a seed draws. `benchmarks/rts_levels.py` measures strength."""

import attrs
import pytest

import warcoach
from warcoach import GameInfo, Setup, SetupError
from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.games.rts.levels import Handicap, HandicappedBot
from warcoach.adapters.games.warcraft.bot import STYLES
from warcoach.games.rts import MAP_NAMES, RACES, BotRunner, Match, load_map

GAME = RtsGame()


def final_hash(opponent, seed):
    return warcoach.play("rts", "off", opponent=opponent, seed=seed, minutes=4).state_hash


def test_the_top_level_is_the_mixed_opponent_and_the_others_each_play_their_own_way():
    hashes = [final_hash(level, 0) for level in GAME.info.levels]
    assert len(set(hashes)) == 5
    assert hashes[-1] == final_hash("mixed", 0)
    assert final_hash("level-5", 2) == final_hash("tech", 2)


def test_a_poor_bot_leaves_its_share_of_gold_unspent():
    match = Match(load_map(MAP_NAMES[0]), ("orc", "orc"), 1, minutes=4)
    runners = [
        BotRunner(HandicappedBot(STYLES["rush"], Handicap(unspent=share)), match.game(at))
        for at, share in enumerate((0.5, 0.0))
    ]
    while match.outcome is None:
        for runner in runners:
            runner.tick()
        match.step()
    poor, rich = (runner.game.resources() for runner in runners)
    assert poor["gold"] > 0.4 * poor["gold_gathered"] > rich["gold"]
    assert poor["food_used"] < rich["food_used"]


def test_a_level_must_be_an_opponent():
    with pytest.raises(SetupError, match="'hard' is not one of the game's opponents"):
        GameInfo(name="game", opponents=("easy",), levels=("easy", "hard"))


def test_seeds_draw_every_matchup_and_map_and_both_sides_get_the_same():
    asked = Setup(game="rts", map="Random", options={"race": "random", "enemy_race": "random"})

    def draw(seed, side=0):
        setup = GAME.resolve(attrs.evolve(asked, seed=seed, side=side))
        assert GAME.resolve(setup) == setup
        return setup.map, setup.options["race"], setup.options["enemy_race"]

    draws = [draw(seed) for seed in range(400)]
    assert len(set(draws)) == len(MAP_NAMES) * len(RACES) ** 2
    assert [draw(seed, side=1) for seed in range(20)] == draws[:20]
