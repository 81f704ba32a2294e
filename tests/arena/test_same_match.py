"""A bot reads and plays through `ArenaGame` just as it does locally."""

import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

import warcoach
from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.games.rts_arena.player import ArenaGame, RtsArenaPlayer
from warcoach.domain.arena.rules import MatchRules
from warcoach.domain.game import Setup
from warcoach.games.rts import Game
from warcoach.tests.helpers.arena import (
    EXAMPLES,
    act_of,
    battle,
    new_referee,
    over_the_wire,
    results_of,
)


def wired_game(referee, slot=0):
    game = ArenaGame(over_the_wire(referee.hello(slot)))
    game.update(over_the_wire(referee.observe(slot)))
    return game


def everything(g: Game):
    return (
        g.clock(), g.me(), g.resources(), g.units(), g.last_seen("all"), g.gold_mines(),
        g.all_production(), g.trees(*g.map().starts[g.me()], limit=9), g.tech("htow"),
        g.snapshot(), g.creep_camps(), g.visible(0, 0), g.last_receipts,
        [(g.buffs(u), g.abilities(u), g.current_order(u), g.xp_to_next(u)) for u in g.units()],
        list(g._know.fallen()), g.events(),
    )  # fmt: skip


def fight(g: Game):
    """Several commands for one unit in a tick, which the referee must not thin out."""
    for hero in g.my_heroes():
        g.move(hero, 0, 0)
        g.learn(hero, "AHwe") or g.learn(hero, "AOmi")
        g.cast(hero, "waterelemental") or g.cast(hero, "mirrorimage")
    if heroes := [enemy for enemy in g.enemies() if enemy.is_hero]:
        g.attack([unit for unit in g.my_army() if not unit.is_hero], heroes[0])
    for hall in g.my_buildings():
        for _ in range(2):
            g.train(hall, ("hpea", "opeo")[g.me()])
        g.rally(hall, 0, 0)
        for number, worker in enumerate(g.idle_workers()):
            sources = g.trees(hall.x, hall.y) if number % 2 else g.gold_mines()
            g.gather(worker, g.nearest(sources, hall))


def test_every_read_is_the_same_through_a_battle():
    local, referee = battle().field.match, battle()
    games = [ArenaGame(over_the_wire(referee.hello(slot))) for slot in (0, 1)]
    kinds = set()
    for _ in range(200):
        for slot, game in enumerate(games):
            game.update(over_the_wire(referee.observe(slot)))
            read = everything(game)
            assert read == everything(local.game(slot))
            kinds.update(event.kind for event in read[-1])
            fight(game)
            fight(local.game(slot))
        referee.play([act_of(referee, game.take_actions()) for game in games])
        local.step()
    assert referee.field.state_hash() == local.state_hash()
    assert {"damage", "unit.died", "spell.cast", "production.done"} <= kinds


@pytest.mark.parametrize("races", [("human", "undead"), ("nightelf", "orc")])
def test_a_bot_file_plays_the_same_match(races):
    bot = str(EXAMPLES / "bots" / "focus_bot.py")
    options = {"race": races[0], "enemy_race": races[1], "bot": bot}
    local = RtsGame().start(Setup(game="rts", seed=5, side=1, minutes=1, options=options))
    while local.outcome is None:
        local.step(None)
    referee = new_referee(races=races, seed=5, side=1, minutes=1)
    hellos = (over_the_wire(referee.hello(slot)) for slot in (0, 1))
    players = list(map(RtsArenaPlayer, (bot, "rules"), hellos))
    while referee.result is None:
        for slot, player in enumerate(players):
            player.see(over_the_wire(referee.observe(slot)))
        referee.play([act_of(referee, player.act()) for player in players])
    assert referee.field.state_hash() == local.state_hash()
    assert referee.observe(0)["res"]["gathered"][0] > 0


def test_receipts_stay_true_at_the_budget(caplog):
    referee = new_referee(MatchRules(actions_per_tick=2))
    game = wired_game(referee)
    workers = game.my_workers()
    assert all(game.hold(worker) for worker in workers)
    assert game.move(workers[0], 0, 0)
    assert "budget" in game.move(workers[1], 50, 0).reason
    assert results_of(referee, *game.take_actions()) == ["accepted", "accepted"]
    assert "budget of 2 actions" in caplog.text


def validator(name):
    schema = json.loads((files("warcoach.config") / "arena" / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def keys_in(value):
    if isinstance(value, dict):
        inner = (keys_in(v) for key, v in value.items() if key not in ("types", "tech", "source"))
        return set(value).union(*inner)
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_messages_follow_the_published_schemas():
    referee = battle(minutes=0.4)
    game, messages = wired_game(referee), [referee.hello(0), {"t": "errors", "count": 1}]
    while referee.result is None:
        fight(game)
        actions = game.take_actions()
        if referee.tick % 30 == 1:
            messages += [referee.observe(0), {"t": "act", "tick": referee.tick, "actions": actions}]
        referee.play([act_of(referee, actions), None])
        game.update(over_the_wire(referee.observe(0)))
    end = referee.end_message(0)
    for message in map(over_the_wire, [*messages, {**end, "last": {}}, end["last"]]):
        check = validator(message["t"])
        check.validate(message)
        declared = json.dumps(check.schema)
        assert not [key for key in keys_in(message) if f'"{key}"' not in declared]
    assert not validator("act").is_valid({"t": "act", "tick": 0, "actions": [{"do": "stop"}]})


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_seed_draws_the_map_and_races_that_it_draws_in_play(seed, tmp_path):
    given = {"seed": seed, "map": "random", "race": "random", "enemy_race": "random"}
    given |= {"minutes": 0.01, "out": tmp_path}
    local = warcoach.read_replay(warcoach.play(llm="off", **given).replay).setup
    report = warcoach.arena_match("idle", "idle", lockstep=True, **given)
    races = [local.options["race"], local.options["enemy_race"]]
    assert (report.map, list(report.factions)) == (local.map, races)
