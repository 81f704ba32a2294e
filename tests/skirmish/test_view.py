"""What the prompt claims is what the engine does, and its text is enough to get out of harm."""

import copy
import json
import random
import re
from collections import Counter

import attrs
import pytest
from hypothesis import given, settings

from warcoach import Setup, StrategySpec
from warcoach.adapters.games.skirmish import SkirmishGame
from warcoach.adapters.games.skirmish.match import SkirmishMatch
from warcoach.adapters.games.skirmish.turn import order_of
from warcoach.adapters.llm import ScriptedClient
from warcoach.application.policy import Policy
from warcoach.domain.policy.actions import Action
from warcoach.domain.policy.prompt import turn_prompt
from warcoach.games.skirmish import spells
from warcoach.games.skirmish.battle import Battle
from warcoach.games.skirmish.dice import SeededDice
from warcoach.games.skirmish.grid import NAMES, SQUARES
from warcoach.games.skirmish.legality import foresee, refusal
from warcoach.games.skirmish.orders import MOVES, STRIKES, Order
from warcoach.games.skirmish.planner import destinations, plan_turn
from warcoach.games.skirmish.position import Position
from warcoach.games.skirmish.scenario import Magic
from warcoach.games.skirmish.tactics import Tactics
from warcoach.tests.helpers.skirmish import BOW, MAGIC, scene, who
from warcoach.tests.skirmish.test_legal_actions import MANUAL, matches, turn_of

GAME = SkirmishGame()


def view_of(match):
    return turn_prompt(MANUAL, turn_of(match)).view


def match_of(battle):
    return SkirmishMatch(battle, list(battle.position.fighters), {}, 0, Tactics())


def listed(view):
    """Each action that the text spells out, with the note beside it."""
    for line in view.partition("Legal actions:\n")[2].splitlines():
        first, end = json.JSONDecoder().raw_decode(line)
        kind, params = first["kind"], first["params"]
        head, *others = re.split(r' or (?:to|target) (?=")|, (?=")', line[end:])
        yield Action(kind, params), head
        for other in others if kind != "ready" else ():
            value, end = json.JSONDecoder().raw_decode(other)
            yield Action(kind, params | {"to" if kind in MOVES else "target": value}), other[end:]


def names_after(phrase, note):
    found = re.search(rf"{phrase} ([\w, ]+)", note)
    return set(found[1].split(", ")) if found else set()


def fork(battle, dice):
    position = copy.copy(battle.position)
    position.fighters = [copy.copy(fighter) for fighter in position.fighters]
    return Battle(position, dice)


class Faces:
    """Every twenty-sided die shows *face*, and every other 1."""

    def __init__(self, face):
        self.face = face

    def roll(self, sides, count=1):
        return self.face if sides == 20 else count


def can_harm(position, enemy, victim):
    """By trying every turn that the engine would allow *enemy*, were it to act now."""
    start = Position(position.ground, position.fighters, position.fighters.index(enemy))
    ready = foresee(start, Order("stand")) if enemy.prone else start
    moves = [Order(k, to=NAMES[s]) for k in ("move", "step") for s in destinations(ready, k)]
    orders = [Order(kind, target=victim.name) for kind in STRIKES]
    orders += [Order("cast", spell=spell, target=victim.name) for spell in spells.AT_ENEMIES]
    for there in (start, ready, *(foresee(ready, move) for move in moves)):
        if any(not refusal(there, order) for order in orders):
            return True
        for spell in filter(enemy.spells.get, spells.AREAS):
            for aim in position.ground.cells:
                cast = Order("cast", spell=spell, target=NAMES[aim])
                caught = spells.caught(there, there.actor, spell, aim)
                if victim in caught and not refusal(there, cast):
                    return True
    return False


@settings(max_examples=40)
@given(matches())
def test_the_notes_name_exactly_those_who_strike_during_an_action(drawn):
    match, by_spell = drawn[0], {}
    for action, note in listed(view_of(match)):
        if spell := action.params.get("spell"):  # its note stands once, for all of its aims
            note = by_spell.setdefault((action.kind, spell), note)
        battle = fork(match.battle, Faces(2))
        actor = battle.position.actor
        actor.hp += 500
        said = " ".join(battle.perform(order_of(action)).events)
        struck = {*re.findall(r"Opportunity: (\w+)", said), *re.findall(r"(\w+) was ready", said)}
        enemies = {enemy.name for enemy in match.battle.position.enemies(actor)}
        assert names_after("free attack by", note) == struck & enemies, (action, note)


@settings(max_examples=25)
@given(matches())
def test_the_odds_are_the_share_of_faces_that_hit(drawn):
    match, _ = drawn
    for action, note in listed(view_of(match)):
        if action.kind not in STRIKES:
            continue
        odds = [int(number) for number in re.findall(r"(\d+)%", note)]
        hits = [0] * len(odds)
        for face in range(1, 21):
            battle = fork(match.battle, Faces(face))
            for fighter in battle.position.fighters:
                fighter.hp += 500 * fighter.conscious
            name, events = battle.position.actor.name, battle.perform(order_of(action)).events
            blows = [e for e in events if re.match(rf"{name} (hits|shoots|misses)", e)]
            hits = [so_far + ("misses" not in e) for so_far, e in zip(hits, blows, strict=True)]
        assert odds == [5 * count for count in hits], (action, note)


def moments(seeds):
    """Of the shipped battles, where walls and distance make some squares safe."""
    for seed in seeds:
        name, start = GAME.info.maps[seed % 3], GAME.info.deployments[seed // 3 % 2]
        setup = Setup(game="skirmish", map=name, deployment=start, seed=seed, side=seed // 6 % 2)
        match = GAME.start(GAME.resolve(setup))
        while match.outcome is None:
            if match.awaits_actions:
                yield match
            match.advance()


def check_reach(match):
    """Returns how many squares were called safe."""
    view, position = view_of(match), match.battle.position
    claims = {position.actor.at: re.search("If you stay: (.*)", view)[1]}
    claims |= {SQUARES[a.params["to"]]: note for a, note in listed(view) if a.kind in MOVES}
    claims = {at: note for at, note in claims.items() if re.search(r"\bsafe\b|in reach", note)}
    for square, note in claims.items():
        there = position.with_actor_at(square, position.budget)
        for enemy in set(there.enemies(there.actor)):
            if enemy.name not in names_after("in reach of", note):
                assert not can_harm(there, enemy, there.actor), (NAMES[square], enemy.name, view)
            elif enemy.hp > 0:  # one at 0 hp is counted as if it had been healed
                victim = attrs.evolve(there.actor, held=1)  # so that it is in nobody's way
                alone = Position(there.ground, [victim, enemy])
                assert can_harm(alone, enemy, victim), (NAMES[square], enemy.name, view)
    return sum("in reach" not in note for note in claims.values())


@settings(max_examples=15)
@given(matches())
def test_in_reach_of_names_those_who_can_get_there_on_any_ground(drawn):
    check_reach(drawn[0])


def test_and_on_the_shipped_maps():
    chooser = random.Random(1)
    assert sum(check_reach(match) for match in moments(range(12)) if chooser.random() < 0.15) >= 5


def reader(prompt):
    """Pulls the hurt out of reach by the words of the view, and knows no rule of the game."""
    safest = [action for action, note in listed(prompt.view) if "safest" in note]
    return json.dumps({"actions": [action.to_dict() for action in safest or [Action("end_turn")]]})


def escapes(seeds):
    """The hp that hurt fighters lose in a round by each way of acting, and how many were safe."""
    found = Counter()
    for match in moments(seeds):
        position = match.battle.position
        if 2 * position.actor.hp >= position.actor.sheet.hp or position.actor.prone:
            continue
        with Policy(ScriptedClient([reader]), match.rulebook) as policy:
            turn = policy.decide(match.observe())
        assert turn.source == "model"
        orders = {"reader": order_of(turn.actions[0]), "stay": Order("end_turn")}
        kind = next((k for k in ("withdraw", "run", "move") if destinations(position, k)), None)
        farthest = kind and max(destinations(position, kind), key=position.gap)
        orders["farthest"] = Order(kind, to=NAMES[farthest]) if kind else orders["stay"]
        found["turns"] += 1
        wounds = {k: wounds_in_a_round(match.battle, o, found["turns"]) for k, o in orders.items()}
        found.update(wounds)
        if "; safe)" in dict(listed(turn.view))[turn.actions[0]]:
            found["safe"] += 1
            assert wounds["reader"] == 0
    return found


def test_a_reader_of_the_text_alone_pulls_the_hurt_out_of_reach():
    found = escapes(range(12))
    assert found["safe"] >= 3
    assert found["reader"] < min(found["farthest"], 0.75 * found["stay"])


def wounds_in_a_round(battle, order, seed):
    """The hp that the actor loses while its allies stand by, and every enemy hunts it."""
    battle = fork(battle, SeededDice(seed))
    actor = battle.position.actor
    for ally in battle.position.allies(actor):
        ally.hp += 5000
    hp = actor.hp = 500 * (actor.hp > 0) or actor.hp
    battle.perform(order)
    battle.finish_turn()
    while battle.position.actor is not actor and actor.conscious and not battle.over:
        if battle.position.actor.side != actor.side:
            battle.perform_all(plan_turn(battle.position, Tactics(target="weakest")))
        battle.finish_turn()
    return hp - actor.hp


def test_an_archer_makes_the_far_corner_unsafe_and_a_wall_makes_a_near_one_safe():
    battle = scene(
        """
        b...............
        .........#######
        .........#......
        .........#......
        .......A.#......
        ................
        """,
        b={"ranged": BOW, "speed": 5},
    )
    view = view_of(match_of(battle))
    assert "If you stay: in reach of b" in view
    [(action, note)] = [one for one in listed(view) if "safest" in one[1]]
    assert (action.kind, note.split(")")[0]) == ("move", " (safest; safe")
    assert not battle.position.ground.has_line(who(battle, "b").at, SQUARES[action.params["to"]])


def test_a_withdrawal_past_a_second_enemy_says_so():
    battle = scene(
        "###.#################### bA...................... ##.c####################",
        b={"speed": 5},
        c={"speed": 5},
    )
    notes = {a.kind: note for a, note in listed(view_of(match_of(battle)))}
    assert names_after("free attack by", notes["withdraw"]) == {"c"}


def test_so_does_standing_up_beside_one():
    battle = scene("Ab")
    who(battle, "A").prone = True
    assert '{"kind":"stand","params":{}} (free attack by b)' in view_of(match_of(battle))


def test_a_step_is_listed_with_all_that_it_brings_within_reach():
    view = view_of(match_of(scene("..b A.. ..c")))
    assert '"B2" (then attack b, c)' in view


@settings(max_examples=25)
@given(matches())
def test_every_enemy_that_a_step_would_reach_is_named_beside_one(drawn):
    match, _ = drawn
    position = match.battle.position
    notes = " ".join(note for action, note in listed(view_of(match)) if action.kind == "step")
    named = set(re.findall(r"\w+", " ".join(re.findall(r"attack(?! by) ([\w, ]+)", notes))))
    for square in destinations(position, "step"):
        there = foresee(position, Order("step", to=NAMES[square]))
        for enemy in position.enemies(position.actor):
            attack = Order("attack", target=enemy.name)
            if refusal(position, attack) and not refusal(there, attack):
                assert enemy.name in named


def test_the_fallen_are_shown_and_count_while_somebody_can_heal_them():
    healer = Magic(level=1, modifier=1, concentration=1, spells={"cure_light_wounds": 1})
    for magic, stay in ((None, "safe"), (healer, "in reach of b")):
        battle = scene("Ab.c", c={"melee": None, "magic": magic})
        who(battle, "b").hp, who(battle, "b").prone = -3, True
        view = view_of(match_of(battle))
        assert "b B1 -3/50 hp, dying; c D1" in view and f"If you stay: {stay}\n" in view


def test_the_order_of_turns_wraps_round_and_skips_the_fallen():
    battle = scene("A.b.C.d.E")
    battle.position.turn, who(battle, "d").hp = 2, -1
    assert "Next to act: E, A, b\n" in view_of(match_of(battle))


def test_no_fall_or_death_is_cut_from_what_happened_since():
    seen = 0
    for seed in range(4):
        match, since = GAME.start(GAME.resolve(Setup(game="skirmish", seed=seed))), {}
        while match.outcome is None:
            if match.awaits_actions:
                name, turn = match.battle.position.actor.name, turn_of(match)
                falls = re.findall(r"(\w+) (falls|dies)\.", " ".join(since.get(name, ())))
                assert all(f"{name} {end}." in turn.view() for name, end in dict(falls).items())
                seen += len(falls)
                events, since[name] = match.play(turn.default()).events, None
            else:
                events = match.advance().events
            since = {key: [] if told is None else [*told, *events] for key, told in since.items()}
    assert seen > 10


def test_a_cast_that_would_do_nothing_is_legal_and_not_listed():
    match = match_of(scene("A...........b", A={"magic": MAGIC}))
    view, turn = view_of(match), match.rulebook.turn(match.observe(), StrategySpec())
    assert "fireball" in view.partition("Legal")[2]
    for spell, target in (("burning_hands", "B1"), ("cure_light_wounds", "A")):
        assert spell not in view.partition("Legal")[2]
        assert not turn.refusal(Action("cast", {"spell": spell, "target": target}))


@pytest.mark.parametrize("name", GAME.info.maps)
def test_the_examples_stand_on_open_ground(name):
    ground = GAME.start(GAME.resolve(Setup(game="skirmish", map=name))).battle.position.ground
    squares = re.findall(r"\b[A-Z]\d+\b", " ".join(example.view for example in MANUAL.examples))
    assert squares and all(SQUARES[square] in ground.passable for square in squares)
